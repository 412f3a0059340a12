import type { Reason } from "../api/protocol.ts";
import { equalJson, type Json } from "../json/json.ts";
import { sameContent } from "../record/compare.ts";
import type { Attempt } from "../record/record.ts";
import { recordStatusOf } from "../record/record-status.ts";
import { type Declaration, named } from "../record/steps.ts";
import { toTakeOver } from "./attempts.ts";
import { type Decision, type DecisionInput, isEdit, originOf } from "./decision.ts";
import { inOrder, type OwedStep, owedSteps, withAttemptSteps } from "./owed.ts";
import type { Replica } from "./replica.ts";
import { stepDueAt } from "./schedule.ts";
import { allowsResync, StepChanges } from "./step-changes.ts";

/** What an object that is neither paused nor being deleted needs of an operator with steps. */
export function decideSteps(input: DecisionInput, declared: Declaration, replica: Replica): Decision {
  const { observed, localState, redo = [] } = input;
  const stored = withAttemptSteps(input.record, declared, replica);
  const changes = new StepChanges(stored, declared, observed, replica);
  const record = { ...stored, declared, completed: changes.completions };
  const { applied } = record;
  const { comparison, current, triggered } = recordStatusOf(record, observed, replica);

  // Once these are in an attempt, its list of steps carries them on.
  const doubts: Reason[] = [];
  if (input.restored) doubts.push("restored");
  if (applied?.evidence === "inferred" && !stored.completed) doubts.push("unconfirmed");
  const extra = (name: string): Reason[] => {
    const step = named(declared.steps, name);
    const reasons = step && allowsResync(step) ? [...doubts] : [];
    if (step && stepDueAt(step, record, localState, replica) <= replica.now) reasons.push("due");
    return redo.includes(name) ? [...reasons, "unfinished"] : reasons;
  };
  const owedWith = (takenOver: Attempt[]): OwedStep[] =>
    owedSteps({ record: stored, declared, changes, takenOver, extra });
  const takenOver = toTakeOver(record, replica);
  const owed = owedWith(takenOver);

  const isDeclared = equalJson(stored.declared as Json | undefined, declared as Json);
  const open = isDeclared && !changes.isTriggered ? current : undefined;
  const common = { record, observed, comparison, changes, canWait: false };
  if (open?.terminal && open.outcome === "failed" && redo.length === 0) {
    const unfinished = record.attempts.filter((attempt) => attempt !== open);
    return {
      ...common,
      action: "stalled",
      work: false,
      reasons: open.reasons,
      open,
      unfinished,
      steps: owed,
    };
  }

  const rewrite = !isDeclared || !applied || !sameContent(applied.snapshot, observed.snapshot);
  if (
    applied?.evidence === "reported" &&
    !triggered &&
    doubts.length + takenOver.length + owed.length === 0
  ) {
    return {
      ...common,
      action: "none",
      work: false,
      reasons: [],
      unfinished: record.attempts,
      steps: [],
      rewrite,
    };
  }

  const goesOn = open?.replica === replica.id && takenOver.length === 1 && !owed.some(({ isNew }) => isNew);
  const resumed = goesOn ? open : undefined;
  const steps = resumed ? owed : owedWith(toTakeOver(record, replica, { own: true }));
  const unfinished = record.attempts.filter((attempt) => attempt !== resumed);
  const applies: Partial<Record<Reason, boolean>> = {
    [originOf(input)]: !applied && !input.restored,
    edited: comparison?.edited,
    unfinished: unfinished.length + redo.length > 0,
    triggered,
    unconfirmed: applied?.evidence === "inferred",
  };
  const reasons = inOrder([
    ...(Object.keys(applies) as Reason[]).filter((reason) => applies[reason]),
    ...doubts,
    ...(resumed?.reasons ?? []),
    ...steps
      .flatMap((step) => step.reasons)
      .filter((reason) => reason !== "unfinished" && (applied || reason !== "new")),
  ]);
  const isUpdate =
    reasons.some((reason) => UPDATES.includes(reason)) ||
    unfinished.some((other) => isEdit(other, observed, replica));
  const action = !applied ? "initial" : isUpdate ? "update" : "resync";
  return { ...common, action, work: true, reasons, open: resumed, unfinished, steps, rewrite };
}

const UPDATES: Reason[] = ["new", "edited", "inputs-changed", "version-changed"];
