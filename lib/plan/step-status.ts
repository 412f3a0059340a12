// What people are shown of an object's steps. The plugin needs no sidecar for it, and so knows nothing of periodic resyncs.
import type { Reason } from "../api/protocol.ts";
import { NEVER } from "../json/duration.ts";
import type { CompareOptions } from "../record/compare.ts";
import { type Observed, observedFor } from "../record/observe.ts";
import type { RecordState } from "../record/record.ts";
import { named } from "../record/steps.ts";
import type { KindRules } from "../rules/rules.ts";
import { lastAttempt } from "./begun.ts";
import { completionOf } from "./completions.ts";
import { decide } from "./decide.ts";
import type { Decision } from "./decision.ts";
import type { Hold, ReleaseWork } from "./hold.ts";
import type { Replica } from "./replica.ts";

export type StepStatus = {
  name: string;
  /** `pending` waits for an operation, or for what its message says. `running` is the first step that an attempt has not reported as done. */
  state: "owed" | "running" | "pending" | "failed" | "stalled" | "held";
  reasons: Reason[];
  changedInputs: string[];
  /** The operator's, for the step that is pending, failed or stalled. */
  message?: string;
  hold?: Hold;
  /** It is held, and known not to be done, so `approve --skip` leaves it to run. */
  unskippable?: boolean;
  /** The step's version, and whether its work is a release's. */
  version?: string;
  release?: ReleaseWork["cause"];
};

export type StatusOptions = CompareOptions & {
  /** The kind's rules, from the Lease. Without them a release's work counts as paced, and there is no default window. */
  rules?: Pick<KindRules, "rollout" | "window">;
  /** Without it, a window is as it was when the operator last worked on the object. */
  now?: number;
};

/** The steps that are not done, in the operator's order. None for an operator without steps, or during a deletion. */
export function stepStatuses(
  record: RecordState,
  object: Observed,
  options: StatusOptions = {},
): StepStatus[] {
  return record.declared && !object.deleting ? statusesOf(decideAsReader(record, object, options)) : [];
}

export function statusesOf({ steps = [], status: { current }, record, changes }: Decision): StepStatus[] {
  const running = steps.find(({ goesOn, hold }) => goesOn && !hold)?.step.name;
  const active = current?.outcome === "running" ? running : current?.step;
  return steps.map(({ step: { name, version }, entry, goesOn, hold, release, unskippable }) => {
    const cause = (release ?? named(record.turn, name))?.cause;
    const status = {
      name,
      reasons: (goesOn && named(current?.steps, name)?.reasons) || entry.reasons,
      changedInputs: entry.changedInputs ?? [],
      ...(version !== undefined && { version }),
      ...(cause && { release: cause }),
    };
    if (hold) return { ...status, state: "held", hold, ...(unskippable && { unskippable }) };
    if (!current || name !== active) return { ...status, state: "owed" };
    const state = current.terminal && !changes?.isTriggered ? "stalled" : current.outcome;
    return { ...status, state, message: current.message };
  });
}

/**
 * The steps that an edit to `next` would make owed, apart from those that are owed already. Some may then be held.
 * Give `next` the generation that it would have: with the same one, a difference counts as a new default.
 */
export function stepsToRun(
  record: RecordState,
  live: Observed,
  next: Observed,
  options: StatusOptions = {},
): string[] {
  const { snapshot, trigger } = observedFor(record, live);
  const settled: RecordState = {
    ...record,
    applied: { snapshot, inputs: {}, evidence: "reported", at: 0 },
    completed: record.declared?.steps.map((step) => completionOf(step, snapshot, 0)),
    attempts: [],
    deferred: undefined,
    trigger,
  };
  return stepStatuses(settled, next, options).map(({ name }) => name);
}

/** Decides as the replica that made the last attempt would, if it had heard of no run since that attempt's last report. */
function decideAsReader(record: RecordState, observed: Observed, options: StatusOptions): Decision {
  const { rollout, window } = options.rules ?? { rollout: "paced" };
  const last = lastAttempt(record);
  const replica: Replica = {
    ...options,
    operator: record.operator,
    id: last?.replica ?? "",
    now: options.now ?? last?.updatedAt ?? record.applied?.at ?? 0,
    rules: {
      resource: "",
      view: observed.snapshot.rules,
      groups: {},
      resyncAfterMs: NEVER,
      rollout,
      window,
    } as KindRules,
    graceMs: Infinity,
    servingSince: Infinity,
  };
  const run =
    last && last.outcome !== "running" ? { attempt: last.id, number: 0, outcome: last.outcome } : undefined;
  return decide({ record, observed, localState: { run }, origin: "adopted" }, replica);
}
