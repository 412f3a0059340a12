// Where an object stands, step by step: what rollouts, metrics and Events are counted from.
import type { HoldReason } from "../api/protocol.ts";
import { NEVER } from "../json/duration.ts";
import { named } from "../record/steps.ts";
import type { KindRules } from "../rules/rules.ts";
import { lastAttempt } from "./begun.ts";
import type { Decision } from "./decision.ts";
import { WHOLE_VIEW } from "./declaration.ts";
import type { ReleaseWork } from "./hold.ts";
import { opensAtOf } from "./plan.ts";
import type { Replica } from "./replica.ts";
import { type StepStatus, statusesOf } from "./step-status.ts";

/** The same as a Deployment has by default. */
const PROGRESS_DEADLINE_MS = 600_000;

export type StepStanding = {
  name: string;
  version?: string;
  /** `done` means done at this version. */
  state: StepStatus["state"] | "done";
  why?: HoldReason;
  /** Its work is a release's. That stays so, even once it is done, until the object's attempt succeeds. */
  release?: ReleaseWork["cause"];
  message?: string;
};

export type Standing = {
  /** Every declared step. An operator without steps has one, with the empty name. */
  steps: StepStanding[];
  /** The object holds a place in a rollout: a release's work is running, pending or failed here. */
  inFlight: boolean;
  /** When a window that holds a step next opens. */
  opensAt?: number;
  /** A step has waited past the progress deadline, as for pods that never become ready. Otherwise, when it will have. */
  isOverdue?: boolean;
  overdueAt?: number;
};

export function standingOf(decision: Decision, { rules, now }: Replica): Standing {
  const { record, observed } = decision;
  if (observed.deleting) return { steps: [], inFlight: false };
  if (!decision.declared) return { steps: [wholeViewStanding(decision)], inFlight: false };
  const statuses = statusesOf(decision);
  const turn = lastAttempt(record) && record.turn;
  const steps = decision.declared.steps.map(({ name, version }): StepStanding => {
    const { state = "done", hold, release, message } = named(statuses, name) ?? {};
    // With no record of the last release, any work may be this one's, so a rollout is not through until it is done.
    const unknown = record.foundInUse && state !== "done" && state !== "held" ? "version" : undefined;
    const cause = release ?? named(turn, name)?.cause ?? unknown;
    return { name, version, state, why: hold?.why, release: cause, message };
  });
  // Work that a window has stopped before it began leaves its place to others.
  const isAtWork = turn?.some(({ name }) => named(steps, name)?.state !== "held") === true;
  const deadline = deadlineOf(decision, rules);
  return {
    steps,
    inFlight: isAtWork && !observed.paused,
    opensAt: opensAtOf(decision),
    ...(deadline <= now ? { isOverdue: true } : { overdueAt: deadline }),
  };
}

/**
 * A wait may never end by itself, unlike an operation. It counts as progress when the step gives another reason, as
 * the attempt is updated for that and not for a repeat.
 */
function deadlineOf({ status: { current } }: Decision, rules: KindRules): number {
  const { progressDeadlineMs = PROGRESS_DEADLINE_MS } = rules;
  const step = current?.outcome === "pending" ? named(current.steps, current.step) : undefined;
  if (!current || !step || step.progress !== undefined || progressDeadlineMs === NEVER) return Infinity;
  return current.updatedAt + progressDeadlineMs;
}

function wholeViewStanding({ work, canWait, status: { current } }: Decision): StepStanding {
  if (current) return { name: WHOLE_VIEW, state: current.outcome, message: current.message };
  return { name: WHOLE_VIEW, state: work && !canWait ? "owed" : "done" };
}
