// Which resource type a reference means, and which types an object's children may have.

import type { TrackedKind } from "../api/lease.ts";
import { field, isObject } from "../json/json.ts";
import { joinApiVersion, type KubeObject, splitApiVersion } from "../json/object.ts";
import { groupKind, type ObjectId, type Reference, type TypeName } from "./related.ts";
import { listOf, text } from "./signals.ts";

export type ResourceType = TrackedKind["type"];

/** Several groups may have a kind of one name, such as Cluster. The one most like the referrer's is meant. */
export function findType(name: TypeName, types: ResourceType[], from?: KubeObject): ResourceType | undefined {
  const home = from ? splitApiVersion(from.apiVersion).group : "";
  const fits = ({ group }: ResourceType): boolean =>
    name.group === undefined
      ? !name.guessed || isBuiltIn(group) || sharedLabels(group, home) >= 2
      : group === name.group;
  const closeness = ({ group }: ResourceType): number =>
    group === home ? Number.MAX_SAFE_INTEGER : group === "" ? 1.5 : sharedLabels(group, home);
  for (const kind of name.kinds) {
    const [best] = types
      .filter(
        (type) => (isCalled(type, kind) || (name.guessed && isPrefixed(type, kind, from))) && fits(type),
      )
      .sort((a, b) => closeness(b) - closeness(a));
    if (best) return best;
  }
  return undefined;
}

/** An SQLDatabase's `instanceRef` means an SQLInstance: the kinds of one group share a prefix that its fields omit. */
function isPrefixed({ group, kind }: ResourceType, word: string, from?: KubeObject): boolean {
  const prefix = kind.endsWith(word) ? kind.slice(0, -word.length) : "";
  return (
    prefix !== "" &&
    from?.kind.startsWith(prefix) === true &&
    splitApiVersion(from.apiVersion).group === group
  );
}

export function isCalled({ kind, plural }: Pick<ResourceType, "kind" | "plural">, word: string): boolean {
  return [kind.toLowerCase(), plural].includes(word.toLowerCase());
}

export function targetOf({ from, namespace, name }: Reference, type: ResourceType): ObjectId {
  const where = type.namespaced ? (namespace ?? from.metadata.namespace) : undefined;
  return { apiVersion: joinApiVersion(type), kind: type.kind, namespace: where, name };
}

/** For saved objects, which come without discovery. It follows Kubernetes' naming conventions. */
export function assumedType(
  apiVersion: string,
  kind: string,
  namespaced = !/^Cluster./.test(kind),
): ResourceType {
  const plural = kind
    .toLowerCase()
    .replace(/(s|x|ch|sh)$/, "$1e")
    .replace(/([^aeiou])y$/, "$1ie");
  return { ...splitApiVersion(apiVersion), kind, plural: `${plural}s`, namespaced };
}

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

/** How many labels two domain names share, from the right. */
function sharedLabels(a: string, b: string): number {
  const [left, right] = [a.split(".").reverse(), b.split(".").reverse()];
  const first = left.findIndex((label, index) => label !== right[index]);
  return first < 0 ? left.length : first;
}

/** Kubernetes' own API groups. Its other projects, such as the Gateway API, use `k8s.io` for CRDs too. */
export const BUILT_IN_GROUPS = [
  ...["", "apps", "autoscaling", "batch", "extensions", "policy"],
  ...`admissionregistration apiextensions apiregistration certificates coordination discovery events
    flowcontrol.apiserver internal.apiserver networking node rbac.authorization resource scheduling storage
    storagemigration`
    .split(/\s+/)
    .map((group) => `${group}.k8s.io`),
];

export function isBuiltIn(group: string): boolean {
  return BUILT_IN_GROUPS.includes(group);
}
