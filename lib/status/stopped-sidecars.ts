// A sidecar that is removed or renamed leaves its Lease behind, and with it a claim to its kinds.

import { isAlive } from "../api/lease.ts";
import type { Tracker } from "./facts.ts";
import { workloadOf } from "./pod-origin.ts";

/** The longest that an old and a new pod are taken to run side by side in a rolling update. */
const ROLLOUT_MS = 10 * 60_000;

/**
 * Of the sidecars that track one object, those whose answer counts. A stopped one is left out if a live one has
 * taken its place, or if it only ever repeated the object's status. Any other may be an operator that is down.
 */
export function withoutRetired(trackers: Tracker[], now: number): Tracker[] {
  if (trackers.length < 2) return trackers;
  const live = trackers.filter(({ operator }) => isAlive(operator, now));
  const isRetired = (old: Tracker): boolean =>
    !live.includes(old) && live.some((next) => old.operator.lastCallAt === undefined || replaces(next, old));
  return trackers.filter((tracker) => !isRetired(tracker));
}

function replaces(next: Tracker, { operator: old }: Tracker): boolean {
  const sameWorkload =
    next.operator.namespace === old.namespace && workloadOf(next.operator.pod) === workloadOf(old.pod);
  return next.kind.since >= old.renewedAt - (sameWorkload ? ROLLOUT_MS : 0);
}
