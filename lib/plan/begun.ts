// How far the last attempt has come. Steps run in order, so one that comes after the step that failed has not begun.
// A retry is not written ahead, though, so the record proves that only if no run has started since it was written.
import { UNREADABLE_INPUT } from "../api/protocol.ts";
import type { Attempt, RecordState } from "../record/record.ts";
import { isCostly, named, remainingSteps, type Step, type StepEntry } from "../record/steps.ts";
import type { LocalState, Replica } from "./replica.ts";

/** The attempt whose list of steps counts. It has taken over what all the earlier ones owed. */
export function lastAttempt({ attempts, confirmed }: RecordState): Attempt | undefined {
  return attempts.findLast(({ begun, action }) => begun > confirmed && action !== "delete");
}

/** The record with `begun` set on the last attempt's costly steps, as far as this replica can tell. */
export function withBegunSteps(record: RecordState, { run }: LocalState, replica: Replica): RecordState {
  const attempt = lastAttempt(record);
  const declared = record.declared?.steps ?? [];
  if (!attempt?.steps || attempt.parked || !declared.some(isCostly)) return record;
  const hasReported =
    attempt.replica === replica.id
      ? run?.attempt === attempt.id && run.outcome !== undefined
      : replica.hasStopped?.(attempt.replica, record.subject.uid) === true;
  const steps = attempt.steps.map((entry) => {
    const step = named(declared, entry.name);
    if (!step || !isCostly(step) || entry.done || entry.check || entry.begun === "yes") return entry;
    const begun = begunOf(step, declared, attempt, hasReported);
    return begun ? { ...entry, begun } : entry;
  });
  return {
    ...record,
    attempts: record.attempts.map((each) => (each === attempt ? { ...attempt, steps } : each)),
  };
}

function begunOf(step: Step, declared: Step[], attempt: Attempt, hasReported: boolean): StepEntry["begun"] {
  // The libraries fail a step whose input they cannot read, and do not run it.
  if (Object.values(step.inputs).includes(UNREADABLE_INPUT)) return undefined;
  const remaining = declared.filter(({ name }) => named(remainingSteps(attempt), name));
  if (attempt.outcome === "running") return step === remaining[0] ? "yes" : "maybe";
  if (attempt.step === step.name) return "yes";
  if (!hasReported) return "maybe";
  return stoppedBefore(step, declared, attempt) ? undefined : "maybe";
}

/** Whether the attempt's last report shows that its run ended before this step. */
export function stoppedBefore(step: Step, declared: Step[], attempt: Attempt): boolean {
  const stoppedAt = declared.findIndex(({ name }) => name === attempt.step);
  if (stoppedAt >= 0) return stoppedAt < declared.indexOf(step);
  // With no step and no operation of its own, it was waiting for an earlier attempt's operation to end.
  return attempt.outcome === "pending" && attempt.progress === undefined;
}
