import { getOrCreate } from "../../../lib/json/get-or-create.ts";
import { field } from "../../../lib/json/json.ts";
import { fetchSchema } from "../../../lib/kube/discovery/openapi.ts";
import { type ResourceType, resourceName } from "../../../lib/kube/resource.ts";
import { text } from "../../../lib/status/signals.ts";
import { ignoreOneRead } from "../../cluster/operators.ts";
import type { Session } from "../../kubectl/session.ts";

const MAX_LENGTH = 600;
const known = new WeakMap<Session, Map<string, Promise<Map<string, string>>>>();

/** The boolean fields of `spec` that a CRD declares, each with its description on one line. */
export function booleanFields(session: Session, type: ResourceType): Promise<Map<string, string>> {
  const ofSession = getOrCreate(known, session, () => new Map());
  return getOrCreate(ofSession, `${resourceName(type)}/${type.version}`, async () => {
    const found = await fetchSchema(await session.client(), type).catch(ignoreOneRead);
    const fields = Object.entries(field(found?.schema, "properties", "spec", "properties") ?? {}).filter(
      ([, schema]) => text(schema, "type") === "boolean",
    );
    return new Map(fields.map(([name, schema]) => [name, shortened(text(schema, "description") ?? "")]));
  });
}

function shortened(description: string): string {
  const line = description.replace(/\s+/g, " ").trim();
  return line.length > MAX_LENGTH ? `${line.slice(0, MAX_LENGTH)}…` : line;
}
