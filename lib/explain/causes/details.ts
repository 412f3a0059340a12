// What is read only at the end of a chain: who owns the object, and its log.
import { type KubeObject, splitApiVersion } from "../../json/object.ts";
import { isOwnedBy, mainOwnerOf } from "../../status/children.ts";
import { foundObject, type ObjectReader, stubOf } from "../../status/related.ts";
import { text } from "../../status/signals.ts";
import type { Root } from "./advice.ts";
import { logTail, tellingLine } from "./log-line.ts";
import type { Cause } from "./tree.ts";

// Pod, ReplicaSet, Deployment, and two levels of custom resources.
const MAX_OWNERS = 4;
/** An owner that cannot be read is given by its name alone. `seen` saves requests. */
export async function readOwners(
  object: KubeObject,
  seen: KubeObject[],
  reader: ObjectReader,
): Promise<KubeObject[]> {
  const owners: KubeObject[] = [];
  for (let from = object; owners.length < MAX_OWNERS; ) {
    const reference = mainOwnerOf(from);
    const [kind, name, apiVersion = "v1"] = ["kind", "name", "apiVersion"].map((key) => text(reference, key));
    if (!kind || !name) break;
    const child = from;
    const wanted = { from, kinds: [kind], group: splitApiVersion(apiVersion).group, name };
    from =
      seen.find((each) => each.kind === kind && each.metadata.name === name && isOwnedBy(child, each)) ??
      foundObject((await reader.get([wanted]))[0]) ??
      stubOf({ apiVersion, kind, namespace: from.metadata.namespace, name });
    owners.push(from);
  }
  return owners;
}

export async function readLog(
  { object, problem }: Cause,
  reader: ObjectReader,
  hide: (text: string) => string,
): Promise<Pick<Root, "log"> & { unread?: string }> {
  if (!object || !problem?.log) return {};
  const { container } = problem.log;
  // In a back-off both are the last run's. A dump has only the current one.
  for (const previous of problem.log.previous ? [true, false] : [false]) {
    const { text: log, unread } = await reader.log(object, container, { previous });
    // For a pod with no node the API server gives an empty log. A saved pod may have been trimmed of its node.
    if (!log && !text(object.spec, "nodeName")) continue;
    if (unread) return { unread };
    if (log !== undefined) return { log: { ...problem.log, line: tellingLine(hide(logTail(log))) } };
  }
  return {};
}
