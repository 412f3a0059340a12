import pLimit from "p-limit";
import { resolveSchema, type Schema } from "../../diff/schema.ts";
import { getOrCreate } from "../../json/get-or-create.ts";
import { field, type JsonObject } from "../../json/json.ts";
import { joinApiVersion } from "../../json/object.ts";
import type { KubeClient } from "../client.ts";
import { abortable } from "../deadline.ts";
import { KubeError } from "../errors.ts";
import { badAnswer } from "../http/response.ts";
import { groupVersionPath, type ResourceType } from "../resource.ts";
import type { SchemaDocument } from "./schema-document.ts";
import { sharedRequest } from "./shared-request.ts";

export type KindSchema = {
  /** As `schemaVersion` gives it. */
  version: string;
  /** Changes when this kind's schema does, but not when that of another kind in its group does. */
  digest: string;
  /** Parsed at its first use. */
  readonly schema: JsonObject;
  /** The document's `components.schemas`, in which to resolve each `$ref`. */
  components: JsonObject;
};

type Options = { signal?: AbortSignal };
type CachedDocument = { version: string; document: Promise<SchemaDocument> };

/** For each client, the latest document of each group-version that it has asked for. */
const caches = new WeakMap<KubeClient, Map<string, CachedDocument>>();
// A document is whole in memory while it is read, so only one is read at a time.
const oneAtATime = pLimit(1);

/** Changes whenever the schema of any kind in the type's group-version does. */
export async function schemaVersion(
  client: KubeClient,
  type: ResourceType,
  { signal }: Options = {},
): Promise<string> {
  const index = await sharedRequest(client, { path: "/openapi/v3", signal });
  const url = field(index, "paths", groupVersionPath(type).slice(1), "serverRelativeURL");
  const hash = /[?&]hash=([^&]+)/.exec(String(url))?.[1];
  if (!hash) throw unpublished(type);
  return hash;
}

/** Always current. A group-version's document is fetched once for all its kinds, and again when it changes. */
export async function fetchSchema(
  client: KubeClient,
  type: ResourceType,
  options: Options = {},
): Promise<KindSchema> {
  // The version comes first. If the schema changes in between, the caller sees a new version next time.
  const version = await schemaVersion(client, type, options);
  const path = `/openapi/v3${groupVersionPath(type)}`;
  const cache = getOrCreate(caches, client, () => new Map());
  let cached = cache.get(path);
  if (cached?.version !== version) {
    cached = { version, document: oneAtATime(() => fetchDocument(client, path)) };
    cached.document.catch(() => cache.delete(path));
    cache.set(path, cached);
  }
  const document = await abortable(cached.document, options.signal);
  const name = document.nameOf(type);
  if (!name) {
    // With several API servers, the document may have come from one that lags behind the index.
    cache.delete(path);
    throw unpublished(type);
  }
  const components = document.schemas();
  return {
    version,
    digest: document.digest(name),
    components,
    get schema(): JsonObject {
      return components[name] as JsonObject;
    },
  };
}

/** The same, with its references replaced. */
export async function fetchResolvedSchema(
  client: KubeClient,
  type: ResourceType,
  options?: Options,
): Promise<Schema> {
  const { schema, components } = await fetchSchema(client, type, options);
  return resolveSchema(schema, components);
}

async function fetchDocument(client: KubeClient, path: string): Promise<SchemaDocument> {
  const [bytes, { SchemaDocument }] = await Promise.all([
    client.requestBytes({ path }),
    import("./schema-document.ts"),
  ]);
  try {
    return new SchemaDocument(bytes);
  } catch {
    throw badAnswer(client.server);
  }
}

function unpublished(type: ResourceType): KubeError {
  return new KubeError(
    `the server publishes no schema for ${type.kind} in ${joinApiVersion(type)}: a new CRD takes a few seconds`,
    { status: 404, reason: "NoSchema" },
  );
}
