// Whether an object passes `wait`: its spec is applied, and it is not Degraded.
import { STAMP_SETTLE_MS } from "../../../lib/api/stamp.ts";
import type { Assessed } from "../../../lib/status/assess.ts";
import { appliedRevisionOf } from "../../../lib/status/sources/source.ts";
import { heldWords, withSteps } from "../../../lib/status/steps.ts";
import { revisionName } from "../../../lib/text/words.ts";
import { isSidecarDown } from "../../render/status.ts";
import { SETTLE_MS, type WaitResult } from "./outcome.ts";
import { podThatCannotStart } from "./pods.ts";

export type GateFlags = { failFast?: boolean; appliedOnly?: boolean };
type Awaited = Assessed & { descendants?(): Assessed[] };

// A status this old is not about to be withdrawn, even if the two clocks differ a little.
const SETTLED_AGE_MS = 30_000;

export function judgeApplied(item: Awaited, now: number, flags: GateFlags): WaitResult {
  const { assessment } = item;
  const { state, evidence, since, fromStamp } = assessment.progress;
  // A Job with a time to live of 0 is being deleted by the time that it is seen to have ended.
  const ended = assessment.inference.code === "Final" && evidence === "inferred";
  if (assessment.state === "Deleting" && !ended) {
    return { outcome: "deleted", why: `it is being deleted (${assessment.why})`, finalAfterMs: 0 };
  }
  const recorded = assessment.recordStatus?.state === "Applied" && state === "Applied";
  const firm = evidence === "reported" || recorded || ended || now - (since ?? now) > SETTLED_AGE_MS;
  const finalAfterMs = fromStamp ? STAMP_SETTLE_MS : firm ? 0 : SETTLE_MS;
  if (state === "Applied") return degraded(item, flags) ?? succeeded(item, finalAfterMs);
  if (state !== "Failed") return unfinished(item, now, flags);

  // An error that names no generation may be from before the last edit.
  const isCurrent = assessment.inference.code !== "Undated" || evidence === "reported";
  const stops =
    ended || assessment.steps.some((step) => step.state === "stalled") || (flags.failFast && isCurrent);
  return failing(withSteps(assessment.progress.why, assessment.steps), stops ? finalAfterMs : undefined);
}

function succeeded({ object, source, assessment, mask }: Awaited, finalAfterMs: number): WaitResult {
  const { progress, inference, steps, warning } = assessment;
  const { evidence, why, fromStamp } = progress;
  if (
    evidence === "inferred" &&
    (inference.code === "NotReconciled" || inference.code === "WaitsForConsumer")
  )
    return { outcome: "succeeded", why: `applied: ${why || "nothing reconciles it"}`, finalAfterMs: 0 };
  const commit = appliedRevisionOf(object, source);
  const revision = `${revisionName(object.metadata.generation, "its current content")}${commit ? ` at revision ${commit}` : ""}`;
  const whose = evidence === "reported" ? "reported by the operator" : "inferred from its status";
  const clauses = [
    `applied: ${revision}, ${whose}`,
    heldWords(steps),
    warning && `warning: ${mask.text(warning)}`,
  ];
  return {
    outcome: "succeeded",
    why: clauses.filter(Boolean).join("; "),
    progress: `its status says that ${revision} is applied; checking that it holds`,
    finalAfterMs,
    outlastsTimeout: fromStamp,
  };
}

/** A pause hides an object's health, and does not mend it. */
function degraded(
  { assessment, mask }: Awaited,
  { appliedOnly, failFast }: GateFlags,
): WaitResult | undefined {
  const { health, inference } = assessment;
  if (appliedOnly || (health.health !== "Degraded" && inference.health !== "Degraded")) return undefined;
  const symptom = health.health === "Degraded" ? `: ${mask.text(health.why)}` : "";
  // The status may be written a moment after the work is reported.
  return failing(`its spec is applied, but it is Degraded${symptom}`, failFast ? SETTLE_MS : undefined);
}

function unfinished(item: Awaited, now: number, { failFast }: GateFlags): WaitResult {
  const { missingRecord, assessment, mask } = item;
  const { progress, steps, pausedBy, inference, health } = assessment;
  if (pausedBy) {
    const why = `nothing is applied while ${pausedBy} is set`;
    return { outcome: "paused", why, progress: `paused by ${pausedBy}` };
  }
  // Until the operator has picked up the edit, a pod's fault is that of the last spec.
  const pod =
    failFast && progress.state !== "Pending" && podThatCannotStart(item, item.descendants?.() ?? []);
  if (pod) return failing(pod, SETTLE_MS);

  const why = withSteps(progress.why, steps);
  const symptom = health.health === "Degraded" ? mask.text(health.why) : "";
  const clauses = [why, !why.includes(symptom) && symptom];
  if (progress.state === "Unknown") {
    const doubt = clauses.filter(Boolean).join("; ");
    return { outcome: "cannot be known", why: missingRecord ? `${doubt}, and ${missingRecord.why}` : doubt };
  }
  const advice = isSidecarDown(item, now)
    ? "its sidecar is down"
    : progress.evidence === "inferred" && inference.action;
  return { outcome: "timed out", why: [...clauses, advice].filter(Boolean).join("; ") };
}

function failing(why: string, finalAfterMs: number | undefined): WaitResult {
  return { outcome: "failed", why, progress: `failing: ${why}`, finalAfterMs };
}
