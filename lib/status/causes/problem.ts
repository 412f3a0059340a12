// What is wrong with one object, by its own status and Events.
import { field } from "../../diff/json.ts";
import type { KubeObject } from "../../diff/object.ts";
import { lastEdit } from "../changes/edits.ts";
import { healthOf } from "../health.ts";
import { pausedBy } from "../profiles/catalogue.ts";
import { infer } from "../profiles/inference.ts";
import { conditionsOf, listOf, timeOf } from "../profiles/signals.ts";
import { judgeBySource, type Source } from "../sources/judge.ts";
import { listed } from "../words.ts";
import { eventWords, lastSeen } from "./events.ts";
import { containerFault } from "./pod.ts";

export type Problem = {
  code: "Absent" | "Quota" | "Cycle" | "Holding" | "Failing" | "Paused" | "Deleting" | "Warning" | "Waiting";
  /** Not masked. */
  message: string;
  /** Nothing suggests that it will pass by itself. */
  stuck: boolean;
  /** What a person must do, where the operator's profile knows. */
  action?: string;
};

// Twice the default grace period of a Pod. A quicker deletion is just under way.
const SLOW_DELETION_MS = 60_000;
// A controller may send its Event just before it writes the condition, and both times are whole seconds.
const EVENT_LEAD_MS = 5000;

export type ProblemInput = { object: KubeObject; source?: Source; warnings: KubeObject[]; now: number };

export function problemOf({ object, source, warnings, now }: ProblemInput): Problem | undefined {
  if (object.metadata.deletionTimestamp) return deletion(object, now);
  const own = infer(object);
  const bySource = judgeBySource(object, own, source);
  const { verdict, why, code, action } = bySource ?? own;
  const unsettled = verdict === "working" || verdict === "failed";
  const paused = pausedBy(object);
  if (paused) return unsettled ? { code: "Paused", message: `paused by ${paused}`, stuck: true } : undefined;

  const { health, why: words } = healthOf(object);
  if (!unsettled && health !== "Degraded" && health !== "Progressing" && code !== "NeedsAction")
    return undefined;
  const fault = containerFault(object)?.message;
  const message =
    fault ?? (verdict === "failed" || bySource || (unsettled && health !== "Degraded") ? why : words);
  const hasFailed = verdict === "failed" || (health === "Degraded" && bySource?.bySource !== "NewRevision");
  if (fault || hasFailed || code === "NeedsAction") return { code: "Failing", message, stuck: true, action };
  const [warning] = bySource || code === "WaitsForDependency" ? [] : currentWarnings(object, warnings);
  if (warning) return { code: "Warning", message: eventWords(warning), stuck: true };
  return { code: "Waiting", message, stuck: false };
}

/** Those since the object last changed. A Pod that was scheduled at last still has its FailedScheduling. */
export function currentWarnings(object: KubeObject, warnings: KubeObject[]): KubeObject[] {
  const changedAt = Math.max(lastEdit(object).at ?? 0, ...conditionsOf(object).map(({ since = 0 }) => since));
  return warnings.filter((event) => lastSeen(event) >= changedAt - EVENT_LEAD_MS);
}

export function finalizersOf({ metadata }: KubeObject): string[] {
  return listOf(field(metadata, "finalizers")).map(String);
}

function deletion(object: KubeObject, now: number): Problem {
  const finalizers = finalizersOf(object);
  const held =
    finalizers.length > 0
      ? `, and waits for finalizer${finalizers.length > 1 ? "s" : ""} ${listed(finalizers)}`
      : "";
  const stuck = now - (timeOf(object.metadata.deletionTimestamp) ?? now) > SLOW_DELETION_MS;
  return { code: "Deleting", message: `it is being deleted${held}`, stuck };
}
