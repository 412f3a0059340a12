// What each kind of workload says about its revisions.

import { field } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { groupKind } from "../../status/related.ts";
import { condition, count, integer, text } from "../../status/signals.ts";

export type WorkloadKind = {
  keptIn: "ReplicaSet" | "ControllerRevision";
  /** The prefix of the annotations that number a ReplicaSet. */
  annotations?: string;
  /** The label that the controller adds to a ReplicaSet's template. */
  hashLabel?: string;
  /** Whether the workload says that this is its newest revision. True only once the controller has seen the spec. */
  isNewest(workload: KubeObject, kept: KubeObject, isHighest: boolean): boolean;
  /** Whether the newest revision has replaced all others, and worked. It may have broken since. */
  isRolledOut(workload: KubeObject, newest?: KubeObject): boolean;
  /** How much speaks for this being the revision that worked last. Zero is nothing. */
  standing(workload: KubeObject, kept: KubeObject, pods: KubeObject[]): number;
};

const DEPLOYMENT_REVISION = "deployment.kubernetes.io/revision";
const REVISION_HASH = "controller-revision-hash";
export const ROLLOUT_HASH = "rollouts-pod-template-hash";

const deployment: WorkloadKind = {
  keptIn: "ReplicaSet",
  annotations: "deployment.kubernetes.io",
  hashLabel: "pod-template-hash",
  isNewest: (workload, kept) =>
    field(workload.spec, "paused") !== true &&
    condition(workload, "Progressing")?.reason !== "ReplicaSetCreateError" &&
    annotation(kept, DEPLOYMENT_REVISION) === annotation(workload, DEPLOYMENT_REVISION),
  isRolledOut: (workload) =>
    count(workload, "updatedReplicas") >= count(workload, "replicas") &&
    (condition(workload, "Progressing")?.reason === "NewReplicaSetAvailable" ||
      count(workload, "availableReplicas") >= wantedReplicas(workload)),
  standing: (_workload, kept) => count(kept, "availableReplicas"),
};

const statefulSet: WorkloadKind = {
  keptIn: "ControllerRevision",
  isNewest: ({ status }, kept) => text(status, "updateRevision") === kept.metadata.name,
  // Under OnDelete, older releases of Kubernetes never advance `currentRevision`.
  isRolledOut: (workload, newest) =>
    count(workload, "updatedReplicas") >= count(workload, "replicas") &&
    !(isUnproven(workload, newest) && wantedReplicas(workload) > 0) &&
    (text(workload.status, "currentRevision") === text(workload.status, "updateRevision") ||
      count(workload, "readyReplicas") >= count(workload, "replicas")),
  // A pod is replaced only once it is ready, so a first revision with none left has worked.
  standing: (workload, kept) =>
    Number(
      text(workload.status, "currentRevision") === kept.metadata.name &&
        !(isUnproven(workload, kept) && count(workload, "currentReplicas") > 0),
    ),
};

/** A StatefulSet's first revision is its `currentRevision` from the start. A later one gets there only by working. */
function isUnproven(workload: KubeObject, kept: KubeObject | undefined): boolean {
  return integer(field(kept, "revision")) === 1 && count(workload, "readyReplicas") === 0;
}

const daemonSet: WorkloadKind = {
  keptIn: "ControllerRevision",
  isNewest: (_workload, _kept, isHighest) => isHighest,
  // One dead node does not undo a rollout, so one available pod is enough.
  isRolledOut: (workload) =>
    count(workload, "updatedNumberScheduled") >= count(workload, "desiredNumberScheduled") &&
    count(workload, "numberAvailable") >= Math.min(1, count(workload, "desiredNumberScheduled")),
  standing: (_workload, kept, pods) =>
    pods.filter(
      (pod) =>
        label(pod, REVISION_HASH) === label(kept, REVISION_HASH) &&
        condition(pod, "Ready")?.status === "True",
    ).length,
};

const rollout: WorkloadKind = {
  keptIn: "ReplicaSet",
  annotations: "rollout.argoproj.io",
  hashLabel: ROLLOUT_HASH,
  isNewest: ({ status }, kept) => text(status, "currentPodHash") === label(kept, ROLLOUT_HASH),
  isRolledOut: ({ status }) => text(status, "stableRS") === text(status, "currentPodHash"),
  standing: ({ status }, kept) => Number(text(status, "stableRS") === label(kept, ROLLOUT_HASH)),
};

const KINDS = new Map([
  ["apps/Deployment", deployment],
  ["apps/StatefulSet", statefulSet],
  ["apps/DaemonSet", daemonSet],
  ["argoproj.io/Rollout", rollout],
]);

/** Undefined for a kind that keeps no revisions. */
export function workloadKindOf(object: Pick<KubeObject, "apiVersion" | "kind">): WorkloadKind | undefined {
  return KINDS.get(groupKind(object));
}

/** Whether the status is about the current spec. A Rollout writes its `observedGeneration` as text. */
export function isObserved({ metadata, status }: KubeObject): boolean {
  return Number(field(status, "observedGeneration")) >= (metadata.generation ?? 0);
}

export function annotation({ metadata }: KubeObject, name: string): string | undefined {
  return text(metadata, "annotations", name);
}

function label({ metadata }: KubeObject, name: string): string | undefined {
  return text(metadata, "labels", name);
}

function wantedReplicas({ spec }: KubeObject): number {
  return integer(field(spec, "replicas")) ?? 1;
}
