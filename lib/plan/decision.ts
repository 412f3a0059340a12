// What goes into a decision, and what comes out.
import type { Action, Inputs, Reason } from "../api/protocol.ts";
import { type CompareOptions, type Comparison, compareSnapshots } from "../record/compare.ts";
import type { Observed } from "../record/observe.ts";
import type { Attempt, RecordState } from "../record/record.ts";
import type { Declaration } from "../record/steps.ts";
import type { ReleaseWork } from "./hold.ts";
import type { OwedStep } from "./owed.ts";
import type { LocalState } from "./replica.ts";
import type { StepChanges } from "./step-changes.ts";

export type InitialReason = Extract<Reason, "created" | "adopted" | "replaced">;
const ORIGINS: Reason[] = ["created", "adopted", "replaced", "restored"];

/** What the operator sends with `begin`. */
export type Call = { inputs: Inputs; declared?: Declaration; redo?: string[] };

/** Without a call, as when an object is evaluated, the steps are those that the record last saw. */
export type DecisionInput = Partial<Call> & {
  /** Of the object's own uid, and with this replica's unwritten attempt. */
  record: RecordState;
  localState: LocalState;
  observed: Observed;
  origin: InitialReason;
  /** The record came from a backup, and the object is taking it over. */
  restored?: boolean;
  /** It is this object's turn in a rollout. */
  turn?: boolean;
};

export type Decision = {
  action: Exclude<Action, "stale">;
  /** False for `none`, `stalled`, `paused`, and a `delete` that has succeeded. */
  work: boolean;
  reasons: Reason[];
  /** The record that any write starts from, with the caller's steps. */
  record: RecordState;
  /** With the labels and annotations that those steps name. */
  observed: Observed;
  comparison?: Comparison;
  /** The newest open attempt, if it is for this very work. It may be another replica's. */
  open?: Attempt;
  /** The attempts that this replica would not resume. */
  unfinished: Attempt[];
  /** The only work is to repeat a success once another replica's grace period is over, and it is not over. */
  canWait: boolean;
  /** Present for an operator with steps. */
  steps?: OwedStep[];
  changes?: StepChanges;
  /** The record lacks the caller's steps or the object's view, and must be written even if there is no work. */
  rewrite?: boolean;
  /** A release's work that only the lack of a turn holds, or would hold. */
  wantsTurn?: ReleaseWork[];
};

/** The first attempt's answer stands, as the old record or the first list that gave it may be gone. */
export function originOf({ record, origin }: DecisionInput): Reason {
  return (
    record.attempts.flatMap(({ reasons }) => reasons).find((reason) => ORIGINS.includes(reason)) ?? origin
  );
}

/** Whether the object was edited since the attempt. */
export function isEdit(attempt: Attempt, { snapshot }: Observed, options: CompareOptions): boolean {
  return compareSnapshots(attempt, snapshot, options).edited;
}
