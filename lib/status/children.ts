// Which objects an object owns, and where to look for them.
import { field, isObject, type Json } from "../json/json.ts";
import type { KubeObject } from "../json/object.ts";
import { splitApiVersion } from "../json/object.ts";
import { groupKind } from "./related.ts";
import { listOf, text } from "./signals.ts";
import { isBuiltIn, type ResourceType, sharedLabels } from "./well-known-types.ts";

export const CRON_JOB = "batch/CronJob";

const PODS = ["/Pod"];

/** A custom resource that is not here may own any kind. */
const CHILD_KINDS: Record<string, string[]> = {
  "apps/Deployment": ["apps/ReplicaSet"],
  "apps/ReplicaSet": PODS,
  "apps/StatefulSet": PODS,
  "apps/DaemonSet": PODS,
  "/ReplicationController": PODS,
  "batch/Job": PODS,
  [CRON_JOB]: ["batch/Job"],
  "argoproj.io/Rollout": ["apps/ReplicaSet", "argoproj.io/AnalysisRun"],
  "networking.k8s.io/Ingress": ["cert-manager.io/Certificate"],
  "cert-manager.io/Certificate": ["cert-manager.io/CertificateRequest"],
  "cert-manager.io/CertificateRequest": ["acme.cert-manager.io/Order"],
  "cert-manager.io/Issuer": [],
  "cert-manager.io/ClusterIssuer": [],
  "acme.cert-manager.io/Order": ["acme.cert-manager.io/Challenge"],
};

const USUAL_CHILDREN = [
  "apps/Deployment",
  "apps/StatefulSet",
  "apps/DaemonSet",
  "batch/Job",
  "/Pod",
  "/PersistentVolumeClaim",
  "/Service",
  "networking.k8s.io/Ingress",
  "autoscaling/HorizontalPodAutoscaler",
  "gateway.networking.k8s.io/HTTPRoute",
  "route.openshift.io/Route",
  "cert-manager.io/Certificate",
];

/** It has no status, but a finalizer on it can block its owner's deletion. */
const MAY_BLOCK_DELETION = ["/ConfigMap"];

// Each costs a request, and a cloud provider's group has hundreds.
const MAX_OPERATOR_TYPES = 10;

/** Undefined where the kinds are not known, and must be guessed. */
export function knownChildKinds(owner: KubeObject): string[] | undefined {
  const { group } = splitApiVersion(owner.apiVersion);
  // Flux keeps an inventory, and sets no owner references.
  const childless = isBuiltIn(group) || group.endsWith(".toolkit.fluxcd.io");
  return CHILD_KINDS[groupKind(owner)] ?? (childless ? [] : undefined);
}

/** Kubernetes cannot list by owner, so each of these types takes a list of its own. */
export function childTypes(owner: KubeObject, types: ResourceType[]): ResourceType[] {
  const known = knownChildKinds(owner);
  const kinds = known ?? [...USUAL_CHILDREN, ...(owner.metadata.deletionTimestamp ? MAY_BLOCK_DELETION : [])];
  const named = types.filter(({ group, kind }) => kinds.includes(`${group}/${kind}`));
  if (known) return named;
  const home = splitApiVersion(owner.apiVersion).group;
  const likeness = ({ group, kind }: ResourceType): number =>
    (kind.includes(owner.kind) ? 2 : 0) + (group === home ? 1 : 0);
  const operators = types
    .filter(
      ({ group }) =>
        `.${group}`.endsWith(`.${home}`) || home.endsWith(`.${group}`) || areSiblings(group, home),
    )
    .filter(({ kind, namespaced }) => kind !== owner.kind && (namespaced || !owner.metadata.namespace))
    .sort((a, b) => likeness(b) - likeness(a));
  return [...new Set([...named, ...operators.slice(0, MAX_OPERATOR_TYPES)])];
}

/** A workload's children carry the labels of its selector, which keeps their list short. */
export function childSelector(owner: KubeObject): string | undefined {
  const labels = field(owner.spec, "selector", "matchLabels");
  if (!knownChildKinds(owner) || !isObject(labels) || owner.kind === "Rollout") return undefined;
  return Object.entries(labels)
    .map((pair) => pair.join("="))
    .join(",");
}

/** A hand-written file may have no uids. */
export function isOwnedBy({ metadata }: KubeObject, owner: KubeObject): boolean {
  const { uid, name, namespace = metadata.namespace } = owner.metadata;
  return listOf(field(metadata, "ownerReferences")).some((reference) =>
    uid && text(reference, "uid")
      ? text(reference, "uid") === uid
      : text(reference, "kind") === owner.kind &&
        text(reference, "name") === name &&
        namespace === metadata.namespace,
  );
}

/** As `serving.knative.dev` and `autoscaling.internal.knative.dev` are. Unrelated projects share `k8s.io`. */
function areSiblings(a: string, b: string): boolean {
  return sharedLabels(a, b) >= (/[.-]k8s\.io$/.test(a) ? 3 : 2);
}

/** The reference to its controller, or else to its first owner. */
export function mainOwnerOf({ metadata }: KubeObject): Json | undefined {
  const owners = listOf(field(metadata, "ownerReferences"));
  return owners.find((owner) => field(owner, "controller")) ?? owners[0];
}
