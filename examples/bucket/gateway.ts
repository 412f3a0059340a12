// A Kubernetes child of a Bucket: a Deployment that serves it.
import type { V1Deployment } from "@kubernetes/client-node";
import { type Client, createOrUpdate, type StepFunction, waiting } from "kubectl-reconcile";
import type { Bucket } from "./bucket.ts";

const DEPLOYMENT = { apiVersion: "apps/v1", kind: "Deployment" };

/** `cached` looks a Deployment up in an informer. */
export function gatewayStep(
  client: Client,
  cached: (name: string) => V1Deployment | undefined,
): StepFunction<Bucket> {
  return async (bucket) => {
    const { namespace, name = "", uid } = bucket.metadata ?? {};
    const { image } = bucket.spec;
    const gateway: V1Deployment = { ...DEPLOYMENT, metadata: { namespace, name } };
    if (!image) {
      const isOwned = cached(name)?.metadata?.ownerReferences?.some((owner) => owner.uid === uid);
      if (isOwned) await client.delete(gateway);
      return undefined;
    }
    await createOrUpdate(client, gateway, () => setImage(gateway, bucket, image));
    return isReady(gateway) ? undefined : waiting(`the Deployment ${name} is not ready`);
  };
}

/** It keeps what the API server has defaulted, so that a pass with nothing to change writes nothing. */
function setImage(gateway: V1Deployment, bucket: Bucket, image: string): void {
  const { apiVersion = "", kind = "", metadata: { name = "", uid = "" } = {} } = bucket;
  const labels = { "demo.example.com/gateway": name };
  const pod = gateway.spec?.template.spec;
  const containers = [{ ...pod?.containers[0], name: "gateway", image }];
  const template = { metadata: { ...gateway.spec?.template.metadata, labels }, spec: { ...pod, containers } };
  gateway.spec = { ...gateway.spec, selector: { matchLabels: labels }, template };
  gateway.metadata = {
    ...gateway.metadata,
    ownerReferences: [{ apiVersion, kind, name, uid, controller: true }],
  };
}

function isReady({ metadata, status = {} }: V1Deployment): boolean {
  const { observedGeneration, replicas = 0, updatedReplicas = 0, availableReplicas = 0 } = status;
  return observedGeneration === metadata?.generation && updatedReplicas >= replicas && availableReplicas > 0;
}
