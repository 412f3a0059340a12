// A step that must not be repeated runs for a cause of its own, and for nothing else. Whatever else might mean work
// is a doubt, which the operator's check or a person answers.
import type { Reason } from "../api/protocol.ts";
import type { Attempt } from "../record/record.ts";
import { isCovered } from "../record/record-status.ts";
import { allowsResync, type Doubt, named, remainingSteps, type Step } from "../record/steps.ts";
import { lastAttempt, stoppedBefore } from "./begun.ts";
import type { Causes, OwedInput, StepFacts } from "./causes.ts";

/** Undefined if the step is not owed. The result has a `doubt` only if the step has no cause of its own. */
export function causesOfNeverResync(facts: StepFacts, input: OwedInput): Causes | undefined {
  const { step, sinceDone, earlier, asks } = facts;
  const { record, changes } = input;
  const last = lastAttempt(record);
  const planned = named(remainingSteps(last), step.name);
  const isUnderWay = planned !== undefined && !last?.parked;
  const isNew = sinceDone.includes("new");
  const isChanged = !isNew && sinceDone.length > 0;
  const isPlanned = isUnderWay && !planned.doubt && changes.isAsPlanned(step);

  const edits: Reason[] = changes.mayHideEdit(step) || isOnlyOneForEdit(input) ? ["edited"] : [];
  const isOvertaken = input.takenOver.some((attempt) => wentOnLate(attempt, step, input));
  const causes = {
    // A cause of its own replaces a doubt. Should that cause be taken back, `begun` brings the doubt back.
    begun: isOvertaken || earlier?.doubt ? ("maybe" as const) : undefined,
    fresh: [...asks, ...edits],
    lasting: planned || earlier?.asked ? (["unfinished"] as Reason[]) : [],
    sincePlanned: edits,
    isUnderWay,
    isTakenOver: false,
  };
  if (asks.length > 0 || earlier?.asked) return causes;
  if (isChanged || isPlanned || (isNew && !earlier?.doubt)) return causes;

  const doubt = earlier?.doubt ?? (isOvertaken ? "overtaken" : newDoubt(facts, input));
  if (!doubt) return undefined;
  const isUnrecorded = doubt === "no-record" || doubt === "without-steps" || doubt === "remade-input";
  const reason = isUnrecorded ? "unconfirmed" : doubt.endsWith("-edit") ? "edited" : "unfinished";
  // A new doubt about an edit is not stored yet. The next decision finds the edit again, unless it was taken back.
  const isFoundAgain = reason === "edited" && !earlier?.doubt;
  return { ...causes, lasting: isFoundAgain ? [] : [reason], doubt, begun: undefined };
}

function newDoubt({ step, earlier }: StepFacts, input: OwedInput): Doubt | undefined {
  if (earlier?.begun) return "taken-back";
  if (input.changes.mayHideEdit(step)) return "hidden-edit";
  return isOnlyOneForEdit(input) ? "unnamed-edit" : undefined;
}

/** An edit that no step names is left to the steps that allow a resync, if there are any. */
function isOnlyOneForEdit({ changes, declared }: OwedInput): boolean {
  return changes.hasUnnamedEdit && !declared.steps.some(allowsResync);
}

/**
 * Whether a late finish has shown that the attempt went on after another had taken over, and may have undone the step.
 * A pod that was killed sends none. Its successor has done the step, which is therefore not repeated.
 */
function wentOnLate(attempt: Attempt, step: Step, { record, declared, changes }: OwedInput): boolean {
  if (attempt.acted === attempt.begun || isCovered(record, attempt)) return false;
  const entry = named(remainingSteps(attempt), step.name);
  if (!entry) return changes.mayBeUndoneBy(attempt, step);
  if (entry.doubt === "overtaken" || entry.asked || attempt.step === step.name) return true;
  return entry.for !== changes.digestOf(step) && !stoppedBefore(step, declared.steps, attempt);
}
