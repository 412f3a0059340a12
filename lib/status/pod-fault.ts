// What is wrong with a pod, by the kubelet's and the scheduler's own reasons.

import { field, type Json } from "../json/json.ts";
import type { KubeObject } from "../json/object.ts";
import { counted } from "../text/words.ts";
import {
  containerNamed,
  containerStatuses,
  isSidecar,
  RECOVERED_AFTER_MS,
  restartsOf,
} from "./containers.ts";
import { groupKind } from "./related.ts";
import { condition, integer, listOf, said, text, timeOf, trueCondition } from "./signals.ts";

export type PodFault = {
  code:
    | "Evicted"
    | "Unschedulable"
    | "ImagePull"
    | "CannotStart"
    | "Crashing"
    | "OutOfMemory"
    /** A container ended with an error, and is not in a back-off. */
    | "Exited"
    /** A container is ready now, but crashed several times, and last did so a moment ago. */
    | "Restarting";
  /** Absent where the whole pod is at fault. */
  container?: string;
  /** For a table's cell, such as `CrashLoopBackOff`. Not masked, and nor is `message`. */
  reason: string;
  /** A whole clause, which names the container. */
  message: string;
  /** The container's `terminated` state, from this run or the last. */
  exit?: Json;
  since?: number;
};

/** Fewer restarts are usual while a dependency comes up. */
const REPEATED_RESTARTS = 3;
const STARTING = ["ContainerCreating", "PodInitializing"];

/** Undefined for anything but a pod. Without `now`, a container that is ready between two crashes has no fault. */
export function podFault(pod: KubeObject, now?: number): PodFault | undefined {
  if (groupKind(pod) !== "/Pod" || text(pod.status, "phase") === "Succeeded") return undefined;
  const statuses = suspects(pod);
  return (
    eviction(pod) ??
    statuses.map((status) => containerFault(pod, status)).find(Boolean) ??
    unschedulable(pod) ??
    statuses.map((status) => repeatedRestarts(status, now)).find(Boolean)
  );
}

/**
 * Each evicted pod is replaced by one that looks healthy until it is evicted too. Of one owner's pods, gives those
 * that were evicted, newest first, if that has happened more than once lately.
 */
export function repeatedEvictions(pods: KubeObject[], now: number): KubeObject[] {
  const recent = pods
    .map((pod) => ({ pod, at: (groupKind(pod) === "/Pod" && eviction(pod)?.since) || 0 }))
    .filter(({ at }) => now - at < RECOVERED_AFTER_MS)
    .sort((a, b) => b.at - a.at);
  return recent.length > 1 ? recent.map(({ pod }) => pod) : [];
}

/** The kubelet stops a native sidecar once the others have ended, so its exit code is then no cause. */
function suspects(pod: KubeObject): Json[] {
  const all = containerStatuses(pod);
  const main = listOf(field(pod.status, "containerStatuses"));
  const hasEnded = main.length > 0 && main.every((status) => field(status, "state", "terminated"));
  return hasEnded ? all.filter((status) => !isSidecar(containerNamed(pod, text(status, "name")))) : all;
}

/** The kubelet ended or refused the whole pod. Its containers' exit codes only follow from that. */
function eviction(pod: KubeObject): PodFault | undefined {
  if (text(pod.status, "phase") !== "Failed") return undefined;
  const disruption = trueCondition(pod, "DisruptionTarget");
  const reason = text(pod.status, "reason") ?? disruption?.reason;
  if (!reason) return undefined;
  const detail = (text(pod.status, "message") ?? disruption?.message)?.trim();
  const message = detail ? `${reason}: ${detail}` : reason;
  const since = disruption?.since ?? condition(pod, "Ready")?.since;
  return { code: reason === "DeadlineExceeded" ? "Exited" : "Evicted", reason: message, message, since };
}

function unschedulable(pod: KubeObject): PodFault | undefined {
  const found = condition(pod, "PodScheduled");
  if (found?.reason !== "Unschedulable") return undefined;
  return { code: "Unschedulable", reason: said(found), message: said(found), since: found.since };
}

/** A container that crashes alternates between CrashLoopBackOff, a short run, and an exit code. */
function containerFault(pod: KubeObject, status: Json): PodFault | undefined {
  const container = text(status, "name") ?? "";
  const since = condition(pod, "Ready")?.since;
  const waiting = text(status, "state", "waiting", "reason");
  if (waiting && STARTING.includes(waiting)) return undefined;
  if (waiting && waiting !== "CrashLoopBackOff") {
    const detail = text(status, "state", "waiting", "message");
    const message = `container ${container} is in ${waiting}${detail ? `: ${detail}` : ""}`;
    const code = /Image/.test(waiting) ? "ImagePull" : "CannotStart";
    return { code, container, reason: waiting, message, since };
  }
  const ended = field(status, "state", "terminated");
  if (!waiting && !(ended ? exitCodeOf(ended) : isBetweenCrashes(status, since))) return undefined;
  const exit = ended ?? field(status, "lastState", "terminated");
  const restarts = restartsOf(status);
  const what = waiting ? `is in ${waiting}${exit ? `: it ${exitWords(exit)}` : ""}` : exitWords(exit);
  const cause = text(exit, "reason") ?? "Error";
  const willRestart = text(pod.spec, "restartPolicy") !== "Never";
  return {
    code: cause === "OOMKilled" ? "OutOfMemory" : willRestart && !ended ? "Crashing" : "Exited",
    container,
    reason: waiting ?? `${cause}: exit code ${exitCodeOf(exit)}`,
    message: `container ${container} ${what}${restarts > 0 ? `, after ${counted(restarts, "restart")}` : ""}`,
    exit,
    since,
  };
}

/** It runs again for a moment, and is not ready. One that was ready for long after its last crash has another fault. */
function isBetweenCrashes(status: Json, unreadySince = 0): boolean {
  const startedAt = timeOf(text(status, "state", "running", "startedAt")) ?? Infinity;
  return (
    restartsOf(status) >= 2 &&
    field(status, "ready") !== true &&
    Boolean(exitCodeOf(field(status, "lastState", "terminated"))) &&
    unreadySince - startedAt <= RECOVERED_AFTER_MS
  );
}

/** The count is for the pod's whole life, so the last run must have been short. One that a probe ends may exit with 0. */
function repeatedRestarts(status: Json, now = Infinity): PodFault | undefined {
  const exit = field(status, "lastState", "terminated");
  const [startedAt = 0, since = 0] = ["startedAt", "finishedAt"].map((key) => timeOf(text(exit, key)));
  const isRecent = now - since < RECOVERED_AFTER_MS && since - startedAt < RECOVERED_AFTER_MS;
  if (restartsOf(status) < REPEATED_RESTARTS || !isRecent) return undefined;
  const container = text(status, "name") ?? "";
  const message = `container ${container} has restarted ${restartsOf(status)} times, and last ${exitWords(exit)}`;
  return { code: "Restarting", container, reason: message, message, exit, since };
}

function exitWords(exit: Json | undefined): string {
  const reason = text(exit, "reason");
  return `exited with code ${exitCodeOf(exit)}${reason && reason !== "Error" ? ` (${reason})` : ""}`;
}

function exitCodeOf(exit: Json | undefined): number | undefined {
  return integer(field(exit, "exitCode"));
}
