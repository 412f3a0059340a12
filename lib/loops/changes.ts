// What one write changed, and who made it.

import { ATTEMPT_CONDITION, SIDECAR_MANAGER, STAMP_CONDITION } from "../api/stamp.ts";
import { type Change, diff } from "../diff/diff.ts";
import { hashOf } from "../diff/hash.ts";
import { writersOf } from "../diff/writers.ts";
import { field, isObject, isTooLarge, type Json, parseJson, stringifyJson } from "../json/json.ts";
import type { KubeObject, ManagedFieldsEntry } from "../json/object.ts";
import { parsePath } from "../json/path.ts";
import { omit, pick } from "../json/select.ts";
import { HIDDEN } from "../secrets/shapes.ts";

/** The content is text, so that its size is known and it shares no memory with the event. */
export type Copy = { content: string; redacted: Record<string, string> };

const IGNORED = [
  'metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]',
  "status.lastApplied",
  `status.conditions[type=${STAMP_CONDITION}]`,
  `status.conditions[type=${ATTEMPT_CONDITION}]`,
].map(parsePath);
const LIST_KEYS = { "status.conditions": ["type"] };

/** Counts that climb and fall during any rollout. */
const ROLLOUT_FIELD = /^status\b.*\.(\w*[rR]eplicas|number[A-Z]\w+|\w+NumberScheduled|progress)$/;

export function copyOf(object: KubeObject, redact: readonly string[]): Copy {
  const { labels = {}, annotations = {}, finalizers = [], ownerReferences = [] } = object.metadata;
  // Parents are always present, so the first stamp is no change, and the first annotation is named by its key.
  const status = isObject(object.status) ? { conditions: [], ...object.status } : { conditions: [] };
  const whole = { ...object, metadata: { labels, annotations, finalizers, ownerReferences }, status } as Json;
  // Comparing it would overflow the stack or the sidecar's memory, so it never seems to change.
  if (isTooLarge(whole)) return { content: "{}", redacted: {} };
  const digests = redact.map((path) => [path, hashOf(pick(whole, [parsePath(path)]) ?? null)]);
  return {
    content: stringifyJson(omit(whole, [...IGNORED, ...redact.map(parsePath)])),
    redacted: Object.fromEntries(digests),
  };
}

export function changesBetween(before: Copy, after: Copy, mask: boolean): Change[] {
  const hidden = Object.keys(after.redacted)
    .filter((path) => before.redacted[path] !== after.redacted[path])
    .map((path): Change => ({ path, op: "replace", old: HIDDEN, new: HIDDEN }));
  if (before.content === after.content) return hidden;
  const [old, current] = [parseJson(before.content), parseJson(after.content)];
  const changes = diff(old, current, { listKeys: LIST_KEYS, mask });
  const secret = mask && field(current, "kind") === "Secret";
  return [
    ...hidden,
    ...(secret ? changes.map((change) => ({ ...change, old: HIDDEN, new: HIDDEN })) : changes),
  ];
}

/**
 * A write takes over the fields that it changes. A removal leaves no owner, and no trace in `managedFields`
 * unless the writer owns something else, so it has no known writer.
 */
export function managerOfChange({ metadata }: KubeObject): (change: Change) => string | undefined {
  const isOther = (entry: ManagedFieldsEntry): boolean =>
    entry.manager !== SIDECAR_MANAGER && Object.keys(entry.fieldsV1 ?? {}).length > 0;
  const writerOf = writersOf(metadata.managedFields?.filter(isOther));
  return ({ path, op }) => (op === "remove" ? undefined : writerOf(path)?.manager);
}

/** Whether a write's status reports on pods. The controllers of Kubernetes' own workloads report nothing else. */
export function isRolloutStep({ apiVersion }: KubeObject, changes: Change[]): boolean {
  return /^(apps|batch)\//.test(apiVersion) || changes.some(({ path }) => ROLLOUT_FIELD.test(path));
}

export function isStatusPath(path: string): boolean {
  return /^status\b/.test(path);
}

/** Where an operator writes to the object that it reconciles. */
export function isOutput(path: string): boolean {
  return /^(status|metadata)\b/.test(path);
}
