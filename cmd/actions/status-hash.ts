// Resuming or triggering often raises no generation, so a status that says "applied" may be from before. An operator
// that has not begun looks just like one with nothing to do, for any length of time. Only a write tells them apart.
import { isStampCondition, rawConditions, readStamp, SIDECAR_MANAGER } from "../../lib/api/stamp.ts";
import { hashOf, shortHash } from "../../lib/diff/hash.ts";
import { field, isObject } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import type { Assessed } from "../../lib/status/assess.ts";

/** It changes when the operator writes the status, even back to what it was, or reports another spec as applied. */
export function statusHash(object: KubeObject): string {
  const { lastApplied: _, ...status } = isObject(object.status) ? object.status : {};
  const conditions = rawConditions(object).filter((condition) => !isStampCondition(condition));
  const writtenAt = (object.metadata.managedFields ?? []).flatMap(({ manager, fieldsV1, time }) =>
    manager !== SIDECAR_MANAGER && field(fieldsV1, "f:status") ? (time ?? []) : [],
  );
  const stamp = readStamp(object);
  const reported = stamp?.evidence === "reported" ? stamp.hash : null;
  return shortHash(hashOf([{ ...status, conditions }, writtenAt.sort(), reported]));
}

/** `before` is a `statusHash`. An operator with steps need not answer where its sidecar paces what a release owes. */
export function hasAnswered({ object, record, tracker }: Assessed, before: string): boolean {
  const { rollout = "immediate" } = tracker?.kind.rules ?? {};
  return (record?.declared !== undefined && rollout !== "immediate") || statusHash(object) !== before;
}
