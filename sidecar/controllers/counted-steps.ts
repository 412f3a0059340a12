// From where an object stands to how the metrics and the rollout count it.
import type { Standing, StepStanding } from "../../lib/plan/standing.ts";
import type { CountedStep, RolloutCount } from "../store/step-counts.ts";

type Circumstances = {
  paused: boolean;
  /** Differs after each change of the CRD. */
  schema: string;
  /** How the object was last counted. */
  earlier(): CountedStep[];
};

const STATES: Record<StepStanding["state"], CountedStep["state"]> = {
  done: "done",
  owed: "owed",
  held: "held",
  running: "running",
  pending: "running",
  failed: "failed",
  stalled: "failed",
};

export function countedSteps(standing: Standing, { paused, schema, earlier }: Circumstances): CountedStep[] {
  const hasFailed = standing.isOverdue || standing.steps.some(({ state }) => STATES[state] === "failed");
  const countOf = ({ state, why, release }: StepStanding): RolloutCount | undefined => {
    // An object is through only once the steps after this one, such as a wait for its pods, have succeeded too.
    if (!release) return state === "done" ? "done" : undefined;
    if (paused) return "paused";
    if (state === "held") return why === "rollout" ? "waiting" : "held";
    return hasFailed ? "failed" : "running";
  };
  const steps = standing.steps.map(
    (step): CountedStep => ({
      step: step.name,
      version: step.version,
      cause: step.release ?? "version",
      state: STATES[step.state],
      why: step.state === "held" ? step.why : undefined,
      stalled: step.state === "stalled" || undefined,
      count: countOf(step),
    }),
  );
  // A record does not show that a default was once new. So those count as through that this replica saw it reach,
  // and not those that had set the field all along.
  const reached = earlier().filter(
    ({ step, cause, count, schema: then }) =>
      cause === "default" &&
      (count === "done"
        ? then === schema
        : count === "running" || count === "failed" || count === "waiting") &&
      !steps.some((now) => now.step === step && now.cause === "default"),
  );
  return [
    ...steps,
    ...reached.map(
      ({ step, version, cause }): CountedStep => ({ step, version, cause, count: "done", schema }),
    ),
  ];
}
