// What goes into a decision, and what comes out.
import type { Action, Inputs, Reason } from "../api/protocol.ts";
import type { Observed } from "../record/observe.ts";
import type { Attempt, RecordState, Revision } from "../record/record.ts";
import type { RecordStatus } from "../record/record-status.ts";
import type { Declaration } from "../record/steps.ts";
import type { ReleaseWork } from "./hold.ts";
import type { SortedStep } from "./holds.ts";
import type { LocalState } from "./replica.ts";
import type { StepChanges } from "./step-changes.ts";

export type InitialReason = Extract<Reason, "created" | "adopted" | "replaced">;

/** What the operator sends with `begin`. */
export type Call = {
  inputs: Inputs;
  declared?: Declaration;
  redo?: string[];
  formerInputs?: { name: string; inputs: Inputs }[];
};

/** Without a call, as when an object is evaluated, the steps are those that the record last saw. */
export type DecisionInput = Partial<Call> & {
  /** Of the object's own uid, and with this replica's unwritten attempt. */
  record: RecordState;
  localState: LocalState;
  observed: Observed;
  origin: InitialReason;
  /** The record came from a backup, and the object is taking it over. */
  restored?: boolean;
  /** An operator that never calls may have worked on the latest edit. */
  unreported?: boolean;
  /** It is this object's turn in a rollout. */
  turn?: boolean;
};

/** What an object's steps need, be they declared or implicit. */
export type Work = {
  /** `paused`: an edit or a doubt is held, and there is nothing else to run. */
  need: "work" | "none" | "stalled" | "paused";
  /** The reasons of the steps that are to run. */
  reasons: Reason[];
  /** The record that any write starts from, with the caller's steps. */
  record: RecordState;
  /** The record has changed, or lacks the object's view, and must be written even if no attempt is made. */
  rewrite: boolean;
  status: RecordStatus;
  /** The newest open attempt, if it is for this very work. It may be another replica's. */
  open?: Attempt;
  /** The same, if this replica goes on with it. */
  resumed?: Attempt;
  /** The only work is to repeat a success once another replica's grace period is over, and it is not over. */
  canWait?: boolean;
  /** An unfinished attempt on the whole view had other inputs. */
  hasOtherInputs?: boolean;
  /** The groups that are owed. Absent in a deletion and for an operator with steps, where any work needs them all. */
  groups?: string[];
  /** Every declared step that is owed, held or not. Absent for an operator without steps. */
  steps?: SortedStep[];
  changes?: StepChanges;
  /** A release's work that only the lack of a turn holds, or would hold. */
  wantsTurn?: ReleaseWork[];
  /** The steps that a person has just counted as done. */
  skip?: Revision["approval"];
};

export type Decision = Omit<Work, "need"> & {
  action: Exclude<Action, "stale">;
  /** Whether the plan has an attempt. */
  work: boolean;
  /** With the labels and annotations that the steps name. */
  observed: Observed;
  /** The caller's steps. In a deletion the record keeps those that it had. */
  declared?: Declaration;
  /** The attempts that this replica would not resume. */
  unfinished: Attempt[];
};
