// When an object has come through its turn.
import type { Assessed } from "../../../lib/status/assess.ts";
import { OwnerTree } from "../../../lib/status/owner-tree.ts";
import { age } from "../../../lib/text/words.ts";
import { readDescendants } from "../../cluster/read-descendants.ts";
import type { ClusterReader } from "../../cluster/reader.ts";
import { serverNow } from "../../kubectl/clock.ts";
import type { Views } from "../objects.ts";
import { switchesToClear } from "../pause/resume.ts";
import { hasAnswered } from "../status-hash.ts";
import { judgeApplied } from "../wait/applied.ts";
import { SETTLE_MS, type WaitResult } from "../wait/outcome.ts";
import type { Silence } from "./silence.ts";

/** Those that have failed or are Degraded, as by a pod of theirs, even under a pause. */
export async function failingAmong(reader: ClusterReader, objects: Views[]): Promise<Set<Views>> {
  const owners = objects.map(([{ object }]) => object);
  const tree = new OwnerTree<Assessed>();
  for (const item of await readDescendants(reader, owners, {})) tree.add(item);
  const isFailing = (view: Assessed): boolean => {
    const { progress, health, inference } = tree.folded(view, serverNow()).assessment;
    return progress.state === "Failed" || health.health === "Degraded" || inference.health === "Degraded";
  };
  return new Set(objects.filter((views) => views.some(isFailing)));
}

/** `before` is the object's `statusHash` at the write. Until the operator answers, only the timeout ends the turn. */
export function judgeTurn(item: Assessed, before: string, silence: Silence): WaitResult {
  const result = judgeHealthy(item);
  const isByStatus = result.outcome === "succeeded" || result.outcome === "failed";
  if (!isByStatus || hasAnswered(item, before)) return result;
  const finalAfterMs = "doneAfterMs" in silence ? silence.doneAfterMs : undefined;
  if (result.outcome === "failed") return { ...result, finalAfterMs };
  if ("doubt" in silence)
    return { outcome: "cannot be known", why: `its status has not changed, ${silence.doubt}` };
  const why = `assumed done: its status is healthy, and has not changed for ${age(silence.doneAfterMs)}`;
  const progress = "its status has not changed";
  return { outcome: "succeeded", why, progress, finalAfterMs, outlastsTimeout: true };
}

/** By its status as it is, whenever that was written. */
export function judgeHealthy(item: Assessed): WaitResult {
  const applied = judgeApplied(item, serverNow(), { failFast: true });
  const { health, pausedBy } = item.assessment;
  const said = item.mask.text(health.why);
  if (applied.outcome === "deleted") return applied;
  if (pausedBy && switchesToClear(item).length > 0) {
    return { outcome: "paused", why: `it is paused by ${pausedBy}`, finalAfterMs: 0 };
  }
  // Its status may say so only because the operator has not looked at it yet.
  if (pausedBy) return { outcome: "timed out", why: `it is still paused by ${pausedBy}` };
  if (applied.outcome === "failed") return { ...applied, finalAfterMs: SETTLE_MS };
  // Some operators never say which generation their status is about.
  const isUndated = applied.outcome === "cannot be known" && health.health === "Healthy";
  if (applied.outcome !== "succeeded" && !isUndated) return applied;
  if (health.health === "Progressing") return { outcome: "timed out", why: `under way: ${said}` };
  if (isUndated) return { outcome: "succeeded", why: `looks well: ${said}`, finalAfterMs: SETTLE_MS };
  // A condition's time may be old, though the status around it was written just now.
  return item.assessment.evidence === "reported" ? applied : { ...applied, finalAfterMs: SETTLE_MS };
}
