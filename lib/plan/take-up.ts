// An operator's first call with steps for an object, or its first since a release that had none.
import type { CompareOptions } from "../record/compare.ts";
import type { Observed } from "../record/observe.ts";
import type { Attempt, RecordState } from "../record/record.ts";
import {
  allowsResync,
  type Completion,
  type Declaration,
  type Doubt,
  named,
  type Step,
} from "../record/steps.ts";
import { completionOf, doneWithApplied, earlierInputs, hashOfValues, sameValues } from "./completions.ts";
import { withDoubt, withSeenViews } from "./found-work.ts";
import { withSpent } from "./spent.ts";
import { StepChanges } from "./step-changes.ts";

/** The record with a completion for each step that counts as done, and a doubt for each that may be. */
export function takeUpSteps(
  stored: RecordState,
  declared: Declaration,
  observed: Observed,
  options: CompareOptions & { now: number },
): RecordState {
  const { applied, attempts, completed = [] } = stored;
  const foundInUse =
    applied?.evidence !== "reported" &&
    (stored.completed ? stored.foundInUse : observed.inUse || applied !== undefined || attempts.length > 0);
  const doubts = declared.steps.flatMap((step) => {
    const doubt = doubtOf(step, stored, observed, foundInUse === true);
    return doubt ? { step, doubt } : [];
  });
  const record: RecordState = {
    ...(foundInUse ? withSeenViews(stored, [observed.snapshot]) : stored),
    foundInUse: foundInUse || undefined,
    // A token that is on the object already may have been answered long ago.
    spent: foundInUse ? withSpent(stored.spent, { triggers: [observed.trigger] }) : stored.spent,
    attempts: attempts.map((attempt) => withSteps(attempt, stored, declared, options)),
    completed: [
      ...completed.filter(({ name }) => !named(declared.steps, name)),
      ...declared.steps.flatMap((step) =>
        doubts.some((each) => each.step === step) ? [] : (doneWith(step, declared, stored) ?? []),
      ),
    ],
  };
  return doubts.reduce(
    (result, { step, doubt }) => withDoubt(result, step, doubt, observed.snapshot, options.now),
    record,
  );
}

/** A step that was owed when the operator gave up its steps is owed still, and is in doubt only if it was then. */
function doubtOf(
  step: Step,
  record: RecordState,
  { snapshot: now }: Observed,
  foundInUse: boolean,
): Doubt | undefined {
  const { applied, attempts, completed, deferred } = record;
  if (allowsResync(step)) return undefined;
  const owed = named(deferred, step.name);
  if (owed) return owed.doubt;
  if (foundInUse && !named(completed, step.name)) return "no-record";
  if (!applied) return undefined;
  if (attempts.some(({ snapshot }) => !sameValues(step, snapshot, applied.snapshot))) return "without-steps";
  const kept = named(completed, step.name);
  const isDoneWith = (snapshot: typeof now): boolean =>
    hashOfValues({ ...step, on: kept?.on ?? step.on }, snapshot) === kept?.values;
  return !kept || isDoneWith(applied.snapshot) || isDoneWith(now) ? undefined : "without-steps";
}

/** An operator that applied a whole view has done each step with it, so taking up steps runs none of them again. */
function doneWith(step: Step, { steps }: Declaration, record: RecordState): Completion | undefined {
  const { applied } = record;
  const kept = named(record.completed, step.name);
  if (!applied || named(record.deferred, step.name) || (kept && !allowsResync(step))) return kept;
  const done = completionOf(step, applied.snapshot, applied.at);
  if (kept) return { ...done, inputs: kept.inputs, version: kept.version };
  return { ...done, inputs: earlierInputs(step, steps, applied.inputs) };
}

/**
 * An attempt that was begun without steps lists none. It counts as having run those that its edit touched, and, unless
 * an edit was its only reason, all the others. A step that must not be repeated is left to `doubtOf`.
 */
function withSteps(
  attempt: Attempt,
  record: RecordState,
  declared: Declaration,
  options: CompareOptions,
): Attempt {
  if (attempt.action === "delete" || attempt.steps) return attempt;
  const { snapshot } = attempt;
  const changes = new StepChanges(doneWithApplied(record, declared), declared, { snapshot }, options);
  const touched = declared.steps.filter((step) => changes.reasons(step).length > 0).map(({ name }) => name);
  const isResync = attempt.reasons.some((reason) => reason !== "edited");
  const steps = declared.steps
    .filter((step) => allowsResync(step) && (isResync || touched.includes(step.name)))
    .map(({ name }) => ({ name, reasons: ["unfinished" as const] }));
  return { ...attempt, steps, cleansUp: touched };
}
