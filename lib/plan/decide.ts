import { type Inputs, REASONS, type Reason, type WorkAction } from "../api/protocol.ts";
import { equalJson } from "../diff/json.ts";
import { type Comparison, compareSnapshots } from "../record/compare.ts";
import type { Observed } from "../record/observe.ts";
import type { Attempt, RecordState } from "../record/record.ts";
import { isCovered, recordStatusOf } from "../record/record-status.ts";
import type { LocalState, Replica } from "./replica.ts";
import { dueAt, graceEnd } from "./schedule.ts";

export type InitialReason = Extract<Reason, "created" | "adopted" | "replaced">;
const ORIGINS: Reason[] = ["created", "adopted", "replaced"];

export type DecisionInput = {
  /** Of the object's own uid, and with the localState's unwritten attempt. */
  record: RecordState;
  localState: LocalState;
  observed: Observed;
  origin: InitialReason;
  /** Known only when the operator calls. */
  inputs?: Inputs;
};

export type Decision = {
  action: WorkAction | "none";
  /** False for `none`, and for a `delete` that has succeeded. */
  work: boolean;
  reasons: Reason[];
  comparison?: Comparison;
  /** The newest open attempt, if it is for this very work. It may be another replica's. */
  open?: Attempt;
  /** The attempts that this replica would not resume. */
  unfinished: Attempt[];
  /** The only work is to repeat a success once another replica's grace period is over, and it is not over. */
  canWait: boolean;
};

/** What an object needs: the table of actions in docs/protocol.md, below `stale`. */
export function decide(decisionInput: DecisionInput, replica: Replica): Decision {
  const { record, localState, observed, inputs } = decisionInput;
  const { comparison, current, triggered } = recordStatusOf(record, observed, replica);
  const differ = (others: Inputs): boolean => inputs !== undefined && !equalJson(inputs, others);
  const open = current && !differ(current.inputs) ? current : undefined;
  const resumed = open?.replica === replica.id ? open : undefined;
  const unfinished = record.attempts.filter((attempt) => attempt !== resumed);
  const common = { comparison, open, unfinished };

  if (observed.deleting) {
    const reasons: Reason[] = unfinished.length > 0 ? ["unfinished"] : [];
    return { ...common, action: "delete", work: !isDeleted(record, localState), reasons, canWait: false };
  }

  const { applied } = record;
  // Work that goes on acknowledges only the token that it began with.
  const continues = resumed ?? (open?.progress === undefined ? undefined : open);
  const applies: Partial<Record<Reason, boolean>> = {
    [originOf(decisionInput)]: !applied,
    edited: comparison?.edited,
    "inputs-changed": applied?.evidence === "reported" && differ(applied.inputs),
    unfinished: unfinished.length > 0,
    triggered: triggered && (!continues || continues.trigger === observed.trigger),
    due: dueAt(record, localState, replica) <= replica.now,
    "schema-changed": comparison?.schemaChanged,
    "rules-changed": comparison?.rulesChanged,
    unconfirmed: applied?.evidence === "inferred",
  };
  const reasons = REASONS.filter((reason) => applies[reason] || resumed?.reasons.includes(reason));

  const differsFrom = (attempt: Attempt): boolean =>
    differ(attempt.inputs) || compareSnapshots(attempt, observed.snapshot, replica).edited;
  let action: Decision["action"] = reasons.length > 0 ? "resync" : "none";
  if (!applied) action = "initial";
  else if (applies.edited || applies["inputs-changed"] || unfinished.some(differsFrom)) action = "update";

  const canWait =
    reasons.join() === "unfinished" &&
    record.attempts.every(
      (attempt) => isCovered(record, attempt) && replica.now < graceEnd(attempt, replica),
    );
  return { ...common, action, work: action !== "none", reasons, canWait };
}

/** The first attempt's answer stands, as the old record or the first list that gave it may be gone. */
function originOf({ record, origin }: DecisionInput): Reason {
  return (
    record.attempts.flatMap(({ reasons }) => reasons).find((reason) => ORIGINS.includes(reason)) ?? origin
  );
}

function isDeleted(record: RecordState, { success }: LocalState): boolean {
  if (success?.deleted && success.clock === record.clock) return true;
  return record.deleted && record.attempts.every((attempt) => isCovered(record, attempt));
}

/**
 * Whether a new attempt must be stored in the cluster before the operator hears of it. A deletion and a periodic
 * resync make nothing that the record does not list already, so they are spared that write.
 */
export function isWrittenAhead({ action, reasons }: Decision): boolean {
  return action !== "delete" && reasons.join() !== "due";
}
