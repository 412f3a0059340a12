// When the change stream names an object.

import type { Plan, Reason } from "../api/protocol.ts";
import type { Observed } from "../record/observe.ts";
import { decide } from "./decide.ts";
import type { DecisionInput } from "./decision.ts";
import type { Replica } from "./replica.ts";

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

export function decideAnnouncement(
  decisionInput: DecisionInput,
  last: LastAnnouncement,
  replica: Replica,
): AnnounceDecision {
  const { action, work, canWait, rewrite, reasons, observed } = decide(decisionInput, replica);
  // An object that was paused from the start has no record to say that its operator has steps.
  const isPaused = action === "paused" || (observed.paused === true && last.need === PAUSED);
  const needsCall = (work && !canWait) || (action === "none" && rewrite);
  const need = isPaused ? PAUSED : needsCall ? workOf(observed, reasons) : undefined;
  const isNews =
    isPaused !== (last.need === PAUSED) ||
    (!isPaused && need !== undefined && (need !== last.need || last.reannounce !== null));
  return { announce: last.announced === null || last.reannounce === "always" || isNews, reasons, need };
}

/**
 * What the operator knows once it has this plan. One without work voids the last announcement, which a
 * lagging cache may have made: should that same work come to be needed after all, it is news again.
 * Such a plan must not itself cause an evaluation, or the two would chase each other while the cache lags.
 */
export function knownAfter(plan: Plan, observed: Observed): string {
  if (plan.action === "paused") return PAUSED;
  return plan.attempt ? workOf(observed, plan.reasons) : "";
}

/**
 * Text that changes when the work that an object needs does. It stays the same through `begin`, failures
 * and `pending`, none of which may wake the operator again.
 */
function workOf({ subject, snapshot, trigger, deleting }: Observed, reasons: Reason[]): string {
  const generation = snapshot.redacted.length > 0 ? snapshot.generation : undefined;
  return JSON.stringify([
    subject.uid,
    snapshot.apiVersion,
    snapshot.hash,
    generation,
    trigger,
    deleting,
    reasons.includes("due"),
  ]);
}
