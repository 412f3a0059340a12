/** A release that fails everywhere reaches this many objects. */
const FIRST_PLACES = 3;

/** How many objects may have a rollout's work under way or failed, once this many are through. */
export function placesAfter(through: number, maxInFlight = Infinity): number {
  return Math.min(FIRST_PLACES + Math.floor(through / 10), maxInFlight);
}
