// Whether a copy of an object is new enough to plan from, be it the caller's or the one in the sidecar's cache.

import { isPaused } from "../api/annotations.ts";
import { viewOf } from "../diff/view.ts";
import { equalJson, type Json } from "../json/json.ts";
import type { ObjectMeta } from "../json/object.ts";
import { type Observed, triggerOf } from "../record/observe.ts";
import { type RecordState, workedViews } from "../record/record.ts";
import { rulesFor, trackableMetadata } from "../record/step-metadata.ts";
import type { Declaration } from "../record/steps.ts";
import type { LocalState } from "./replica.ts";

/** Whether the caller's copy differs from the observed object in anything that a plan rests on. */
export function isStale(
  caller: ObjectMeta,
  { subject, snapshot, ...observed }: Observed,
  declared?: Declaration,
): boolean {
  const rules = rulesFor(declared, snapshot.rules);
  const tracked = (metadata: unknown): Json | undefined => viewOf({ metadata }, rules).view.metadata;
  const sameVersion =
    snapshot.generation === undefined
      ? caller.resourceVersion === observed.resourceVersion
      : caller.generation === snapshot.generation;
  return (
    !sameVersion ||
    caller.uid !== subject.uid ||
    Boolean(caller.deletionTimestamp) !== observed.deleting ||
    triggerOf(caller.annotations) !== observed.trigger ||
    (declared !== undefined && isPaused(caller.annotations) !== Boolean(observed.paused)) ||
    !equalJson(
      tracked(trackableMetadata(caller, snapshot.rules)),
      tracked(observed.metadata ?? snapshot.view.metadata),
    )
  );
}

/**
 * Whether the object has had a spec between the applied one and today's, such as B in A, B, A. Another replica may have
 * begun on B, and the cached record may not show that yet, so the live record must be read. Use it only for kinds with a
 * status subresource: in others, every write to status raises the generation.
 */
export function skipsGeneration({ applied }: RecordState, { snapshot }: Observed): boolean {
  return (snapshot.generation ?? 0) > (applied?.snapshot.generation ?? 0) + 1;
}

/**
 * Whether the object's generation is higher than any that the record or this replica knows. The cached copy then cannot
 * be older than the record, so a plan may be made from it without reading the live object.
 */
export function isNewEdit(record: RecordState, local: LocalState, { subject, snapshot }: Observed): boolean {
  if (!record.applied || record.subject.uid !== subject.uid) return false;
  if (record.deleted || local.unwritten || local.success?.deleted) return false;
  return workedViews(record).every(
    (earlier) => (earlier.snapshot.generation ?? Infinity) < (snapshot.generation ?? 0),
  );
}
