import { type Inputs, REASONS, type Reason } from "../api/protocol.ts";
import { equalJson } from "../json/json.ts";
import { observedFor } from "../record/observe.ts";
import type { Attempt, RecordState } from "../record/record.ts";
import { isCovered, recordStatusOf } from "../record/record-status.ts";
import { graceEnd } from "./attempts.ts";
import { decideSteps } from "./decide-steps.ts";
import { type Decision, type DecisionInput, isEdit, originOf } from "./decision.ts";
import type { LocalState, Replica } from "./replica.ts";
import { dueAt } from "./schedule.ts";

/** What an object needs: the table of actions in docs/protocol.md, below `stale`. */
export function decide(input: DecisionInput, replica: Replica): Decision {
  const declared = input.declared ?? (input.inputs ? undefined : input.record.declared);
  if (!declared) {
    // An operator that has given up its steps would not keep their completions true.
    const record = { ...input.record, declared: undefined, completed: undefined };
    return { ...decideWhole({ ...input, record }, replica), rewrite: input.record.declared !== undefined };
  }
  const observed = observedFor({ declared }, input.observed);
  if (observed.paused) {
    const { record } = input;
    return {
      action: "paused",
      work: false,
      reasons: [],
      record,
      observed,
      unfinished: [],
      canWait: false,
      steps: [],
    };
  }
  if (observed.deleting)
    return {
      ...decideWhole({ ...input, observed: observedFor(input.record, input.observed) }, replica),
      steps: [],
    };
  return decideSteps({ ...input, observed }, declared, replica);
}

/** For work on the view as a whole: a deletion, or anything of an operator without steps. */
function decideWhole(input: DecisionInput, replica: Replica): Decision {
  const { record, localState, observed, inputs } = input;
  const { comparison, current, triggered } = recordStatusOf(record, observed, replica);
  const differ = (others: Inputs): boolean => inputs !== undefined && !equalJson(inputs, others);
  const open = current && !differ(current.inputs) && !current.steps ? current : undefined;
  const resumed = open?.replica === replica.id ? open : undefined;
  const unfinished = record.attempts.filter((attempt) => attempt !== resumed);
  const common = { record, observed, comparison, open, unfinished };

  if (observed.deleting) {
    const reasons: Reason[] = unfinished.length > 0 ? ["unfinished"] : [];
    return { ...common, action: "delete", work: !isDeleted(record, localState), reasons, canWait: false };
  }

  const { applied } = record;
  // Work that goes on acknowledges only the token that it began with.
  const continues = resumed ?? (open?.progress === undefined ? undefined : open);
  const applies: Partial<Record<Reason, boolean>> = {
    [input.restored ? "restored" : originOf(input)]: !applied || input.restored,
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
    differ(attempt.inputs) || isEdit(attempt, observed, replica);
  let action: Decision["action"] = reasons.length > 0 ? "resync" : "none";
  if (!applied) action = "initial";
  else if (applies.edited || applies["inputs-changed"] || unfinished.some(differsFrom)) action = "update";

  const canWait =
    reasons.join() === "unfinished" &&
    record.attempts.every(
      (attempt) => isCovered(record, attempt) && replica.now < graceEnd(attempt, record, replica),
    );
  return { ...common, action, work: action !== "none", reasons, canWait };
}

function isDeleted(record: RecordState, { success }: LocalState): boolean {
  if (success?.deleted && success.clock === record.clock) return true;
  return record.deleted && record.attempts.every((attempt) => isCovered(record, attempt));
}

/**
 * Whether a new attempt must be stored in the cluster before the operator hears of it. A deletion and a periodic
 * resync make nothing that the record does not list already, so they are spared that write.
 */
export function isWrittenAhead({ action, reasons, rewrite }: Decision): boolean {
  return action !== "delete" && (reasons.join() !== "due" || rewrite === true);
}
