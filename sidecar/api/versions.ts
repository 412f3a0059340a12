// An operator may use another API version than the one that the sidecar tracks, or than a record was written in.
import type { Plan } from "../../lib/api/protocol.ts";
import type { Schema } from "../../lib/diff/schema.ts";
import { fitsSchema } from "../../lib/diff/shape.ts";
import type { JsonObject } from "../../lib/json/json.ts";
import { splitApiVersion } from "../../lib/json/object.ts";
import { fetchResolvedSchema } from "../../lib/kube/discovery/openapi.ts";
import { KubeError } from "../../lib/kube/errors.ts";
import type { Context } from "../context.ts";
import type { WatchedKind } from "../watch/kind.ts";

/** Nothing watches the other versions' schemas, so each is fetched again after this long. */
const KEEP_MS = 60_000;

/** One entry a kind is enough, as an operator uses one version. */
const fetched = new WeakMap<
  WatchedKind,
  { version: string; until: number; schema: Promise<Schema | undefined> }
>();

/** Undefined if the server does not serve that version. */
export async function callerSchema(
  { client, clock }: Pick<Context, "client" | "clock">,
  kind: WatchedKind,
  apiVersion: string,
): Promise<Schema | undefined> {
  const { version } = splitApiVersion(apiVersion);
  if (version === kind.type.version) return kind.schema;
  let entry = fetched.get(kind);
  if (entry?.version !== version || entry.until <= clock.now()) {
    const schema = fetchResolvedSchema(client, { ...kind.type, version }).catch((error) => {
      if (!(error instanceof KubeError)) throw error;
      if (error.status !== 404) fetched.delete(kind);
      return undefined;
    });
    entry = { version, until: clock.now() + KEEP_MS, schema };
    fetched.set(kind, entry);
  }
  return entry.schema;
}

/** Gives each view the caller's version, where it has that shape. */
export function inCallerVersion(plan: Plan, apiVersion: string, schema: Schema | undefined): Plan {
  const versionOf = (view: JsonObject, stored: string): string =>
    stored !== apiVersion && schema && fitsSchema(view, schema) ? apiVersion : stored;
  const { previous, previousApiVersion } = plan;
  return {
    ...plan,
    ...(previous && previousApiVersion && { previousApiVersion: versionOf(previous, previousApiVersion) }),
    unfinished: plan.unfinished.map((entry) => ({
      ...entry,
      apiVersion: versionOf(entry.view, entry.apiVersion),
    })),
  };
}
