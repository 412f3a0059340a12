// Accepts the objects of @kubernetes/client-node. Its types are matched by shape, so nobody has to install it.
import { joinApiVersion, type ObjectMeta, splitApiVersion } from "../json/object.ts";
import type { Resource } from "./scheme.ts";

/** Our `ObjectMeta` and client-node's `V1ObjectMeta` both fit. */
export type MetadataLike = Omit<
  ObjectMeta,
  "creationTimestamp" | "deletionTimestamp" | "ownerReferences" | "managedFields"
> & {
  creationTimestamp?: string | Date;
  deletionTimestamp?: string | Date;
  ownerReferences?: object[];
  managedFields?: { apiVersion?: string }[];
};

/** Our objects fit, and so do client-node's `KubernetesObject` and models such as `V1ConfigMap`. */
export type ObjectLike = { apiVersion?: string; kind?: string; metadata?: MetadataLike };

const MODEL_NAME = /^(?:[A-Z][a-z]+)?(V\d+(?:(?:alpha|beta)\d+)?)([A-Z]\w+)$/;
// client-node renames the fields that are reserved words or hold a hyphen, such as a NetworkPolicy's `from`.
const RENAMED_FIELD = /"(?:_(?:from|default|enum|int)|x_kubernetes_\w+)":/;

/**
 * A shallow copy that has `apiVersion`, `kind` and `metadata`. The items of a built-in kind's list lack the
 * first two, so the kind and version come from client-node's class, and the group from the managed fields.
 */
export function toResource(object: ObjectLike): Resource {
  const { metadata = {} } = object;
  const [, version, modelKind] = MODEL_NAME.exec(object.constructor?.name ?? "") ?? [];
  const { group } = splitApiVersion(metadata.managedFields?.[0]?.apiVersion ?? "");
  const apiVersion =
    object.apiVersion ?? (version && joinApiVersion({ group, version: version.toLowerCase() }));
  const kind = object.kind ?? modelKind;
  if (!apiVersion || !kind) {
    throw new Error(
      `the object ${JSON.stringify(metadata.name ?? "")} needs an apiVersion and a kind: set them`,
    );
  }
  // A Date in the metadata is written as the API expects it.
  return { ...object, apiVersion, kind, metadata: metadata as ObjectMeta };
}

/** The API server would drop such a field in silence, which opens a NetworkPolicy to everyone. */
export function mayHaveRenamedField(json: string): boolean {
  return RENAMED_FIELD.test(json);
}
