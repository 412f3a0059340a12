// The work of an operator that declares no steps. Its steps are implicit: the groups in the rules, and one for the whole
// view. owed.ts says which of them are owed, as for declared steps.
//
// Such an operator reports only on a whole attempt, and cannot be told of a hold. So the record keeps nothing for a single
// step: each counts as done with the applied view, an unfinished attempt may have touched any, and none is ever held.
import type { Reason } from "../api/protocol.ts";
import { equalJson } from "../json/json.ts";
import type { Attempt, RecordState } from "../record/record.ts";
import { recordStatusOf } from "../record/record-status.ts";
import type { Step } from "../record/steps.ts";
import { toTakeOver } from "./attempts.ts";
import { withBegunSteps } from "./begun.ts";
import { doneWithApplied } from "./completions.ts";
import type { DecisionInput, Work } from "./decision.ts";
import { implicitSteps } from "./declaration.ts";
import { droppedSteps, unlessEmpty } from "./deferred.ts";
import { type OwedStep, owedSteps } from "./owed.ts";
import type { Replica } from "./replica.ts";
import { resyncReasons } from "./schedule.ts";
import { withSpent } from "./spent.ts";
import { StepChanges } from "./step-changes.ts";

export function workOfImplicitSteps(input: DecisionInput, replica: Replica): Work {
  const { observed, inputs } = input;
  const record = withoutSteps(input, replica);
  const status = recordStatusOf(record, observed, replica);
  const { current, comparison } = status;
  const hasOtherInputs = (attempt: Attempt): boolean =>
    inputs !== undefined && !equalJson(inputs, attempt.inputs);
  const open = current && !hasOtherInputs(current) && !current.steps ? current : undefined;
  const resumed = open?.replica === replica.id ? open : undefined;
  const continued = resumed ?? (open?.progress === undefined ? undefined : open);

  const owed = owedOf({ ...input, record }, { status, resumed, continued }, replica);
  // A step's hash also differs where the applied view lacks a field that was never stored. That is no change of the CRD.
  const reasons = owed
    .flatMap(({ entry }) => entry.reasons)
    .filter((reason) => reason !== "schema-changed" || comparison?.schemaChanged);
  const isOnlyUnfinished = reasons.length > 0 && reasons.every((reason) => reason === "unfinished");
  return {
    record,
    status,
    open,
    resumed,
    need: reasons.length > 0 || resumed ? "work" : "none",
    reasons,
    groups: Object.keys(replica.rules.groups).filter((name) => owed.some(({ step }) => step.name === name)),
    canWait: isOnlyUnfinished && toTakeOver(record, replica).length === 0,
    hasOtherInputs: record.attempts.some(hasOtherInputs),
    rewrite: input.record.declared !== undefined,
  };
}

/** `continued` is the attempt that goes on: the one that is resumed, or another replica's that has an operation. */
function owedOf(
  { record: stored, observed, inputs, localState, restored }: DecisionInput,
  { status: { comparison }, resumed, continued }: Pick<Work, "status" | "resumed"> & { continued?: Attempt },
  replica: Replica,
): OwedStep[] {
  const reported = stored.applied?.evidence === "reported" ? stored.applied.inputs : undefined;
  const declared = implicitSteps(replica.rules, inputs ?? reported);
  const record = doneWithApplied(stored, declared, reported);
  // Work that goes on answers only the token that it began with.
  const { trigger } = continued ?? observed;
  const changes = new StepChanges(record, declared, { ...observed, trigger }, replica);
  const had = (reason: Reason): boolean => resumed?.reasons.includes(reason) === true;

  const ofEveryStep: Reason[] = [];
  if (had("unfinished") || stored.attempts.some((attempt) => attempt !== resumed))
    ofEveryStep.push("unfinished");
  if (comparison?.schemaChanged) ofEveryStep.push("schema-changed");
  if (comparison?.rulesChanged) ofEveryStep.push("rules-changed");
  // This edit shows in no step's values, as when it removes a field that the applied view lacks.
  if (comparison?.edited && !declared.steps.some((step) => changes.reasons(step).includes("edited")))
    ofEveryStep.push("edited");

  const resync = {
    record: { ...stored, completed: record.completed },
    localState,
    restored: restored || had("restored"),
  };
  // A periodic resync that has begun stays due, even if the sidecar has restarted since its slot.
  const serving = had("due") ? { ...replica, servingSince: 0 } : replica;
  const resyncs = (step: Step): Reason[] => [...ofEveryStep, ...resyncReasons(step, resync, serving)];
  return owedSteps({ record, declared, changes, takenOver: [], redo: [], resyncs, canHold: false });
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
