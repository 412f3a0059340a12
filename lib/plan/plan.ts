// A decision, as the operator is told it.
import type { HeldStep, Plan, PlannedStep } from "../api/protocol.ts";
import type { Decision } from "./decision.ts";
import { earlierViewsOf } from "./earlier-views.ts";
import { holdWords } from "./hold.ts";
import type { SortedStep } from "./holds.ts";
import type { LocalState, Replica } from "./replica.ts";
import { nextWorkAt, secondsUntil } from "./schedule.ts";

export const STALE_PLAN: Plan = {
  action: "stale",
  reasons: [],
  recheckAfterSeconds: 1,
  previous: null,
  changes: [],
  groups: [],
  unfinished: [],
};

/** The plan without its attempt. */
export function planOf(decision: Decision, localState: LocalState, replica: Replica): Plan {
  const { action, reasons, status, record, observed, open, declared } = decision;
  const allGroups = Object.keys(replica.rules.groups);
  const groups = decision.work ? (decision.groups ?? allGroups) : [];
  const held = heldSteps(decision);
  const earlier = earlierViewsOf(decision, replica);
  return {
    action,
    hash: observed.snapshot.hash,
    reasons,
    recheckAfterSeconds: secondsUntil(recheckAt(decision, localState, replica), replica),
    ...earlier,
    changes: action === "none" || isPausedByUser(decision) ? [] : (status.comparison?.changes ?? []),
    groups,
    skippedGroups: allGroups.filter((name) => !groups.includes(name)),
    ...(declared && { steps: unheldSteps(decision).map((step) => plannedStep(step, decision)) }),
    ...(held.length > 0 && { held, ...(record.editHeld && { editHeld: true }) }),
    ...(action === "stalled" && { failure: { step: open?.step, message: open?.message } }),
  };
}

/** As against `paused` for a hold. */
export function isPausedByUser({ action, observed }: Decision): boolean {
  return action === "paused" && observed.paused === true;
}

export function unheldSteps({ action, steps = [] }: Decision): SortedStep[] {
  return action === "paused" ? [] : steps.filter(({ hold }) => !hold);
}

export function heldSteps(decision: Decision): HeldStep[] {
  if (isPausedByUser(decision)) return [];
  return (decision.steps ?? []).flatMap(({ step: { name }, hold }) =>
    hold ? { name, why: hold.why, message: holdWords(hold) } : [],
  );
}

/** When a window that holds a step next opens. */
export function opensAtOf({ steps }: Decision): number | undefined {
  return steps?.find(({ hold }) => hold?.opensAt !== undefined)?.hold?.opensAt;
}

/** A caller that reads no change stream learns of its turn only by asking again. */
const ASK_FOR_TURN_MS = 60_000;

function recheckAt(decision: Decision, localState: LocalState, replica: Replica): number {
  const { action, record, steps } = decision;
  if (action === "delete" || action === "stalled" || isPausedByUser(decision)) return Infinity;
  const turnAt = steps?.some(({ hold }) => hold?.why === "rollout")
    ? replica.now + ASK_FOR_TURN_MS
    : Infinity;
  return Math.min(nextWorkAt(record, localState, replica), opensAtOf(decision) ?? Infinity, turnAt);
}

function plannedStep({ step, entry }: SortedStep, { changes }: Decision): PlannedStep {
  const { name, reasons, changedInputs = [], progress, check } = entry;
  return {
    name,
    reasons,
    changes: changes?.changes(step) ?? [],
    changedInputs,
    progress,
    ...(check && { check }),
  };
}
