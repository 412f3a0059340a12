// An object's state. The plugin's `status` and the sidecar's metrics both take it from here, so they cannot disagree.
import { type RecordState, wasCalled } from "../record/record.ts";
import type { RecordStatus } from "../record/record-status.ts";
import type { Inference } from "./verdict.ts";

/** Worst first. */
export const STATES = ["Failed", "Pending", "Applying", "Deleting", "Paused", "Unknown", "Applied"] as const;
export type State = (typeof STATES)[number];

/** How far the current spec has come, whether or not the object is paused or being deleted. */
export type ProgressState = Exclude<State, "Deleting" | "Paused">;

export type StateInput = {
  /** What the object's own status says. */
  inference: Pick<Inference, "verdict" | "behind">;
  /** The record of this very object, and how it compares with the object. */
  recorded?: { record: RecordState; status: RecordStatus };
  /** The operator calls its sidecar, and the record would be readable if there were one. */
  recordExpected: boolean;
  /** A working sidecar will record what the status says, if that holds for a few seconds. */
  sidecarWorks: boolean;
  /** The sidecar has stopped, and its record ends before the current generation. */
  recordAbandoned?: boolean;
};

type StateDecision = {
  state: ProgressState;
  /**
   * What the state rests on:
   * - `record`: the operator's own calls to the sidecar;
   * - `status`: the object's status;
   * - `fresh-status`: a status that says applied, but too recently for the sidecar to have recorded it;
   * - `no-record`: the operator calls for other objects, and has yet to call for this one.
   */
  basis: "record" | "status" | "fresh-status" | "no-record";
};

export function progressStateOf(input: StateInput): StateDecision {
  const { inference, recorded, recordExpected, sidecarWorks, recordAbandoned } = input;
  const state = stateInStatus(inference);
  if (!recorded) {
    return recordExpected && state === "Unknown"
      ? { state: "Pending", basis: "no-record" }
      : { state, basis: "status" };
  }
  const { record, status } = recorded;
  // The operator has gone on without its sidecar.
  if (recordAbandoned && (state === "Applied" || state === "Failed")) return { state, basis: "status" };
  const onlyInferred = status.state === "Applied" && record.applied?.evidence === "inferred";
  if (wasCalled(record) && !onlyInferred) return { state: status.state, basis: "record" };

  if (!status.comparison?.edited) return { state, basis: "status" };
  // Some operators take a new generation first, and withdraw Ready a moment later.
  if (state === "Applied" && sidecarWorks) return { state: "Applying", basis: "fresh-status" };
  // Unknown stays so: a status that names no generation will never confirm the edit, and Pending would advise waiting.
  return { state, basis: "status" };
}

/** A deletion or a pause matters more than how far the spec has come. */
export function stateOf(progress: ProgressState, object: { deleting: boolean; paused: boolean }): State {
  return object.deleting ? "Deleting" : object.paused ? "Paused" : progress;
}

function stateInStatus({ verdict, behind }: StateInput["inference"]): ProgressState {
  if (verdict === "unknown") return "Unknown";
  if (verdict === "failed") return "Failed";
  if (behind) return "Pending";
  return verdict === "working" ? "Applying" : "Applied";
}
