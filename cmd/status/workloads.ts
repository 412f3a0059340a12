import { OwnerTree } from "../../lib/status/owner-tree.ts";
import { groupKind } from "../../lib/status/related.ts";
import { assumedType } from "../../lib/status/well-known-types.ts";
import type { ClusterReader, Inspected } from "../cluster/reader.ts";
import { serverNow } from "../kubectl/clock.ts";
import type { Target } from "../kubectl/selection.ts";

const PODS = assumedType("v1", "Pod");
const REPLICA_SETS = assumedType("apps/v1", "ReplicaSet");
const JOBS = assumedType("batch/v1", "Job");
const DESCENDANTS: Record<string, Target["type"][]> = {
  "apps/Deployment": [REPLICA_SETS, PODS],
  "apps/ReplicaSet": [PODS],
  "apps/StatefulSet": [PODS],
  "apps/DaemonSet": [PODS],
  "batch/Job": [PODS],
  "batch/CronJob": [JOBS, PODS],
};

/**
 * A workload's own status cannot tell a crash loop from a slow start. So for one that is not healthy, and for a CronJob,
 * whose status says little of its runs, this reads its children, and gives it the health that it has with no argument.
 */
export async function withChildren(reader: ClusterReader, items: Inspected[]): Promise<Inspected[]> {
  const doubtful = new Set(
    items.filter(
      ({ object, assessment }) => assessment.health.health !== "Healthy" || object.kind === "CronJob",
    ),
  );
  const targets = new Map<string, Target>();
  for (const { object } of doubtful) {
    const { namespace } = object.metadata;
    for (const type of DESCENDANTS[groupKind(object)] ?? [])
      targets.set(`${type.kind} ${namespace}`, { type, namespace });
  }
  if (targets.size === 0) return items;
  // Children that may not be read leave the workload as it is.
  const { found } = await reader.inspect([...targets.values()]);
  const tree = new OwnerTree<Inspected>();
  const named = new Set(items.map(({ object }) => object.metadata.uid));
  for (const item of [...found.filter(({ object }) => !named.has(object.metadata.uid)), ...items])
    tree.add(item);
  const now = serverNow();
  return items.map((item) => (doubtful.has(item) ? tree.folded(item, now) : item));
}
