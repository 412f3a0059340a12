import pLimit from "p-limit";
import { isObserved, workloadKindOf } from "../../lib/history/workloads/kinds.ts";
import { revisionsOf, type WorkloadRevisions } from "../../lib/history/workloads/revisions.ts";
import { getOrCreate } from "../../lib/json/get-or-create.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import { isStatus, messageOf } from "../../lib/kube/errors.ts";
import { childSelector } from "../../lib/status/children.ts";
import { listOf, text } from "../../lib/status/signals.ts";
import { assumedType } from "../../lib/status/well-known-types.ts";

/** A string is a clause that says why they could not be read. */
export type ReadRevisions = WorkloadRevisions | string;

/** For more workloads of one kind in a namespace, one list of it all is quicker than one for each. */
const MAX_SELECTIVE_LISTS = 4;
const CONCURRENT_LISTS = 16;

/** In the same order. Undefined for an object of a kind that keeps no revisions. */
export async function readRevisions(
  client: KubeClient,
  workloads: KubeObject[],
): Promise<(ReadRevisions | undefined)[]> {
  const groups = new Map<string, KubeObject[]>();
  for (const workload of workloads) {
    for (const kind of kindsToList(workload))
      getOrCreate(groups, `${kind} ${workload.metadata.namespace}`, () => []).push(workload);
  }
  const limit = pLimit(CONCURRENT_LISTS);
  const lists = new Map<string, Promise<Map<string | undefined, KubeObject[]>>>();
  const list = async (kind: string, workload: KubeObject): Promise<KubeObject[]> => {
    const { namespace, uid } = workload.metadata;
    const group = `${kind} ${namespace}`;
    const isSelective = (groups.get(group)?.length ?? 0) <= MAX_SELECTIVE_LISTS;
    const labelSelector = isSelective ? childSelector(workload) : undefined;
    const type = assumedType(kind === "Pod" ? "v1" : "apps/v1", kind);
    const listed = getOrCreate(lists, `${group} ${labelSelector}`, () =>
      limit(async () => byOwner(await client.list(type, { namespace, labelSelector }))),
    );
    return (await listed).get(uid) ?? [];
  };
  return Promise.all(
    workloads.map(async (workload) => {
      const [keptIn, pods] = kindsToList(workload);
      if (!keptIn) return undefined;
      try {
        // Without the pods, it is only unknown which revision worked last.
        const related = await Promise.all([
          list(keptIn, workload),
          pods ? list(pods, workload).catch(() => []) : [],
        ]);
        return revisionsOf(workload, related.flat());
      } catch (error) {
        return isStatus(error, 403)
          ? `you may not list ${keptIn}s in ${workload.metadata.namespace}`
          : `its ${keptIn}s cannot be read (${messageOf(error)})`;
      }
    }),
  );
}

function kindsToList(workload: KubeObject): string[] {
  const kind = workloadKindOf(workload);
  if (!kind) return [];
  const needsPods = workload.kind === "DaemonSet" && !(isObserved(workload) && kind.isRolledOut(workload));
  return needsPods ? [kind.keptIn, "Pod"] : [kind.keptIn];
}

function byOwner(objects: KubeObject[]): Map<string | undefined, KubeObject[]> {
  const owned = new Map<string | undefined, KubeObject[]>();
  for (const object of objects) {
    for (const owner of listOf(object.metadata.ownerReferences))
      getOrCreate(owned, text(owner, "uid"), () => []).push(object);
  }
  return owned;
}
