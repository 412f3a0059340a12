// Built-in workloads. A rollout is applied when `kubectl rollout status` would return.

import { writerOf } from "../../diff/writers.ts";
import { field } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { counted } from "../../text/words.ts";
import { type HealthReading, healthByVerdict, reading } from "../claims/health.ts";
import { statusWrittenAt } from "../edits.ts";
import {
  condition,
  count,
  integer,
  listOf,
  observedGeneration,
  text,
  timeOf,
  trueCondition,
} from "../signals.ts";
import { applied, failedBy, type Inference, needsAction, notCurrent, working } from "../verdict.ts";
import type { Profile } from "./profile.ts";

// The Deployment controller answers a new number of replicas within this time, even across a change of leader.
const SCALE_LAG_MS = 30_000;

export const WORKLOADS: Profile[] = [
  {
    name: "Deployment",
    owns: ["apps/Deployment"],
    judge: dated(deployment),
    health: deploymentHealth,
  },
  { name: "StatefulSet", owns: ["apps/StatefulSet"], judge: dated(statefulSet), health },
  { name: "DaemonSet", owns: ["apps/DaemonSet"], judge: dated(daemonSet), health },
  {
    name: "ReplicaSet",
    owns: ["apps/ReplicaSet", "/ReplicationController"],
    judge: dated(replicaSet),
    health,
  },
];

/**
 * A workload that is scaled, or loses a pod, long after its rollout has no time for that. It is known to have lacked
 * its pods only since its counts last changed.
 */
function dated(judge: (object: KubeObject) => Inference): Profile["judge"] {
  return (object) => {
    const found = judge(object);
    const isUndated = found.verdict === "working" && !found.behind && !isRolling(object);
    return isUndated ? { ...found, since: statusWrittenAt(object) } : found;
  };
}

function isRolling(object: KubeObject): boolean {
  const { kind, status } = object;
  if (kind === "Deployment") return condition(object, "Progressing")?.reason !== "NewReplicaSetAvailable";
  if (kind === "DaemonSet")
    return count(object, "updatedNumberScheduled") < count(object, "desiredNumberScheduled");
  return text(status, "currentRevision") !== text(status, "updateRevision");
}

function deployment(object: KubeObject): Inference {
  const progress = condition(object, "Progressing");
  const wanted = replicasOf(object);
  return (
    unobserved(object) ??
    replicaFailure(object) ??
    // Past its deadline a Deployment still says Available, because the old pods run on.
    (progress?.reason === "ProgressDeadlineExceeded" ? failedBy(progress) : undefined) ??
    short(object, "updatedReplicas", wanted, "updated") ??
    surplus(object, wanted) ??
    (hadRolledOut(object) ? undefined : short(object, "availableReplicas", wanted, "available")) ??
    rolledOut(wanted)
  );
}

/**
 * Whether this generation once had all its pods. Scaling up leaves Progressing at NewReplicaSetAvailable,
 * so pods that are new look like pods that crash, unless the number of replicas is known to be older.
 */
function hadRolledOut(object: KubeObject): boolean {
  const { generation, annotations, managedFields } = object.metadata;
  const progress = listOf(field(object.status, "conditions")).find(
    (each) => text(each, "type") === "Progressing",
  );
  if (text(progress, "reason") !== "NewReplicaSetAvailable") return false;
  // Each edit so far made a revision, so none was only a scaling.
  if (generation === (integer(field(annotations, "deployment.kubernetes.io/revision")) ?? 1)) return true;
  const available = condition(object, "Available");
  const scaler = Array.isArray(managedFields) ? writerOf(managedFields, "spec.replicas") : undefined;
  if (!scaler) return available?.status === "False";
  // A write through the scale subresource has no time.
  const scaledAt = timeOf(scaler.time) ?? Infinity;
  const brokeAt = available?.status === "False" ? (available.since ?? 0) : 0;
  return scaledAt < (timeOf(text(progress, "lastUpdateTime")) ?? 0) || scaledAt + SCALE_LAG_MS < brokeAt;
}

function deploymentHealth(object: KubeObject, inference: Inference): HealthReading {
  const [wanted, have] = [replicasOf(object), count(object, "availableReplicas")];
  const available = condition(object, "Available");
  const wasUp = condition(object, "Progressing")?.reason === "NewReplicaSetAvailable";
  const broken =
    inference.verdict === "applied"
      ? have < wanted
      : inference.verdict === "working" && wasUp && have === 0 && wanted > 0 && !inference.behind;
  if (!broken) return healthByVerdict(inference);
  const since = available?.status === "False" ? available.since : undefined;
  return reading("Degraded", `${have} of ${wanted} pods are available`, since);
}

/** Pods that wait to be deleted under OnDelete are old, but they run. */
function health(object: KubeObject, inference: Inference): HealthReading {
  if (inference.warning) return reading(null, inference.warning);
  const wanted = object.kind === "DaemonSet" ? count(object, "desiredNumberScheduled") : replicasOf(object);
  const ready = count(object, object.kind === "DaemonSet" ? "numberAvailable" : "readyReplicas");
  const runs = inference.code === "NeedsAction" && ready >= wanted;
  return runs ? reading("Healthy", `${ready} of ${wanted} pods are ready`) : healthByVerdict(inference);
}

function statefulSet(object: KubeObject): Inference {
  const wanted = replicasOf(object);
  const partition = integer(field(object.spec, "updateStrategy", "rollingUpdate", "partition")) ?? 0;
  const rolling = isRolling(object);
  return (
    unobserved(object) ??
    (rolling ? outdated(object, "updatedReplicas", wanted - partition) : undefined) ??
    short(object, "readyReplicas", wanted, "ready") ??
    surplus(object, wanted) ??
    // With a partition, or under OnDelete, the two revisions may never meet.
    (rolling && partition === 0 && !isOnDelete(object)
      ? working("the new revision is not current yet")
      : undefined) ??
    rolledOut(wanted)
  );
}

function daemonSet(object: KubeObject): Inference {
  const wanted = count(object, "desiredNumberScheduled");
  // That may be meant, as for a GPU's driver in a cluster with none, or be a wrong selector.
  const warning = wanted === 0 ? "it matches no node, so it has no pods" : undefined;
  return (
    unobserved(object) ??
    outdated(object, "updatedNumberScheduled", wanted) ??
    short(object, "numberAvailable", wanted, "available") ?? { ...rolledOut(wanted), warning }
  );
}

function replicaSet(object: KubeObject): Inference {
  const wanted = replicasOf(object);
  return (
    unobserved(object) ??
    replicaFailure(object) ??
    short(object, "availableReplicas", wanted, "available") ??
    surplus(object, wanted) ??
    rolledOut(wanted)
  );
}

/** These controllers always write `observedGeneration`, so a status without it has not been seen. */
function unobserved(object: KubeObject): Inference | undefined {
  return notCurrent(object, observedGeneration(object) ?? 0);
}

function replicaFailure(object: KubeObject): Inference | undefined {
  const failure = trueCondition(object, "ReplicaFailure");
  return failure && failedBy(failure);
}

function outdated(object: KubeObject, name: string, wanted: number): Inference | undefined {
  const found = short(object, name, wanted, "updated");
  if (!found || !isOnDelete(object)) return found;
  const why = `${found.why}; under OnDelete the others wait to be deleted`;
  return needsAction(working(why), "delete the old pods, so that they are replaced");
}

function isOnDelete(object: KubeObject): boolean {
  return text(object.spec, "updateStrategy", "type") === "OnDelete";
}

function short(object: KubeObject, name: string, wanted: number, what: string): Inference | undefined {
  const have = count(object, name);
  return have < wanted ? working(`${have} of ${wanted} pods are ${what}`) : undefined;
}

function surplus(object: KubeObject, wanted: number): Inference | undefined {
  const extra = count(object, "replicas") - wanted;
  return extra > 0 ? working(`${counted(extra, "old pod has", "old pods have")} yet to stop`) : undefined;
}

function rolledOut(wanted: number): Inference {
  return applied(`rolled out to ${counted(wanted, "pod")}`);
}

function replicasOf(object: KubeObject): number {
  return integer(field(object.spec, "replicas")) ?? 1;
}
