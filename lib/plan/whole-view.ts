// The work of an operator that declares no steps. It has one implicit step, which names the whole view and all the
// inputs, and which was last done with the applied view. groups.ts divides that step further.
import type { Inputs, Reason } from "../api/protocol.ts";
import { equalJson } from "../json/json.ts";
import type { RecordState } from "../record/record.ts";
import { isCovered, recordStatusOf } from "../record/record-status.ts";
import { graceEnd } from "./attempts.ts";
import { withBegunSteps } from "./begun.ts";
import type { DecisionInput, Work } from "./decision.ts";
import { droppedSteps, unlessEmpty } from "./deferred.ts";
import type { Replica } from "./replica.ts";
import { dueAt } from "./schedule.ts";
import { withSpent } from "./spent.ts";

export function workOfWholeView(input: DecisionInput, replica: Replica): Work {
  const { localState, observed, inputs } = input;
  const record = withoutSteps(input, replica);
  const { applied, attempts } = record;
  const status = recordStatusOf(record, observed, replica);
  const { comparison, current } = status;
  const differ = (others: Inputs): boolean => inputs !== undefined && !equalJson(inputs, others);
  const open = current && !differ(current.inputs) && !current.steps ? current : undefined;
  const resumed = open?.replica === replica.id ? open : undefined;

  // Work that goes on acknowledges only the token that it began with.
  const continued = resumed ?? (open?.progress === undefined ? undefined : open);
  const applies: Partial<Record<Reason, boolean>> = {
    "inputs-changed": applied?.evidence === "reported" && differ(applied.inputs),
    triggered: status.triggered && (!continued || continued.trigger === observed.trigger),
    due: dueAt(record, localState, replica) <= replica.now,
    "schema-changed": comparison?.schemaChanged,
    "rules-changed": comparison?.rulesChanged,
  };
  const reasons = (Object.keys(applies) as Reason[]).filter((reason) => applies[reason]);
  const isDone =
    applied?.evidence === "reported" && !comparison?.edited && !input.restored && reasons.length === 0;
  const mayStillRun = attempts.every(
    (attempt) => isCovered(record, attempt) && replica.now < graceEnd(attempt, record, replica),
  );
  return {
    record,
    status,
    open,
    resumed,
    need: isDone && attempts.length === 0 ? "none" : "work",
    reasons,
    canWait: isDone && attempts.length > 0 && mayStillRun,
    hasOtherInputs: attempts.some((attempt) => differ(attempt.inputs)),
    rewrite: input.record.declared !== undefined,
  };
}

/** A release without steps has dropped them all. What was done and what was owed is kept for the next that has them. */
function withoutSteps({ record, localState, observed }: DecisionInput, replica: Replica): RecordState {
  const spent = withSpent(record.spent, { triggers: [record.trigger, observed.trigger] });
  if (!record.declared) return spent === record.spent ? record : { ...record, spent };
  const { completed, deferred } = droppedSteps(withBegunSteps(record, localState, replica), []);
  return {
    ...record,
    spent,
    declared: undefined,
    editHeld: undefined,
    turn: undefined,
    completed,
    deferred: unlessEmpty(deferred),
  };
}
