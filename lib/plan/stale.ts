import { isPaused } from "../api/annotations.ts";
import { viewOf } from "../diff/view.ts";
import { equalJson, type Json } from "../json/json.ts";
import type { ObjectMeta } from "../json/object.ts";
import { type Observed, triggerOf } from "../record/observe.ts";
import type { RecordState } from "../record/record.ts";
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
 * Whether a spec came and went since the applied one. Another replica may have begun it, which a cached
 * record need not show yet. Only for kinds with a status subresource, where `advance` soon closes the gap.
 */
export function skipsGeneration({ applied }: RecordState, { snapshot }: Observed): boolean {
  return (snapshot.generation ?? 0) > (applied?.snapshot.generation ?? 0) + 1;
}

/**
 * Whether the object was edited after all that the record and this replica have seen of it. A cached copy of
 * such an edit is as good as a live read that was made a moment earlier.
 */
export function isNewEdit(record: RecordState, local: LocalState, { subject, snapshot }: Observed): boolean {
  if (!record.applied || record.subject.uid !== subject.uid) return false;
  if (record.deleted || local.unwritten || local.success?.deleted) return false;
  return [record.applied, ...record.attempts].every(
    (earlier) => (earlier.snapshot.generation ?? Infinity) < (snapshot.generation ?? 0),
  );
}
