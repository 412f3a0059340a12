// When the change stream names an object.

import type { HeldStep, Plan, Reason } from "../api/protocol.ts";
import type { Observed } from "../record/observe.ts";
import type { Decision } from "./decision.ts";
import { heldSteps, isPausedByUser } from "./plan.ts";

/** Announce at the next evaluation even if the needed work is the same: if there is any, or in any case. */
export type Reannounce = "if-needed" | "always";

/** What this replica has told its operator of one object. */
type LastAnnouncement = {
  /** The work that the operator knows of, as `workOf` gives it. */
  need: string | null;
  reannounce: Reannounce | null;
  /** Null until the first announcement. */
  announced: number | null;
};

/** `need` is to be kept as what the operator knows; it is absent when there is no work. */
type AnnounceDecision = { announce: boolean; reasons: Reason[]; need?: string };

const PAUSED = "paused";

export function announcementOf(decision: Decision, last: LastAnnouncement): AnnounceDecision {
  const { action, work, canWait, rewrite, reasons, observed } = decision;
  // An object that was paused from the start has no record to say that its operator has steps.
  const isPaused = isPausedByUser(decision) || (observed.paused === true && last.need === PAUSED);
  // The operator is told of a held edit too, as it has to show that the object is not ready.
  const needsCall = (work && !canWait) || action === "paused" || (action === "none" && rewrite);
  const need = isPaused ? PAUSED : needsCall ? workOf(observed, reasons, heldSteps(decision)) : undefined;
  const isNews =
    isPaused !== (last.need === PAUSED) ||
    (!isPaused && need !== undefined && (need !== last.need || last.reannounce !== null));
  return { announce: last.announced === null || last.reannounce === "always" || isNews, reasons, need };
}

/**
 * What the operator knows once it has this plan. A lagging cache may have announced work that the plan does not have.
 * The plan then voids that announcement, so that the same work is announced again if it comes to be needed after all.
 * A plan without work must not cause an evaluation, or plans and announcements would alternate while the cache lags.
 */
export function knownAfter(plan: Plan, observed: Observed): string {
  if (plan.action === "paused" && !plan.held) return PAUSED;
  return plan.attempt || plan.action === "paused" ? workOf(observed, plan.reasons, plan.held) : "";
}

/**
 * Text that changes when the work that an object needs does. It stays the same through `begin`, failures
 * and `pending`, none of which may wake the operator again.
 */
function workOf(
  { subject, snapshot, trigger, deleting, approval }: Observed,
  reasons: Reason[],
  held: HeldStep[] = [],
): string {
  const generation = snapshot.redacted.length > 0 ? snapshot.generation : undefined;
  return JSON.stringify([
    subject.uid,
    snapshot.apiVersion,
    snapshot.hash,
    generation,
    trigger,
    deleting,
    reasons.includes("due"),
    approval?.id,
    ...held.map(({ name, why }) => `${name} ${why}`),
  ]);
}
