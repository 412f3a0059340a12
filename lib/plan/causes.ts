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
  /** Its entry in the attempt that can still be resumed. */
  open?: StepEntry;
  /** The `redo` or the trigger that names it. */
  asks: Reason[];
};

/** The reasons for a step that its hash does not show. */
export type Causes = {
  /** Those that have come up since the last plan. An operation that was started before cannot answer them. */
  fresh: Reason[];
  /** Those that a later decision could not work out again, and that must therefore be stored. */
  lasting: Reason[];
  /** Those that show until the next attempt is made, and must be stored from then on. */
  sincePlanned: Reason[];
  /** The step was planned, and no success has followed. That work must come to an end, so it is never paced. */
  isUnderWay: boolean;
  /** An attempt other than the newest owes it. */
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
