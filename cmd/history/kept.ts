import { readStamp } from "../../lib/api/stamp.ts";
import { workloadKindOf } from "../../lib/history/workloads/kinds.ts";
import { revisionsOf } from "../../lib/history/workloads/revisions.ts";
import type { Assessed } from "../../lib/status/assess.ts";
import type { Loaded } from "../cluster/load.ts";
import type { ClusterReader, InCluster } from "../cluster/reader.ts";
import { type ReadRevisions, readRevisions } from "./read-revisions.ts";

/** A sidecar knows more than a workload's revisions, and its rules may redact what a ReplicaSet shows. */
export function usesKeptRevisions({ object, tracker }: Assessed): boolean {
  return workloadKindOf(object) !== undefined && !tracker && !readStamp(object);
}

/** What Kubernetes keeps of each workload that no sidecar tracks. One with no revision is left out. */
export async function keptRevisions({
  found,
  reader,
  saved,
}: Omit<Loaded, "targets">): Promise<Map<Assessed, ReadRevisions>> {
  const items = found.filter(usesKeptRevisions);
  const workloads = items.map(({ object }) => object);
  const all = reader
    ? await readRevisions(await reader.session.client(), workloads)
    : await Promise.all(
        workloads.map(async (each) => saved && revisionsOf(each, (await saved.children(each)).objects)),
      );
  return new Map(
    items.flatMap((item, index) => {
      const revisions = all[index];
      return revisions && (typeof revisions === "string" || revisions.all.length > 0)
        ? [[item, revisions]]
        : [];
    }),
  );
}

export async function keptRevisionsOf(
  reader: ClusterReader,
  item: InCluster,
): Promise<ReadRevisions | undefined> {
  return (await keptRevisions({ reader, found: [item] })).get(item);
}
