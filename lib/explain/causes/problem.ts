// What is wrong with one object, by its own status and Events.

import type { KubeObject } from "../../json/object.ts";
import type { Assessed } from "../../status/assess.ts";
import { lastEdit } from "../../status/edits.ts";
import { type HealthReading, healthOf } from "../../status/health.ts";
import { pausedBy } from "../../status/profiles/catalogue.ts";
import { infer } from "../../status/profiles/inference.ts";
import { conditionsOf, finalizersOf, type Judgement, timeOf } from "../../status/signals.ts";
import { judgeBySource, type Source, type SourceCode } from "../../status/sources/judge.ts";
import { listed } from "../../text/words.ts";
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

/** What is known of an object before its Events are read. */
export type Judged = {
  object: KubeObject;
  judgement: Judgement & { bySource?: SourceCode };
  health: Pick<HealthReading, "health" | "why">;
  pausedBy?: string;
};

/** For a linked object, by its status alone. */
export function judgeLinked(object: KubeObject, source?: Source): Judged {
  const own = infer(object);
  return {
    object,
    judgement: judgeBySource(object, own, source) ?? own,
    health: healthOf(object),
    pausedBy: pausedBy(object),
  };
}

const VERDICTS = {
  Applied: "applied",
  Failed: "failed",
  Pending: "working",
  Applying: "working",
  Unknown: "unknown",
} as const;

/** For the object that is explained, whose state may rest on a sidecar's record or rules. */
export function judgeAssessed({ object, assessment, mask }: Assessed): Judged {
  const { progress, inference, health, bySource, pausedBy } = assessment;
  const judgement = {
    verdict: VERDICTS[progress.state],
    why: progress.why,
    code: inference.code,
    action: inference.action,
    bySource,
  };
  return { object, judgement, health: { health: health.health, why: mask.text(health.why) }, pausedBy };
}

export function problemOf(judged: Judged, warnings: KubeObject[], now: number): Problem | undefined {
  const { object, judgement, pausedBy: paused } = judged;
  if (object.metadata.deletionTimestamp) return deletion(object, now);
  const { verdict, why, code, action, bySource } = judgement;
  const unsettled = verdict === "working" || verdict === "failed";
  if (paused) return unsettled ? { code: "Paused", message: `paused by ${paused}`, stuck: true } : undefined;

  const { health, why: words } = judged.health;
  if (!unsettled && health !== "Degraded" && health !== "Progressing" && code !== "NeedsAction")
    return undefined;
  const fault = containerFault(object)?.message;
  const message =
    fault ?? (verdict === "failed" || bySource || (unsettled && health !== "Degraded") ? why : words);
  // A new revision may be the repair of what is Degraded.
  const hasFailed =
    verdict === "failed" || (health === "Degraded" && bySource !== "NewRevision" && bySource !== "Fetching");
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

function deletion(object: KubeObject, now: number): Problem {
  const finalizers = finalizersOf(object);
  const held =
    finalizers.length > 0
      ? `, and waits for finalizer${finalizers.length > 1 ? "s" : ""} ${listed(finalizers)}`
      : "";
  const stuck = now - (timeOf(object.metadata.deletionTimestamp) ?? now) > SLOW_DELETION_MS;
  return { code: "Deleting", message: `it is being deleted${held}`, stuck };
}
