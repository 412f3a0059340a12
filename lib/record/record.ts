// The content of a ReconcileRecord. Times are milliseconds since 1970. docs/reference/formats.md gives the stored form.
//
// A record holds the view that was last applied, and each attempt that has been begun and not cleaned up after. The
// replicas' wall clocks cannot order those attempts, so the record has a counter, `clock`. An attempt has its value
// when it was `begun`, and when it last `acted`. `confirmed` is the `begun` of the last attempt that succeeded.
//
// Here view A is applied, and the leader changes from one pod to another while the first is still at work:
//
//                                    clock  confirmed  applied  attempts, as begun/acted
//   A has succeeded                  1      1          A
//   Pod 1 begins B                   2      1          A        B 2/2
//   Pod 2 begins C                   3      1          A        B 2/2, C 3/3
//   C succeeds                       3      3          C        B 2/2
//   Pod 1 finishes B, and gets 409   4      3          C        B 2/4
//   Pod 2 begins C again             5      3          C        B 2/4, C 5/5
//   C succeeds                       5      5          C        B 2/4
//
// After C's first success, B is *covered*: it acted before `confirmed`, so that success cleaned up after all that B is
// known to have done, and the object is Applied. B stays only because pod 1 may still be working. Its late finish
// shows that it was, and may have undone C. That moves `acted` past `confirmed`, so the object is Pending and C runs
// again. B goes with the first success that begins after its grace period, or once pod 1 has stopped cleanly.

import * as v from "valibot";
import { WORK_ACTIONS } from "../api/protocol.ts";
import type { Stamp } from "../api/stamp.ts";
import type { Subject } from "../api/subject.ts";
import { viewRulesSchema } from "../diff/view-rules.ts";
import { isObject, type Json, type JsonObject } from "../json/json.ts";
import { stringMap } from "../json/validate.ts";
import { completionSchema, declarationSchema, releaseWorkSchema, stepEntrySchema } from "./steps.ts";
import { storedReasons as reasons, storedObject } from "./stored.ts";

const view = v.custom<JsonObject>(isObject, "expected an object");
const json = v.custom<Json>(() => true);
const evidence = v.picklist(["reported", "inferred"]);

/** A view, with all that is needed to tell why a later one differs from it. */
const snapshotSchema = storedObject({
  apiVersion: v.string(),
  generation: v.optional(v.number()),
  hash: v.string(),
  view,
  rules: storedObject(viewRulesSchema.entries),
  /** The `redact` rules that found a value. */
  redacted: v.array(v.string()),
});
export type Snapshot = v.InferOutput<typeof snapshotSchema>;

const baselineSchema = storedObject({
  snapshot: snapshotSchema,
  inputs: stringMap,
  evidence,
  at: v.number(),
});
export type Baseline = v.InferOutput<typeof baselineSchema>;

const attemptSchema = storedObject({
  id: v.string(),
  replica: v.string(),
  /** The record's `clock` at the first `begin`. */
  begun: v.number(),
  /** The `clock` when the attempt was last known to act: `begun`, or later if it finished when superseded. */
  acted: v.number(),
  action: v.picklist(WORK_ACTIONS),
  reasons,
  snapshot: snapshotSchema,
  inputs: stringMap,
  /** The token at the first `begin`, which success acknowledges. */
  trigger: v.optional(v.string()),
  /** The token that the last failed run saw. */
  failedTrigger: v.optional(v.string()),
  outcome: v.picklist(["running", "pending", "failed"]),
  failures: v.number(),
  message: v.optional(v.string()),
  progress: v.optional(v.string()),
  begunAt: v.number(),
  updatedAt: v.number(),
  /** When another replica first began work after this attempt. Its grace period starts here. */
  supersededAt: v.optional(v.number()),
  /** Present if the operator sent steps. */
  steps: v.optional(v.array(stepEntrySchema)),
  /** The steps that had other values in `previous` or `unfinished`, whose results its clean-up may remove. */
  cleansUp: v.optional(v.array(v.string())),
  /** The step that failed or is pending. */
  step: v.optional(v.string()),
  /** The operator has said that retrying cannot help. */
  terminal: v.optional(v.boolean()),
  /** It has done what a hold lets it do, and is never resumed. It stays so that its view is cleaned up after. */
  parked: v.optional(v.boolean()),
});
export type Attempt = v.InferOutput<typeof attemptSchema>;

export const stateSchema = storedObject({
  /** Orders attempts and late finishes without trusting any replica's wall clock. */
  clock: v.number(),
  /** `begun` of the last attempt that succeeded; 0 before any has. */
  confirmed: v.number(),
  applied: v.optional(baselineSchema),
  /** Oldest first. */
  attempts: v.array(attemptSchema),
  /** The last trigger token that was handled. */
  trigger: v.optional(v.string()),
  /** The last few attempts that succeeded, to recognise a repeated finish. */
  succeeded: v.array(v.string()),
  /** A `delete` has succeeded. */
  deleted: v.boolean(),
  /** The steps that the operator last sent. */
  declared: v.optional(declarationSchema),
  completed: v.optional(v.array(completionSchema)),
  /** The steps that are owed and in no attempt: those that are held, and those that a release has dropped. */
  deferred: v.optional(v.array(stepEntrySchema)),
  /** An edit or a doubt is held, so the object is not applied, and a success does not change that. */
  editHeld: v.optional(v.boolean()),
  /** An operator had worked on the object before its first plan with steps. It is kept until the first success. */
  foundInUse: v.optional(v.boolean()),
  /** The release's work for which the object took a place in a rollout. A success gives the place up. */
  turn: v.optional(v.array(releaseWorkSchema)),
  /** The id of the last approval that was seen. */
  approval: v.optional(v.string()),
  /** Digests of the last approvals, and trigger tokens that name steps. One that is put back asks for nothing. */
  spent: v.optional(v.array(v.string())),
  /**
   * Earlier views that the operator could not read, and so has not cleaned up after. With `seen`, it has yet to try:
   * they are from a time when it did not call. They cause no work.
   */
  uncleaned: v.optional(v.array(storedObject({ snapshot: snapshotSchema, seen: v.optional(v.boolean()) }))),
});
export type RecordState = v.InferOutput<typeof stateSchema> & {
  operator: string;
  subject: Subject;
  /** When the record came back from a backup, until it is next written. It is derived, and never stored. */
  restoredAt?: number;
  /** Fields of the ReconcileRecord's `spec` that this release does not know. */
  unknownSpec?: JsonObject;
};

export const revisionSchema = storedObject({
  /** The attempt's id; absent when inferred. */
  attempt: v.optional(v.string()),
  action: v.picklist(WORK_ACTIONS),
  reasons,
  evidence,
  generation: v.optional(v.number()),
  /** How many repeats this entry stands for. With `flapping`, they went back and forth. */
  count: v.number(),
  flapping: v.optional(v.boolean()),
  /** Where a folded entry started. */
  first: v.optional(storedObject({ generation: v.optional(v.number()), at: v.number() })),
  at: v.number(),
  durationMs: v.optional(v.number()),
  /** `running` or `pending` in any but the newest entry means that it was superseded. */
  outcome: v.picklist(["running", "pending", "failed", "succeeded"]),
  failures: v.number(),
  message: v.optional(v.string()),
  managers: v.array(v.string()),
  hash: v.string(),
  /** The baseline that `changes` start from. */
  previousHash: v.optional(v.string()),
  /** Masked, with long values cut. `moreChanges` counts those left out. */
  changes: v.array(
    storedObject({
      path: v.string(),
      op: v.picklist(["add", "remove", "replace", "move"]),
      old: v.optional(json),
      new: v.optional(json),
    }),
  ),
  moreChanges: v.number(),
  /** The steps that were planned, if the operator sent steps, and the one that failed or is pending. */
  steps: v.optional(v.array(v.string())),
  step: v.optional(v.string()),
  /** A person let held steps run, or with `skip` counted them as done. `by` is what the annotation said. */
  approval: v.optional(
    storedObject({ by: v.string(), steps: v.array(v.string()), skip: v.optional(v.boolean()) }),
  ),
  /** The steps that were held while this work ran. */
  held: v.optional(v.array(v.string())),
  /** Masked. */
  view,
  /** Which masking rules were applied. A revision without it is masked again, so a reader may drop it. */
  maskedBy: v.optional(v.string()),
});
export type Revision = v.InferOutput<typeof revisionSchema>;

/** `history` is oldest first. */
export type ObjectRecord = RecordState & { history: Revision[] };

export function emptyRecord(operator: string, subject: Subject): ObjectRecord {
  return {
    operator,
    subject,
    clock: 0,
    confirmed: 0,
    attempts: [],
    succeeded: [],
    deleted: false,
    history: [],
  };
}

/** Whether the operator itself has ever begun work on this object, which ends inference. */
export function wasCalled(record: RecordState): boolean {
  return record.clock > 0;
}

type WithSnapshot = { snapshot: Snapshot };

/** What the operator has worked on: the applied view, and then each attempt. */
export function workedViews({
  applied,
  attempts,
}: Pick<RecordState, "applied" | "attempts">): WithSnapshot[] {
  return applied ? [applied, ...attempts] : attempts;
}

/** Those, and the views that are kept only for a clean-up. */
export function keptViews(record: RecordState): WithSnapshot[] {
  return [...workedViews(record), ...(record.uncleaned ?? [])];
}

/** The revisions that no success has followed. */
export function sinceLastSuccess(history: Revision[]): Revision[] {
  return history.slice(history.findLastIndex(({ outcome }) => outcome === "succeeded") + 1);
}

export function stampOf({ snapshot, evidence }: Baseline): Stamp {
  return { hash: snapshot.hash, generation: snapshot.generation, evidence };
}
