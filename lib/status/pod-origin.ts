// Which workload a pod is of, and which of its revisions.
import type { KubeObject } from "../json/object.ts";
import { text } from "./signals.ts";

const DEPLOYMENT_REVISION = "deployment.kubernetes.io/revision";

/** Its workload has a newer template. `grandparent` is the owner of its ReplicaSet. */
export function isOutdated(pod: KubeObject, owner?: KubeObject, grandparent?: KubeObject): boolean {
  const label = (key: string): string | undefined => text(pod.metadata, "labels", key);
  const annotation = (of: KubeObject | undefined, key: string): string | undefined =>
    text(of?.metadata, "annotations", key);
  const pairs = [
    [annotation(owner, DEPLOYMENT_REVISION), annotation(grandparent, DEPLOYMENT_REVISION)],
    [label("controller-revision-hash"), text(owner?.status, "updateRevision")],
    [label("pod-template-generation"), annotation(owner, "deprecated.daemonset.template.generation")],
    [label("rollouts-pod-template-hash"), text(grandparent?.status, "currentPodHash")],
  ];
  return pairs.some(([has, wanted]) => has !== undefined && wanted !== undefined && has !== wanted);
}

/** A pod's name without what its Deployment, DaemonSet, Job or StatefulSet has appended. */
export function workloadOf(pod: string): string {
  return pod.replace(/(-[bcdfghj-np-tv-xz2-9]{6,10})?-[bcdfghj-np-tv-xz2-9]{5}$|-\d+$/, "");
}
