// Which objects someone on call should look at, and in what order.
import type { Assessment } from "./assess.ts";
import { STATES } from "./state.ts";

/** Work that has taken longer than this is more likely stuck than slow. */
const SLOW_MS = 5 * 60_000;

export function isBroken({ state, health }: Assessment): boolean {
  return state === "Failed" || health.health === "Degraded";
}

export function needsAttention(assessment: Assessment, now: number): boolean {
  const { state, since, progress, health, inference } = assessment;
  const isSlow = (start?: number): boolean => start !== undefined && now - start > SLOW_MS;
  if (isBroken(assessment) || state === "Pending" || state === "Deleting") return true;
  if (state === "Paused") return progress.state === "Failed" || assessment.changes.length > 0;
  if (state !== "Applied" && inference.code === "NeedsAction") return true;
  // A Job may rightly run for hours.
  if (state === "Applying") return isSlow(since) && health.health !== "Healthy";
  return health.health === "Progressing" && isSlow(health.since);
}

/** Lower is worse. What is broken comes before what only waits. */
export function severity(assessment: Assessment): number {
  return STATES.indexOf(assessment.state) + (isBroken(assessment) ? 0 : STATES.length);
}
