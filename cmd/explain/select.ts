// Which explanations to print as text. `-o json` has them all.
import { isOwnedBy } from "../../lib/status/causes/types.ts";
import type { Explanation } from "../../lib/status/findings/explain.ts";
import type { Inspected } from "../cluster/reader.ts";

export type Explained = { item: Inspected; explanation: Explanation };

/** A saved namespace has every ReplicaSet and Pod. Those whose owner is there show in its chain, if they matter. */
export function withoutChildren(all: Explained[]): Explained[] {
  const byName = new Map<unknown, Inspected[]>();
  for (const { item } of all)
    byName.set(item.object.metadata.name, [...(byName.get(item.object.metadata.name) ?? []), item]);
  const hasOwner = ({ object }: Inspected): boolean =>
    Array.isArray(object.metadata.ownerReferences) &&
    object.metadata.ownerReferences.some((owner) =>
      byName.get(owner?.name)?.some((each) => isOwnedBy(object, each.object)),
    );
  const owners = all.filter(({ item }) => !hasOwner(item));
  return owners.length > 0 ? owners : all;
}

/** That there is no sidecar, or no record in a file, is said for the first object that it is true of. */
export function sayingOnce(all: Explained[]): Explained[] {
  const said = new Set<string>();
  return all.map(({ item, explanation }) => {
    const { cause, why = "" } = item.missingRecord ?? {};
    const isRepeat = said.has(why) && cause !== "absent";
    if (explanation.findings.some(({ name }) => name === "missingRecord")) said.add(why);
    const findings = explanation.findings.filter(({ name }) => !(isRepeat && name === "missingRecord"));
    return { item, explanation: { ...explanation, findings } };
  });
}
