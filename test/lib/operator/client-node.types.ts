// Never run. `npm run typecheck` proves that client-node's types compile as arguments.
import type { KubeConfig, KubernetesObject, V1ConfigMap, V1ObjectMeta } from "@kubernetes/client-node";
import { connect, createOrUpdate, Scheme, Sidecar, Steps } from "kubectl-reconcile";
import * as v from "valibot";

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
  const kind = { apiVersion: "v1", kind: "ConfigMap" } as const;
  const scheme = new Scheme().register(kind, v.object({ data: v.unknown() }));
  await new Steps<V1ConfigMap>(kind, { kubeconfig, scheme }).run(map);
}
