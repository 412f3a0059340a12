// Which resource type a reference means.

import type { TrackedKind } from "../api/lease.ts";
import { joinApiVersion, type KubeObject, splitApiVersion } from "../json/object.ts";
import type { ObjectId, Reference, TypeName } from "./related.ts";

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

/** How many labels two domain names share, from the right. */
export function sharedLabels(a: string, b: string): number {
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
