// When an object has come through its turn. Resuming or triggering often raises no generation, so a status that says
// "applied" may be from before, and only time can show that it holds.

import { equalJson } from "../../../lib/json/json.ts";
import type { KubeObject } from "../../../lib/json/object.ts";
import type { Assessed } from "../../../lib/status/assess.ts";
import { serverNow } from "../../kubectl/clock.ts";
import { switchesToClear } from "../pause/resume.ts";
import { judgeApplied } from "../wait/applied.ts";
import { SETTLE_MS, type WaitResult } from "../wait/outcome.ts";

/** Long enough for an operator to take an object from its queue, and to begin what shows in the status. */
export const QUIET_MS = 10_000;

/** Whether it had failed or was Degraded, even under a pause. */
export function isFailing(views: Assessed[]): boolean {
  return views.some(
    ({ assessment: { progress, health, inference } }) =>
      progress.state === "Failed" || health.health === "Degraded" || inference.health === "Degraded",
  );
}

/** `before` is the object before the write. It is absent if the operator has had time to answer, and runs. */
export function judgeHealthy(item: Assessed, before?: KubeObject, mayBeStopped = false): WaitResult {
  const applied = judgeApplied(item, serverNow(), { failFast: true });
  const { health, evidence, pausedBy } = item.assessment;
  const said = item.mask.text(health.why);
  if (applied.outcome === "deleted") return applied;
  if (pausedBy && switchesToClear(item).length > 0) {
    return { outcome: "paused", why: `it is paused by ${pausedBy}`, finalAfterMs: 0 };
  }
  // Its status may say so only because the operator has not looked at it yet.
  if (pausedBy) return { outcome: "timed out", why: `it is still paused by ${pausedBy}` };
  const isStale =
    before !== undefined && evidence !== "reported" && equalJson(before.status, item.object.status);
  const finalAfterMs = isStale ? QUIET_MS : SETTLE_MS;
  if (applied.outcome === "failed") return { ...applied, finalAfterMs };
  // Some operators never say which generation their status is about.
  const isUndated = applied.outcome === "cannot be known" && health.health === "Healthy";
  if (applied.outcome !== "succeeded" && !isUndated) return applied;
  if (health.health === "Progressing") return { outcome: "timed out", why: `under way: ${said}` };
  if (isStale && mayBeStopped) {
    const why =
      "its status has not changed, and its operator is not seen to run; start it, or give --force if it does run";
    return { outcome: "cannot be known", why, finalAfterMs };
  }
  if (isStale) {
    const why = `looks well: its status has not changed for ${QUIET_MS / 1000}s`;
    return { outcome: "succeeded", why, finalAfterMs, outlastsTimeout: true };
  }
  return isUndated ? { outcome: "succeeded", why: `looks well: ${said}`, finalAfterMs } : applied;
}
