// What a record holds of an operator's steps: how they are declared, what each was last done with, and which are owed.
import * as v from "valibot";
import type { HoldReason } from "../api/protocol.ts";
import { NEVER } from "../json/duration.ts";
import { stringMap } from "../json/validate.ts";
import { storedObject, storedReasons, storedWord } from "./stored.ts";

const strings = v.array(v.string());
const flag = v.optional(v.boolean());

const stepSchema = storedObject({
  name: v.string(),
  /** Paths in their printed form, sorted. */
  on: strings,
  inputs: stringMap,
  version: v.optional(v.string()),
  /** Absent means the kind's period. */
  resyncAfterMs: v.optional(v.number()),
  disruptive: flag,
  doneIf: flag,
});
export type Step = v.InferOutput<typeof stepSchema>;

/** The steps that an operator sends with `begin`, or the groups of a rules file. */
export const declarationSchema = storedObject({ steps: v.array(stepSchema), ignore: strings });
export type Declaration = v.InferOutput<typeof declarationSchema>;

/** What a step was last done with. Together, `values`, `inputs` and `version` are the step's hash. */
export const completionSchema = storedObject({
  name: v.string(),
  /** A hash of the values at the step's paths. A new `redact` rule may empty this and `hash`. */
  values: v.string(),
  /** Those paths, if the record's declaration no longer gives them, as after a release has dropped the step. */
  on: v.optional(strings),
  inputs: stringMap,
  version: v.optional(v.string()),
  /** The hash of the whole view, by which the record may still find that view. */
  hash: v.string(),
  at: v.number(),
});
export type Completion = v.InferOutput<typeof completionSchema>;

/** Why the sidecar cannot tell whether a step that must not be repeated is done. */
export type Doubt =
  | "no-record"
  | "without-steps"
  | "taken-back"
  | "overtaken"
  | "hidden-edit"
  | "unnamed-edit"
  | "remade-input";

/** An approval, tied to one step as it was when the sidecar first saw that approval. */
const stepApprovalSchema = storedObject({
  by: v.string(),
  /** The holds that it lifts. */
  answers: v.array(storedWord<HoldReason>()),
  /** A digest of the step's values, inputs and version. */
  for: v.string(),
  /** A digest of the view, for an edit that shows in no step's values. */
  view: v.string(),
});
export type StepApproval = v.InferOutput<typeof stepApprovalSchema>;

/**
 * A step that is owed. An attempt lists those that it is to run, and the record's `deferred` lists the rest.
 * Whatever an entry says passes from one list to the next until the step is done.
 */
export const stepEntrySchema = storedObject({
  name: v.string(),
  reasons: storedReasons,
  changedInputs: v.optional(strings),
  progress: v.optional(v.string()),
  /** The attempt has reported it, so it is no longer owed. */
  done: flag,
  /** A `redo` or a trigger has named it, so nothing holds it. */
  asked: flag,
  /** It has started since it was last done. With `maybe`, a run that never reported may have come as far. */
  begun: v.optional(storedWord<"yes" | "maybe">()),
  doubt: v.optional(storedWord<Doubt>()),
  /** The operator is to check whether it is done, and to send `redo` before it runs it. */
  check: flag,
  approval: v.optional(stepApprovalSchema),
  /** For a step that must not be repeated, a digest of the values, inputs and version that it is to run with. */
  for: v.optional(v.string()),
});
export type StepEntry = v.InferOutput<typeof stepEntrySchema>;

/** A step that a release of the operator calls for. A new step has the cause `version`. */
export const releaseWorkSchema = storedObject({
  name: v.string(),
  version: v.optional(v.string()),
  cause: storedWord<"version" | "default">(),
});

export function allowsResync({ resyncAfterMs }: Step): boolean {
  return resyncAfterMs !== NEVER;
}

/** Whether a needless run does harm, so that it matters whether the step has begun. */
export function isCostly(step: Step): boolean {
  return !allowsResync(step) || step.disruptive === true;
}

export function remainingSteps(attempt: { steps?: StepEntry[] } | undefined): StepEntry[] {
  return attempt?.steps?.filter(({ done }) => !done) ?? [];
}

export function named<Item extends { name: string }>(
  items: readonly Item[] | undefined,
  name: string | undefined,
): Item | undefined {
  return items?.find((item) => item.name === name);
}
