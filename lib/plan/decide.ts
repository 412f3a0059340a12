// What an object needs: the table of actions in docs/reference/protocol.md, below `stale`. It is worked out from the record
// and the object alone, so every replica, and the plugin, comes to the same answer.
//
// A decision is made in this order. declared-steps.ts goes through it for an operator with steps. implicit-steps.ts needs
// only the second part, for one without.
//
//   1. What does the record say of today's steps?   begun.ts, carry-over.ts, take-up.ts
//   2. Which steps are owed, and why?               owed.ts, from step-changes.ts, causes.ts and never-resync.ts
//   3. Which of those may run now?                  approve.ts, holds.ts
//   4. What must be remembered of the others?       deferred.ts
//
// This file then names the action. begin.ts makes an attempt of the decision, and finish.ts takes the report on it.
import type { Reason } from "../api/protocol.ts";
import { compareSnapshots } from "../record/compare.ts";
import { observedFor } from "../record/observe.ts";
import type { Attempt, RecordState } from "../record/record.ts";
import { isCovered, recordStatusOf } from "../record/record-status.ts";
import type { Decision, DecisionInput, Work } from "./decision.ts";
import { workOfSteps } from "./declared-steps.ts";
import { workOfImplicitSteps } from "./implicit-steps.ts";
import { inOrder } from "./owed.ts";
import type { LocalState, Replica } from "./replica.ts";

const ORIGINS: Reason[] = ["created", "adopted", "replaced", "restored"];
const UPDATES: Reason[] = ["new", "edited", "inputs-changed", "version-changed"];

export function decide(asked: DecisionInput, replica: Replica): Decision {
  // Every call has inputs, if only an empty map.
  const declared = asked.declared ?? (asked.inputs ? undefined : asked.record.declared);
  const { deleting, paused } = asked.observed;
  const input = {
    ...asked,
    observed: observedFor(deleting && declared ? asked.record : { declared }, asked.observed),
  };
  const work = deleting
    ? workOfDeletion(input, replica)
    : declared
      ? workOfSteps(input, declared, replica)
      : workOfImplicitSteps(input, replica);
  const { need, record, open, resumed } = work;
  const unfinished = record.attempts.filter((attempt) => attempt !== (need === "stalled" ? open : resumed));
  const decision = { ...work, observed: input.observed, declared, unfinished, work: need === "work" };

  if (declared && paused) {
    const idle = { work: false, rewrite: false, reasons: [], unfinished: [], wantsTurn: undefined };
    return { ...decision, ...idle, action: "paused", record: asked.record };
  }
  if (deleting)
    return { ...decision, action: "delete", reasons: unfinished.length > 0 ? ["unfinished"] : [] };
  if (need !== "work") return { ...decision, action: need, reasons: open?.reasons ?? [] };
  const reasons = reasonsOf(input, work, unfinished);
  const isEdited = (attempt: Attempt): boolean =>
    compareSnapshots(attempt, input.observed.snapshot, replica).edited;
  const isUpdate =
    reasons.some((reason) => UPDATES.includes(reason)) || work.hasOtherInputs || unfinished.some(isEdited);
  return { ...decision, action: !record.applied ? "initial" : isUpdate ? "update" : "resync", reasons };
}

function reasonsOf(
  input: DecisionInput,
  { record, status, resumed, reasons }: Work,
  unfinished: Attempt[],
): Reason[] {
  // The plan has `unfinished` only if it lists such an attempt, and an object's first plan says `created` for `new`.
  const all = reasons.filter((reason) => reason !== "unfinished" && (record.applied || reason !== "new"));
  all.push(...(resumed?.reasons ?? []));
  if (input.restored) all.push("restored");
  else if (!record.applied) all.push(originOf(input));
  if (status.comparison?.edited) all.push("edited");
  if (unfinished.length > 0 || input.redo?.length) all.push("unfinished");
  if (record.applied?.evidence === "inferred") all.push("unconfirmed");
  return inOrder(all);
}

/** The first attempt's answer stands, as the old record or the first list that gave it may be gone. */
function originOf({ record, origin }: DecisionInput): Reason {
  return (
    record.attempts.flatMap(({ reasons }) => reasons).find((reason) => ORIGINS.includes(reason)) ?? origin
  );
}

/** A deletion runs no step, so nothing holds it. */
function workOfDeletion({ record, localState, observed }: DecisionInput, replica: Replica): Work {
  const status = recordStatusOf(record, observed, replica);
  const open = status.current;
  const resumed = open?.replica === replica.id ? open : undefined;
  const need = isDeleted(record, localState) ? "none" : "work";
  return { need, reasons: [], record, rewrite: false, status, open, resumed };
}

function isDeleted(record: RecordState, { success }: LocalState): boolean {
  if (success?.deleted && success.clock === record.clock) return true;
  return record.deleted && record.attempts.every((attempt) => isCovered(record, attempt));
}

/**
 * Whether a new attempt must be stored in the cluster before the operator hears of it. A deletion and a periodic
 * resync make nothing that the record does not list already, so they are spared that write.
 */
export function isWrittenAhead({ action, reasons, rewrite, record }: Decision): boolean {
  return action !== "delete" && (reasons.join() !== "due" || rewrite || record.editHeld === true);
}

/** Whether `begin` writes the record. An attempt that it resumes may still cost a write that this does not foresee. */
export function writesRecord(decision: Decision): boolean {
  if (decision.action === "stalled") return false;
  return decision.work && !decision.resumed ? isWrittenAhead(decision) : decision.rewrite;
}
