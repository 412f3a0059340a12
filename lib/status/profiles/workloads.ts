// Built-in workloads. A rollout is applied when `kubectl rollout status` would return.
import { field } from "../../diff/json.ts";
import type { KubeObject } from "../../diff/object.ts";
import {
  applied,
  condition,
  failed,
  hasStatus,
  integer,
  type Judgement,
  listOf,
  notCurrent,
  observedGeneration,
  said,
  text,
  unknown,
  working,
} from "./signals.ts";

export function deployment(object: KubeObject): Judgement {
  const progress = condition(object, "Progressing");
  const wanted = replicasOf(object);
  return (
    unobserved(object) ??
    replicaFailure(object) ??
    // Past its deadline a Deployment still says Available, because the old pods run on.
    (progress?.reason === "ProgressDeadlineExceeded" ? failed(said(progress), progress.since) : undefined) ??
    short(object, "updatedReplicas", wanted, "updated") ??
    surplus(object, wanted) ??
    short(object, "availableReplicas", wanted, "available") ??
    rolledOut(wanted)
  );
}

export function statefulSet(object: KubeObject): Judgement {
  const wanted = replicasOf(object);
  const partition = integer(field(object.spec, "updateStrategy", "rollingUpdate", "partition")) ?? 0;
  const revision = (name: string): string | undefined => text(object.status, name);
  const rolling = revision("currentRevision") !== revision("updateRevision");
  const onDelete = text(object.spec, "updateStrategy", "type") === "OnDelete";
  return (
    unobserved(object) ??
    (rolling ? short(object, "updatedReplicas", wanted - partition, "updated") : undefined) ??
    short(object, "readyReplicas", wanted, "ready") ??
    surplus(object, wanted) ??
    // With a partition, or under OnDelete, the two revisions may never meet.
    (rolling && partition === 0 && !onDelete ? working("the new revision is not current yet") : undefined) ??
    rolledOut(wanted)
  );
}

export function daemonSet(object: KubeObject): Judgement {
  const wanted = count(object, "desiredNumberScheduled");
  return (
    unobserved(object) ??
    short(object, "updatedNumberScheduled", wanted, "updated") ??
    short(object, "numberAvailable", wanted, "available") ??
    rolledOut(wanted)
  );
}

export function replicaSet(object: KubeObject): Judgement {
  const wanted = replicasOf(object);
  return (
    unobserved(object) ??
    replicaFailure(object) ??
    short(object, "availableReplicas", wanted, "available") ??
    surplus(object, wanted) ??
    rolledOut(wanted)
  );
}

/** A Job's status names no generation, but its end is final. */
export function job(object: KubeObject): Judgement {
  const holds = (type: string): ReturnType<typeof condition> =>
    condition(object, type)?.status === "True" ? condition(object, type) : undefined;
  const [failure, complete] = [holds("Failed") ?? holds("FailureTarget"), holds("Complete")];
  if (failure) return failed(said(failure), failure.since);
  if (complete) return applied("it is complete", complete.since);
  if (!hasStatus(object)) return unknown("it has no status");
  const counts = ["active", "succeeded", "failed"].map((name) => `${count(object, name)} ${name}`);
  return working(`pods: ${counts.join(", ")}`);
}

/** Ready is False for a pod that has completed or is starting, and neither is a failure. */
export function pod(object: KubeObject): Judgement {
  const phase = text(object.status, "phase");
  const ready = condition(object, "Ready");
  if (phase === "Succeeded") return applied("it has completed", ready?.since);
  if (phase === "Failed")
    return failed(text(object.status, "message") ?? "its phase is Failed", ready?.since);
  const stale = notCurrent(object, ready?.generation ?? observedGeneration(object));
  if (stale) return stale;
  const stuck = ["initContainerStatuses", "containerStatuses"]
    .flatMap((key) => listOf(field(object.status, key)))
    .map((container) => text(container, "state", "waiting", "reason"))
    .find((reason) => /BackOff|Err|Invalid/.test(reason ?? ""));
  if (stuck) return failed(stuck, ready?.since);
  if (ready?.status === "True")
    return applied(`Ready is True for generation ${ready.generation}`, ready.since);
  return working(ready ? said(ready) : `its phase is ${phase}`, ready?.since);
}

/** These controllers always write `observedGeneration`, so a status without it has not been seen. */
function unobserved(object: KubeObject): Judgement | undefined {
  return notCurrent(object, observedGeneration(object) ?? 0);
}

function replicaFailure(object: KubeObject): Judgement | undefined {
  const failure = condition(object, "ReplicaFailure");
  return failure?.status === "True" ? failed(said(failure), failure.since) : undefined;
}

function short(object: KubeObject, name: string, wanted: number, what: string): Judgement | undefined {
  const have = count(object, name);
  return have < wanted ? working(`${have} of ${wanted} pods are ${what}`) : undefined;
}

function surplus(object: KubeObject, wanted: number): Judgement | undefined {
  const extra = count(object, "replicas") - wanted;
  return extra > 0 ? working(`${extra} old ${extra === 1 ? "pod has" : "pods have"} yet to stop`) : undefined;
}

function rolledOut(wanted: number): Judgement {
  return applied(`rolled out to ${wanted} ${wanted === 1 ? "pod" : "pods"}`);
}

function replicasOf(object: KubeObject): number {
  return integer(field(object.spec, "replicas")) ?? 1;
}

function count(object: KubeObject, name: string): number {
  return integer(field(object.status, name)) ?? 0;
}
