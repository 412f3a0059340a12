import { OPERATOR_LABEL, RECORD_TYPE } from "../../lib/api/names.ts";
import { type ResourceType, resourceName } from "../../lib/kube/resource.ts";
import type { ControlPlane } from "./control-plane.ts";
import { eventually } from "./eventually.ts";
import type { Sidecar } from "./sidecar.ts";

/**
 * Waits for proof that the sidecar has seen the newest object of the type and the newest record, and has no
 * background work due within a minute. What it has not written or announced by then, it never will.
 */
export async function settle({ client }: ControlPlane, sidecar: Sidecar, type: ResourceType): Promise<void> {
  const hasSeen = async (watched: ResourceType, options = {}) => {
    const objects = await client.list(watched, { ...options, metadataOnly: true });
    const newest = Math.max(0, ...objects.map(({ metadata }) => Number(metadata.resourceVersion)));
    return (await sidecar.metric("last_resource_version", { resource: resourceName(watched) })) >= newest;
  };
  const records = { namespace: sidecar.namespace, labelSelector: `${OPERATOR_LABEL}=${sidecar.operator}` };
  const isIdle = async () =>
    (await hasSeen(type)) &&
    (await hasSeen(RECORD_TYPE, records)) &&
    (await sidecar.metric("queue_depth")) === 0;
  // Twice, as a write that ended during the first look has an event of its own.
  await eventually(async () => (await isIdle()) && (await isIdle()));
}
