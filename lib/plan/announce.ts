// When the change stream names an object.
import { needOf, type Situation } from "./decide.ts";
import type { Observed } from "../record/observe.ts";
import type { Plan, Reason } from "../api/protocol.ts";
import type { Replica } from "./replica.ts";

/** Announce at the next review even if the needed work is the same: if there is any, or in any case. */
export type Nudge = "if-needed" | "always";

/** What this replica has told its operator of one object. */
export type Told = {
  /** The work that the operator knows of, as `workOf` gives it. */
  need: string | null;
  nudge: Nudge | null;
  /** Null until the first announcement. */
  announced: number | null;
};

/** `need` is to be kept as what the operator knows; it is absent when there is no work. */
export type Notice = { announce: boolean; reasons: Reason[]; need?: string };

export function noticeOf(situation: Situation, told: Told, replica: Replica): Notice {
  const { work, canWait, reasons } = needOf(situation, replica);
  const need = work && !canWait ? workOf(situation.observed, reasons) : undefined;
  const isNews = need !== undefined && (need !== told.need || told.nudge !== null);
  return { announce: told.announced === null || told.nudge === "always" || isNews, reasons, need };
}

/**
 * What the operator knows once it has this plan. One without work voids the last announcement, which a
 * lagging mirror may have made: should that same work come to be needed after all, it is news again.
 * Such a plan must not itself cause a review, or the two would chase each other while the mirror lags.
 */
export function knownAfter(plan: Plan, observed: Observed): string {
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
