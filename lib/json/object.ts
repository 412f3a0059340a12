import type { Json, JsonObject } from "./json.ts";

export type ManagedFieldsEntry = {
  manager?: string;
  operation?: string;
  apiVersion?: string;
  subresource?: string;
  time?: string;
  fieldsV1?: JsonObject;
};

/** Everything is optional: a saved manifest may lack even a name. */
export type ObjectMeta = {
  name?: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: JsonObject[];
  managedFields?: ManagedFieldsEntry[];
};

/** Any Kubernetes object, as the API server sent it. Read other top-level fields with `field`. */
export type KubeObject = {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
  spec?: Json;
  status?: Json;
};

/** The core group is the empty string. */
export function splitApiVersion(apiVersion: string): { group: string; version: string } {
  const slash = apiVersion.indexOf("/");
  return { group: apiVersion.slice(0, Math.max(slash, 0)), version: apiVersion.slice(slash + 1) };
}

export function joinApiVersion({ group, version }: { group: string; version: string }): string {
  return group ? `${group}/${version}` : version;
}

/** Tells apart the objects of one type. */
export function objectKey({ namespace, name }: { namespace?: string; name?: string }): string {
  return `${namespace ?? ""}/${name}`;
}

/** In whole seconds, as Kubernetes writes a condition's time. */
export function formatTime(ms: number): string {
  return new Date(ms).toISOString().replace(/\.\d+Z$/, "Z");
}
