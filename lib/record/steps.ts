// What a record holds of an operator's steps.
import * as v from "valibot";
import { stringMap } from "../json/validate.ts";
import { storedObject, storedReasons } from "./stored.ts";

const strings = v.array(v.string());

const stepSchema = storedObject({
  name: v.string(),
  /** Paths in their printed form, sorted. */
  on: strings,
  inputs: stringMap,
  version: v.optional(v.string()),
  /** Absent means the kind's period. */
  resyncAfterMs: v.optional(v.number()),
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
  inputs: stringMap,
  version: v.optional(v.string()),
  /** The hash of the whole view, by which the record may still find that view. */
  hash: v.string(),
  at: v.number(),
});
export type Completion = v.InferOutput<typeof completionSchema>;

/** Why the sidecar cannot tell whether a step that must not be repeated is done. */
export type Doubt =
  "no-record" | "without-steps" | "taken-back" | "overtaken" | "hidden-edit" | "unnamed-edit";

/** A step that an attempt was to run. It is owed until it is `done`. */
export const attemptStepSchema = storedObject({
  name: v.string(),
  reasons: storedReasons,
  changedInputs: v.optional(strings),
  progress: v.optional(v.string()),
  done: v.optional(v.boolean()),
});
export type AttemptStep = v.InferOutput<typeof attemptStepSchema>;

export function remainingSteps(attempt: { steps?: AttemptStep[] } | undefined): AttemptStep[] {
  return attempt?.steps?.filter(({ done }) => !done) ?? [];
}

export function named<Item extends { name: string }>(
  items: readonly Item[] | undefined,
  name: string | undefined,
): Item | undefined {
  return items?.find((item) => item.name === name);
}
