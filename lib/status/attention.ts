// Which objects someone on call should look at, and in what order.
import type { Assessment } from "./assess.ts";
import { STATES } from "./state.ts";
import { isOnlyHeld, needsAnswer } from "./steps.ts";

/** Work that has taken longer than this is more likely stuck than slow. */
const SLOW_MS = 5 * 60_000;
/** Twice the default grace period of a pod. A quicker deletion is just under way. */
const SLOW_DELETION_MS = 60_000;

export function isBroken({ state, health }: Assessment): boolean {
  return state === "Failed" || health.health === "Degraded";
}

/** It has not failed, but nothing suggests that it will get on by itself: it waits for a person, or is overdue. */
export function isStuck(assessment: Assessment, now: number): boolean {
  const { state, since, progress, health, inference, steps } = assessment;
  const isOver = (limit: number, start = now): boolean => now - start > limit;
  if (state === "Deleting") return isOver(SLOW_DELETION_MS, since);
  if (state === "Paused") return progress.state === "Failed" || assessment.holdsEdit === true;
  if (steps.some(needsAnswer)) return true;
  if (isOnlyHeld(steps) && state === "Pending") return false;
  if (state !== "Applied" && inference.code === "NeedsAction") return true;
  if (state === "Pending") return isOver(SLOW_MS, since);
  // A Job may rightly run for hours, and is Healthy meanwhile.
  if (state === "Applying") return isOver(SLOW_MS, since) && health.health !== "Healthy";
  return health.health === "Progressing" && isOver(SLOW_MS, health.since);
}

export function needsAttention(assessment: Assessment, now: number): boolean {
  const { state, steps } = assessment;
  const waits = state === "Deleting" || (state === "Pending" && !isOnlyHeld(steps));
  return isBroken(assessment) || isStuck(assessment, now) || waits;
}

/** Lower is worse. What is broken comes before what only waits. */
export function severity(assessment: Assessment): number {
  return STATES.indexOf(assessment.state) + (isBroken(assessment) ? 0 : STATES.length);
}
