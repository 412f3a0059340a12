// Never run. `npm run typecheck` proves that client-node's types compile as arguments.
import type { KubeConfig, KubernetesObject, V1ConfigMap, V1ObjectMeta } from "@kubernetes/client-node";
import { connect, createOrUpdate, Sidecar, Steps } from "kubectl-reconcile";

export async function accepts(
  kubeconfig: KubeConfig,
  object: KubernetesObject,
  map: V1ConfigMap,
  metadata: V1ObjectMeta,
): Promise<void> {
  const client = await connect({ kubeconfig });
  for (const each of [object, map, { apiVersion: "v1", kind: "ConfigMap", metadata }]) {
    await client.create(each);
    await client.update(each);
    await client.patch(each, {});
    await client.delete(each);
    await createOrUpdate(client, each, () => {});
    await new Sidecar().reconcile(each, () => {});
  }
  await new Steps<V1ConfigMap>({ apiVersion: "v1", kind: "ConfigMap" }, { kubeconfig }).run(map);
}
