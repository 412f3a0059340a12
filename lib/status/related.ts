// How the search for a cause reads objects: from a cluster, or from saved files.
import { type KubeObject, splitApiVersion } from "../json/object.ts";

export type ObjectId = { apiVersion: string; kind: string; namespace?: string; name: string };

export type TypeName = {
  /** A kind or a plural resource name, in any case. Several are guesses, best first. */
  kinds: string[];
  /** Absent where the reference does not say. The core group is the empty string. */
  group?: string;
  /** The kind comes from the name of a field, as `Issuer` from `issuerRef`. */
  guessed?: boolean;
};

export type Reference = TypeName & {
  from: KubeObject;
  /** Defaults to the namespace of `from`. */
  namespace?: string;
  name: string;
  /** The path in `from` that a user would edit to change the reference. */
  field?: string;
};

export type Lookup =
  | { result: "found"; id: ObjectId; object: KubeObject }
  | { result: "absent"; id: ObjectId }
  /** `why` is a clause, such as "you may not read gitrepositories in flux-system". */
  | { result: "unread"; id: ObjectId; why: string };

export type ObjectReader = {
  /** In the same order. Undefined where the reference names no known type, or its object was not saved. */
  get(references: Reference[]): Promise<(Lookup | undefined)[]>;
  /** The objects that name this one in their `ownerReferences`. */
  children(owner: KubeObject): Promise<Listing>;
  /** In all namespaces, if none is given. */
  list(type: TypeName, namespace?: string, query?: ListQuery): Promise<Listing>;
  /** The warning Events about the object, latest first. */
  warnings(object: KubeObject): Promise<Listing>;
  /** Who wrote an object, and when. It has no content and no annotations, so it is safe for a Secret. */
  writesTo(id: ObjectId): Promise<KubeObject | undefined>;
  /** The end of a container's log, not masked. `unread` is a clause that says why there is none. */
  log(
    pod: KubeObject,
    container: string,
    which: { previous: boolean },
  ): Promise<{ text?: string; unread?: string }>;
};

export type ListQuery = {
  /** A label selector. */
  labels?: string;
  /** The values that fields must have, and must not have, by the names that a field selector takes. */
  fields?: Record<string, string>;
  except?: Record<string, string>;
  /** Healthy objects may come as outlines, from a list that was read already. */
  outlines?: boolean;
  /** The first few will do. */
  sample?: boolean;
};

/** `unread` are clauses that say why there may be more objects. */
export type Listing = {
  objects: KubeObject[];
  unread: string[];
  /** The files have no object of this type here, so they say nothing of what the cluster had. */
  unsaved?: boolean;
};

export function foundObject(lookup: Lookup | undefined): KubeObject | undefined {
  return lookup?.result === "found" ? lookup.object : undefined;
}

export function idOf({ apiVersion, kind, metadata: { namespace, name = "" } }: KubeObject): ObjectId {
  return { apiVersion, kind, namespace, name };
}

/** The same at every API version. */
export function keyOf({ apiVersion, kind, namespace, name }: ObjectId): string {
  return [splitApiVersion(apiVersion).group, kind, namespace, name].join("/");
}

/** For the functions that name an object. */
export function stubOf({ apiVersion, kind, namespace, name }: ObjectId): KubeObject {
  return { apiVersion, kind, metadata: { namespace, name } };
}

/** Only its identity, and who wrote it when. */
export function writesOf(object: KubeObject): KubeObject {
  const { namespace, name, creationTimestamp, managedFields } = object.metadata;
  return { ...stubOf(idOf(object)), metadata: { namespace, name, creationTimestamp, managedFields } };
}

/** `apps/Deployment`, or `/Pod` in the core group. */
export function groupKind({ apiVersion, kind }: Pick<KubeObject, "apiVersion" | "kind">): string {
  return `${splitApiVersion(apiVersion).group}/${kind}`;
}
