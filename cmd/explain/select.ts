// Which explanations to print as text. `-o json` has them all.

import type { Explanation } from "../../lib/explain/findings/explain.ts";
import { getOrCreate } from "../../lib/json/get-or-create.ts";
import { resourceName } from "../../lib/kube/resource.ts";
import { isOwnedBy } from "../../lib/status/well-known-types.ts";
import type { Inspected } from "../cluster/reader.ts";

type Explained = { item: Inspected; explanation: Explanation };

/** A saved namespace has every ReplicaSet and Pod. Those whose owner is there show in its chain, if they matter. */
export function withoutChildren(all: Explained[]): Explained[] {
  const byName = new Map<unknown, Inspected[]>();
  for (const { item } of all) getOrCreate(byName, item.object.metadata.name, () => []).push(item);
  const hasOwner = ({ object }: Inspected): boolean =>
    Array.isArray(object.metadata.ownerReferences) &&
    object.metadata.ownerReferences.some((owner) =>
      byName.get(owner?.name)?.some((each) => isOwnedBy(object, each.object)),
    );
  const owners = all.filter(({ item }) => !hasOwner(item));
  return owners.length > 0 ? owners : all;
}

/** That no sidecar tracks an object, or that its record cannot be read, is said only for the first one. */
export function sayingOnce(all: Explained[]): Explained[] {
  const said = new Set<string>();
  return all.map(({ item, explanation }) => {
    const { cause, why = "" } = item.missingRecord ?? {};
    const reason = item.type ? why.replace(resourceName(item.type), "") : why;
    const isRepeat = cause !== "absent" && said.has(reason);
    said.add(reason);
    const findings = explanation.findings.filter(({ name }) => !(isRepeat && name === "missingRecord"));
    return { item, explanation: { ...explanation, findings } };
  });
}
