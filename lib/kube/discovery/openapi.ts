import { field, isObject, type Json, type JsonObject } from "../../diff/json.ts";
import { joinApiVersion } from "../../diff/object.ts";
import type { KubeClient } from "../client.ts";
import { KubeError } from "../errors.ts";
import { groupVersionPath, type ResourceType } from "../resource.ts";

export type KindSchema = {
  /** As `schemaVersion` gives it. */
  version: string;
  schema: JsonObject;
  /** The document's `components.schemas`, in which to resolve each `$ref`. */
  components: JsonObject;
};

type Options = { signal?: AbortSignal };

/** Changes whenever the schema of any kind in the type's group-version does. */
export async function schemaVersion(
  client: KubeClient,
  type: ResourceType,
  { signal }: Options = {},
): Promise<string> {
  const index = await client.request({ path: "/openapi/v3", signal });
  const url = field(index, "paths", groupVersionPath(type).slice(1), "serverRelativeURL");
  const hash = /[?&]hash=([^&]+)/.exec(String(url))?.[1];
  if (!hash) throw unpublished(type);
  return hash;
}

export async function fetchSchema(
  client: KubeClient,
  type: ResourceType,
  options: Options = {},
): Promise<KindSchema> {
  // The version comes first. If the schema changes in between, the caller sees a new version next time.
  const version = await schemaVersion(client, type, options);
  const document = await client.request({ path: `/openapi/v3${groupVersionPath(type)}`, ...options });
  const components = field(document, "components", "schemas");
  if (!isObject(components)) throw unpublished(type);
  const schema = Object.values(components).find((candidate) => describes(candidate, type));
  if (!isObject(schema)) throw unpublished(type);
  return { version, schema, components };
}

function describes(schema: Json, type: ResourceType): boolean {
  const kinds = field(schema, "x-kubernetes-group-version-kind");
  const keys = ["group", "version", "kind"] as const;
  return Array.isArray(kinds) && kinds.some((kind) => keys.every((key) => field(kind, key) === type[key]));
}

function unpublished(type: ResourceType): KubeError {
  return new KubeError(
    `the server publishes no schema for ${type.kind} in ${joinApiVersion(type)}: a new CRD takes a few seconds`,
    { status: 404, reason: "NoSchema" },
  );
}
