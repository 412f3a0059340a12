// What the plugin shows of an object's steps. It needs no sidecar, so it knows nothing of periodic resyncs.
import type { Reason } from "../api/protocol.ts";
import type { CompareOptions } from "../record/compare.ts";
import { type Observed, observedFor } from "../record/observe.ts";
import type { RecordState } from "../record/record.ts";
import { recordStatusOf } from "../record/record-status.ts";
import { named } from "../record/steps.ts";
import type { KindRules } from "../rules/rules.ts";
import { unplannedAttempts } from "./attempts.ts";
import type { Hold, ReleaseWork } from "./hold.ts";
import { owedSteps, withAttemptSteps } from "./owed.ts";
import { changedSteps, StepChanges } from "./step-changes.ts";

export type StepStatus = {
  name: string;
  /** `pending` waits for an operation. `running` is the first step that an attempt has not reported as done. */
  state: "owed" | "running" | "pending" | "failed" | "stalled" | "held";
  reasons: Reason[];
  changedInputs: string[];
  /** The operator's, for the step that is pending, failed or stalled. */
  message?: string;
  hold?: Hold;
  /** The step's version, and whether its work is a release's. */
  version?: string;
  release?: ReleaseWork["cause"];
};

export type StatusOptions = CompareOptions & {
  /** The kind's rules, from the Lease. Without them a release's work counts as paced, and there is no default window. */
  rules?: Pick<KindRules, "rollout" | "window">;
  now?: number;
};

/** The steps that are not done, in the operator's order. None for an operator without steps, or during a deletion. */
export function stepStatuses(
  stored: RecordState,
  object: Observed,
  options: StatusOptions = {},
): StepStatus[] {
  const { declared } = stored;
  if (!declared || object.deleting) return [];
  const observed = observedFor(stored, object);
  const record = withAttemptSteps(stored, declared, options);
  const changes = new StepChanges(record, declared, observed, options);
  const { current } = recordStatusOf(record, observed, options);
  const owed = owedSteps({
    record,
    declared,
    changes,
    takenOver: unplannedAttempts(record),
    extra: () => [],
  });
  const active = current?.outcome === "running" ? owed.find(({ isNew }) => !isNew)?.name : current?.step;
  return owed.map(({ name, reasons, changedInputs = [], isNew }) => {
    const status = {
      name,
      reasons: (!isNew && named(current?.steps, name)?.reasons) || reasons,
      changedInputs,
    };
    if (!current || name !== active) return { ...status, state: "owed" };
    const state = current.terminal && !changes.isTriggered ? "stalled" : current.outcome;
    return { ...status, state, message: current.message };
  });
}

/**
 * The steps that would run if the object became `next`, apart from those that are owed already.
 * Give `next` the generation that it would have: with the same one, a difference counts as a new default.
 */
export function stepsToRun(
  record: RecordState,
  live: Observed,
  next: Observed,
  options: CompareOptions = {},
): string[] {
  const { declared } = record;
  if (!declared) return [];
  const [from, to] = [observedFor(record, live), observedFor(record, next)];
  const applied = { snapshot: from.snapshot, inputs: {}, evidence: "reported" as const, at: 0 };
  const settled = { ...record, applied, attempts: [], completed: undefined, trigger: from.trigger };
  return changedSteps(settled, declared, to, options);
}
