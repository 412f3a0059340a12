// Jobs and pods, which can end.
import { field, type Json } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { type HealthReading, healthByVerdict, reading } from "../health/reading.ts";
import {
  applied,
  type Condition,
  condition,
  count,
  failed,
  failedBy,
  hasStatus,
  integer,
  type Judgement,
  listOf,
  notCurrent,
  observedGeneration,
  said,
  text,
  timeOf,
  trueCondition,
  unknown,
  working,
  workingOn,
} from "../signals.ts";
import { ANY_ANNOTATION, type Profile } from "./profile.ts";

// The kubelet resets a container's back-off once it has run for this long.
const RECOVERED_AFTER_MS = 600_000;

export const JOB: Profile = {
  name: "Job",
  owns: ["batch/Job"],
  judge: job,
  health: (_, judgement) => healthByVerdict(judgement),
  paused: [{ spec: "suspend" }],
  trigger: ANY_ANNOTATION,
};

export const POD: Profile = { name: "Pod", owns: ["/Pod"], judge: pod, health: podHealth };

/** A Job's status names no generation, but its end is final. */
function job(object: KubeObject): Judgement {
  const failure = trueCondition(object, "Failed") ?? trueCondition(object, "FailureTarget");
  const complete = trueCondition(object, "Complete");
  if (failure) return { ...failedBy(failure), code: "Final" };
  if (complete) return { ...applied("it is complete", complete.since), code: "Final" };
  if (!hasStatus(object)) return unknown("it has no status");
  const counts = ["active", "succeeded", "failed"].map((name) => `${count(object, name)} ${name}`);
  return working(`pods: ${counts.join(", ")}`);
}

/** Ready is False for a pod that has completed or is starting, and neither is a failure. */
function pod(object: KubeObject): Judgement {
  const phase = text(object.status, "phase");
  const ready = condition(object, "Ready");
  const fault = faultReason(object);
  if (phase === "Succeeded") return { ...applied("it has completed", ready?.since), code: "Final" };
  if (phase === "Failed") {
    const why = text(object.status, "message") ?? fault ?? "its phase is Failed";
    return { ...failed(why, ready?.since), code: "Final" };
  }
  if (!hasStatus(object)) return unknown("it has no status");
  // Before Kubernetes 1.34 a pod's status names no generation.
  const observed = ready?.generation ?? observedGeneration(object);
  const stale = observed === undefined ? undefined : notCurrent(object, observed);
  if (stale) return stale;
  if (fault) return failed(fault, ready?.since);
  if (ready?.status !== "True") {
    const waiting = unschedulable(object) ?? ready;
    return waiting ? workingOn(waiting) : working(`its phase is ${phase}`);
  }
  if (observed !== undefined || object.metadata.generation === 1 || runsItsImages(object)) {
    return applied("it is Ready", ready.since);
  }
  return unknown("it is Ready, but its status does not show the images of its spec");
}

function podHealth(object: KubeObject, judgement: Judgement): HealthReading {
  const [ready, stuck] = [condition(object, "Ready"), unschedulable(object)];
  if (stuck) return reading("Degraded", said(stuck), stuck.since);
  if (judgement.verdict === "unknown" && ready?.status === "True")
    return reading("Healthy", "it is Ready", ready.since);
  return healthByVerdict(judgement);
}

function unschedulable(object: KubeObject): Condition | undefined {
  const scheduled = condition(object, "PodScheduled");
  return scheduled?.reason === "Unschedulable" ? scheduled : undefined;
}

/** A container that crashes alternates between CrashLoopBackOff and an exit code. */
function faultReason(object: KubeObject): string | undefined {
  for (const container of containerStatuses(object)) {
    const waiting = text(container, "state", "waiting", "reason");
    if (waiting && /BackOff|Err|Invalid/.test(waiting)) return waiting;
    const ended = field(container, "state", "terminated") ?? lastCrash(object, container);
    const exitCode = integer(field(ended, "exitCode"));
    if (exitCode) return `${text(ended, "reason") ?? "Error"}: exit code ${exitCode}`;
  }
  return undefined;
}

/** How a container last ended, if it is between two crashes: it runs again for a moment, and is not ready. */
export function lastCrash(pod: KubeObject, container: Json): Json | undefined {
  const exit = field(container, "lastState", "terminated");
  const restarts = integer(field(container, "restartCount")) ?? 0;
  if (restarts < 2 || field(container, "ready") === true || !integer(field(exit, "exitCode")))
    return undefined;
  const startedAt = timeOf(text(container, "state", "running", "startedAt")) ?? Number.POSITIVE_INFINITY;
  const wasReadySince = (condition(pod, "Ready")?.since ?? 0) - startedAt > RECOVERED_AFTER_MS;
  return wasReadySince ? undefined : exit;
}

/** The image is what an edit of a running pod changes. The runtime adds the default registry and tag to its name. */
function runsItsImages({ spec, status }: KubeObject): boolean {
  const statuses = listOf(field(status, "containerStatuses"));
  return listOf(field(spec, "containers")).every((container) => {
    const running = statuses.find((each) => text(each, "name") === text(container, "name"));
    const wanted = text(container, "image") ?? "";
    const digest = /@.*/.exec(wanted)?.[0];
    if (digest) return text(running, "imageID")?.endsWith(digest);
    return [`/${wanted}`, `/${wanted}:latest`].some((name) => `/${text(running, "image")}`.endsWith(name));
  });
}

export function containerStatuses({ status }: KubeObject): Json[] {
  return ["initContainerStatuses", "containerStatuses"].flatMap((key) => listOf(field(status, key)));
}
