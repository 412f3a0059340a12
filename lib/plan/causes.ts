// Why one step is owed. never-resync.ts has the stricter rules for a step that must not be repeated.
import type { Reason } from "../api/protocol.ts";
import type { Attempt, RecordState } from "../record/record.ts";
import { isCovered, newestOpen } from "../record/record-status.ts";
import {
  type Declaration,
  type Doubt,
  named,
  remainingSteps,
  type Step,
  type StepEntry,
} from "../record/steps.ts";
import type { StepChanges } from "./step-changes.ts";

export type OwedInput = {
  record: RecordState;
  declared: Declaration;
  changes: StepChanges;
  /** The attempts whose remaining steps are owed. */
  takenOver: Attempt[];
  trigger?: string;
  redo: string[];
  /** The reasons that come from the object's circumstances, such as `due`. */
  resyncs(step: Step): Reason[];
  /** Without holds there are no doubts, so a step that never resyncs runs wherever it would be in doubt. */
  canHold: boolean;
};

export type StepFacts = {
  step: Step;
  sinceDone: Reason[];
  /** The step's entry in `deferred`, or else in the last attempt. */
  earlier?: StepEntry;
  /** The step's entry in the attempt that can still be resumed. */
  open?: StepEntry;
  /** `unfinished` if a `redo` names the step, and `triggered` if a new trigger does. */
  asks: Reason[];
};

/** Why a step is owed, apart from its hash. The lists sort the reasons by how they must be kept, and may overlap. */
export type Causes = {
  /** Reasons that the open attempt does not have, such as a new trigger. With any, that attempt is not resumed. */
  fresh: Reason[];
  /** Reasons that a later decision could not work out again, such as `restored`. A held step stores them at once. */
  lasting: Reason[];
  /**
   * Reasons that show by comparison with the last plan, such as an edit of a field that no step names. A held step
   * stores them only when a new plan is made, so that until then taking the edit back leaves nothing owed.
   */
  sincePlanned: Reason[];
  /** The step was planned, and no success has followed. That work must come to an end, so it is never paced. */
  isUnderWay: boolean;
  /** An older attempt than the newest left the step undone, so resuming the newest is not enough. */
  isTakenOver: boolean;
  doubt?: Doubt;
  begun?: StepEntry["begun"];
};

/** A step that allows a resync is safe to repeat, so it is owed for anything that might mean work. */
export function causesOfResyncable(
  { step, sinceDone, open, asks }: StepFacts,
  input: OwedInput,
): Causes | undefined {
  const { record, changes, takenOver } = input;
  const newest = newestOpen(record);
  const owing = takenOver.filter(
    (attempt) =>
      named(remainingSteps(attempt), step.name) ||
      (attempt !== newest && !attempt.parked && changes.mayBeUndoneBy(attempt, step)),
  );
  const sincePlanned = changes.sincePlanned(step);
  // A step that is about to run anyway has no need of a periodic resync.
  const resyncs = input.resyncs(step).filter((reason) => !open || reason !== "due");
  const fresh = [...sincePlanned, ...resyncs, ...asks];
  const lasting: Reason[] = [
    ...(named(record.deferred, step.name)?.reasons ?? []),
    ...resyncs.filter((reason) => reason !== "due"),
    ...(owing.length > 0 ? (["unfinished"] as const) : []),
  ];
  if (sinceDone.length + fresh.length + lasting.length === 0) return undefined;
  const isUnderWay = owing.some((attempt) => !isCovered(record, attempt) && !attempt.parked);
  return {
    fresh,
    lasting,
    sincePlanned,
    isUnderWay,
    isTakenOver: owing.some((attempt) => attempt !== newest),
  };
}
