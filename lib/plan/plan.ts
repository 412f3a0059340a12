// A decision, as the operator is told it.
import type { Plan, PlannedStep, Unfinished } from "../api/protocol.ts";
import type { Attempt } from "../record/record.ts";
import { named, remainingSteps } from "../record/steps.ts";
import type { Decision } from "./decision.ts";
import { neededGroups } from "./groups.ts";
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
  const { action, reasons, comparison, record, observed, open } = decision;
  const groups = neededGroups(decision, localState, replica);
  const waitsForUser = action === "delete" || action === "stalled" || action === "paused";
  return {
    action,
    hash: observed.snapshot.hash,
    reasons,
    recheckAfterSeconds: waitsForUser ? 0 : secondsUntil(nextWorkAt(record, localState, replica), replica),
    previous: record.applied?.snapshot.view ?? null,
    previousApiVersion: record.applied?.snapshot.apiVersion,
    changes: action === "none" ? [] : (comparison?.changes ?? []),
    groups,
    skippedGroups: Object.keys(replica.rules.groups).filter((name) => !groups.includes(name)),
    unfinished: unfinishedOf(decision),
    ...(decision.steps && { steps: plannedSteps(decision) }),
    ...(action === "stalled" && { failure: { step: open?.step, message: open?.message } }),
  };
}

function plannedSteps({ steps = [], record, changes }: Decision): PlannedStep[] {
  return steps.map(({ name, reasons, changedInputs = [], progress }) => {
    const step = named(record.declared?.steps, name);
    return { name, reasons, changes: (step && changes?.changes(step)) ?? [], changedInputs, progress };
  });
}

/** Entries that would say the same, as those of each pod that has failed at one view, are given once. */
function unfinishedOf({ unfinished, steps: planned }: Decision): Unfinished[] {
  const entryOf = (attempt: Attempt): [string, Unfinished] => {
    const { snapshot, outcome, progress } = attempt;
    const steps = remainingSteps(attempt).flatMap(({ name, progress: operation }) =>
      operation === undefined || operation === named(planned, name)?.progress
        ? []
        : [{ name, progress: operation }],
    );
    const entry = { apiVersion: snapshot.apiVersion, outcome, progress, ...(steps.length > 0 && { steps }) };
    return [JSON.stringify([snapshot.hash, entry]), { view: snapshot.view, ...entry }];
  };
  return [...new Map(unfinished.map(entryOf)).values()];
}
