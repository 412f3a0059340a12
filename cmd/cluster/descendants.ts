// An owner's own status cannot tell a crash loop from a slow start, and often stays Ready through one. So an object that
// is named is read with all that it owns, and has the health that it has with no argument.
import { getOrCreate } from "../../lib/json/get-or-create.ts";
import { field, isObject } from "../../lib/json/json.ts";
import { joinApiVersion, type KubeObject } from "../../lib/json/object.ts";
import { type CatalogEntry, toType } from "../../lib/kube/discovery/catalog.ts";
import type { ResourceType } from "../../lib/kube/resource.ts";
import { childSelector, childTypes, knownChildKinds } from "../../lib/status/children.ts";
import { groupKind } from "../../lib/status/related.ts";
import type { Target } from "../kubectl/selection.ts";
import { isReconciled } from "./everything.ts";

// Past this many namespaces, one list of the cluster is quicker.
const MAX_NAMESPACES = 4;
// Keeps a selector well within the length of a URL.
const MAX_LABEL_VALUES = 50;

/** The lists that hold all that the objects may own, at any depth, and as little else as a selector can leave out. */
export function descendantTargets(owners: KubeObject[], catalog: CatalogEntry[]): Target[] {
  const types = catalog.filter(isReconciled);
  const typesByKind = new Map<string, Set<ResourceType>>();
  const ownersByType = new Map<ResourceType, KubeObject[]>();
  for (const owner of owners) {
    for (const type of getOrCreate(typesByKind, groupKind(owner), () => descendantTypes(owner, types))) {
      getOrCreate(ownersByType, type, () => []).push(owner);
    }
  }
  return [...ownersByType].flatMap(([type, some]) => {
    const namespaces = new Set(
      some.map(({ metadata }) => (type.namespaced ? metadata.namespace : undefined)),
    );
    const scopes =
      namespaces.has(undefined) || namespaces.size > MAX_NAMESPACES ? [undefined] : [...namespaces];
    return scopes.map((namespace) => ({ type: toType(type), namespace, selector: commonSelector(some) }));
  });
}

/** Below the first level only known kinds are followed, as each guess would bring ten more. */
function descendantTypes(
  { apiVersion, kind, metadata }: KubeObject,
  types: ResourceType[],
): Set<ResourceType> {
  const found = new Set(childTypes({ apiVersion, kind, metadata: { namespace: metadata.namespace } }, types));
  for (const type of found) {
    const child = { apiVersion: joinApiVersion(type), kind: type.kind, metadata: {} };
    if (knownChildKinds(child)) for (const each of childTypes(child, types)) found.add(each);
  }
  return found;
}

/** One that the descendants of each owner match, from the labels that all of their selectors have. */
function commonSelector(owners: KubeObject[]): string | undefined {
  const all = owners.map((owner) => childSelector(owner) && field(owner.spec, "selector", "matchLabels"));
  const terms = Object.keys(isObject(all[0]) ? all[0] : {}).flatMap((key) => {
    const values = new Set(all.map((labels) => field(labels, key)));
    const fits = !values.has(undefined) && !values.has("") && values.size <= MAX_LABEL_VALUES;
    return fits ? `${key} in (${[...values].join(",")})` : [];
  });
  return terms.join(",") || undefined;
}
