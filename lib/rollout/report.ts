// What the Lease's report says of a kind's rollouts, and how to read it.
import * as v from "valibot";

/** The work that a release causes for one step. Each object is in one of the counts. */
const rolloutSchema = v.object({
  /** Empty for an operator without steps. */
  step: v.string(),
  version: v.optional(v.string()),
  /** `version` for a new step or a new version of one, and `default` for a new default in the CRD. */
  cause: v.string(),
  done: v.number(),
  /** Also those that wait for an operation, or for their pods. */
  running: v.number(),
  /** Also those that have waited past the progress deadline. */
  failed: v.number(),
  /** For their turn. */
  waiting: v.number(),
  /** For an approval, a window, or the answer to a doubt. */
  held: v.number(),
  paused: v.number(),
});
export type Rollout = v.InferOutput<typeof rolloutSchema>;

export const rolloutReportSchema = v.object({
  /** The sidecar has listed every object and record, and its watches work. Otherwise the counts may be old. */
  current: v.boolean(),
  /** The objects that the operator has not asked about since it started. A release's work shows only when it does. */
  unplanned: v.number(),
  /** The objects that take a place, and how many may. */
  inFlight: v.number(),
  maxInFlight: v.number(),
  /** Only those that are not through. */
  rollouts: v.array(rolloutSchema),
});
export type RolloutReport = v.InferOutput<typeof rolloutReportSchema>;

/**
 * - `through`: no release's work is left.
 * - `progressing`: some is running, or about to.
 * - `stopped`: nothing more will start until a failure heals or is paused, or the version changes.
 * - `held`: all that is left waits for an approval, a window or a resume.
 */
export type RolloutState = "through" | "progressing" | "stopped" | "held";

export function rolloutStateOf({ rollouts, unplanned, inFlight, maxInFlight }: RolloutReport): RolloutState {
  const some = (count: keyof Rollout): boolean => rollouts.some((rollout) => rollout[count] !== 0);
  const hasRoom = inFlight < maxInFlight;
  if (some("running") || (hasRoom && (some("waiting") || unplanned > 0))) return "progressing";
  if (some("failed") || some("waiting")) return "stopped";
  if (unplanned > 0) return "progressing";
  return rollouts.length > 0 ? "held" : "through";
}

export function totalOf({ done, running, failed, waiting, held, paused }: Rollout): number {
  return done + running + failed + waiting + held + paused;
}

/** Such as `restart, version 3: 212 of 500 done, 3 running, 2 failed`. */
export function describeRollout(rollout: Rollout): string {
  const { step, version, cause, done } = rollout;
  const change = cause === "default" ? "a new default" : version && `version ${version}`;
  const others = (["running", "failed", "held", "paused"] as const)
    .filter((count) => rollout[count] > 0)
    .map((count) => `, ${rollout[count]} ${count}`);
  return `${[step, change].filter(Boolean).join(", ")}: ${done} of ${totalOf(rollout)} done${others.join("")}`;
}
