// What is wrong with one object, by its own status and Events.

import type { KubeObject } from "../../json/object.ts";
import type { Assessed } from "../../status/assess.ts";
import { isBroken, isStuck } from "../../status/attention.ts";
import { lastEdit } from "../../status/edits.ts";
import { conditionsOf, finalizersOf, text } from "../../status/signals.ts";
import { listed } from "../../text/words.ts";
import { eventCount, eventWords, lastSeen } from "./events.ts";

export type Problem = {
  code:
    | "Absent"
    | "Quota"
    | "Cycle"
    | "Holding"
    /** Its own status says that it has failed. */
    | "Failing"
    /** It does not work, as its Events or other objects show. Its status may say less, or nothing. */
    | "Broken"
    /** It has not failed, but keeps something from going on, as a budget that allows no eviction does. */
    | "Blocking"
    /** It has not failed, and waits for a person, as a Rollout does at a gate. */
    | "NeedsAction"
    | "Paused"
    | "Deleting"
    | "Warning"
    | "Waiting";
  /** Not masked, and nor are `action` and `correct`. */
  message: string;
  /** Nothing suggests that it will pass by itself. */
  stuck: boolean;
  /** It rests on a warning that has not repeated yet. That explains a wait, but raises no alarm. */
  once?: boolean;
  /** The objects suggest it, and cannot prove it. */
  likely?: boolean;
  /** What a person must do. */
  action?: string;
  /** An edit, such as "correct the image of container app". The advice adds in which object it must be made. */
  correct?: string;
  /** The log that may say more. */
  log?: { container: string; previous: boolean };
  /** Names a cause that is no object, such as a scheduler. All problems that give one name are one incident. */
  sharedBy?: string;
};

// A controller may send its Event just before it writes the condition, and both times are whole seconds.
const EVENT_LEAD_MS = 5000;
/** A conflict or a race with a new ServiceAccount passes in a try or two. */
export const REPEATED_WARNINGS = 3;

/** Whether it says more than the object's own status does. */
export function isFound({ code }: Problem): boolean {
  return code === "Broken" || code === "Blocking";
}

export function problemOf(item: Assessed, warnings: KubeObject[], now: number): Problem | undefined {
  const { object, assessment, mask } = item;
  if (object.metadata.deletionTimestamp) return deletion(item, now);
  const { progress, inference, bySource, pausedBy } = assessment;
  const { code, action } = inference;
  const isFailed = progress.state === "Failed";
  const unsettled = isFailed || progress.state === "Pending" || progress.state === "Applying";
  if (pausedBy)
    return unsettled ? { code: "Paused", message: `paused by ${pausedBy}`, stuck: true } : undefined;

  const { health, why } = assessment.health;
  if (!unsettled && health !== "Degraded" && health !== "Progressing" && code !== "NeedsAction")
    return undefined;
  const message =
    isFailed || bySource || (unsettled && health !== "Degraded") ? progress.why : mask.text(why);
  // A new revision may be the repair of what is Degraded.
  const hasFailed =
    isFailed || (health === "Degraded" && bySource !== "NewRevision" && bySource !== "Fetching");
  if (hasFailed || code === "NeedsAction")
    return { code: hasFailed ? "Failing" : "NeedsAction", message, stuck: true, action };
  const [warning] = bySource || code === "WaitsForDependency" ? [] : currentWarnings(object, warnings);
  if (!warning) return { code: "Waiting", message, stuck: false };
  const once = eventCount(warning) < REPEATED_WARNINGS;
  // Only a ReplicaSet puts into its status that its pods are refused.
  const isRefused = !once && text(warning, "reason") === "FailedCreate";
  return { code: isRefused ? "Broken" : "Warning", message: eventWords(warning), stuck: true, once };
}

/** Those since the object last changed. A Pod that was scheduled at last still has its FailedScheduling. */
export function currentWarnings(object: KubeObject, warnings: KubeObject[]): KubeObject[] {
  const changedAt = Math.max(lastEdit(object).at ?? 0, ...conditionsOf(object).map(({ since = 0 }) => since));
  return warnings.filter((event) => lastSeen(event) >= changedAt - EVENT_LEAD_MS);
}

/** Without those about an earlier spec and, for an object that is well, those from before it came to be so. */
export function unresolvedWarnings({ object, assessment }: Assessed, warnings: KubeObject[]): KubeObject[] {
  const isWell = assessment.state === "Applied" && !isBroken(assessment);
  const changes = isWell ? conditionsOf(object).map(({ since = 0 }) => since) : [];
  const since = Math.max(lastEdit(object).at ?? 0, ...changes);
  return warnings.filter((event) => lastSeen(event) >= since);
}

function deletion({ object, assessment }: Assessed, now: number): Problem {
  const finalizers = finalizersOf(object);
  const held =
    finalizers.length > 0
      ? `, and waits for finalizer${finalizers.length > 1 ? "s" : ""} ${listed(finalizers)}`
      : "";
  return { code: "Deleting", message: `it is being deleted${held}`, stuck: isStuck(assessment, now) };
}
