// The sidecar in a Deployment of its own, for an operator whose pod cannot be changed.
import type { V1DeploymentSpec, V1PodSpec } from "@kubernetes/client-node";
import { field, type JsonObject } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { companionLabels } from "./companions.ts";
import type { Injection } from "./options.ts";
import { burstableResources } from "./resources.ts";
import { companionName, SIDECAR, sidecarContainer, sidecarVolumes } from "./sidecar.ts";

const COMPONENT_LABEL = "app.kubernetes.io/component";

export function standaloneDeployment(injection: Injection): KubeObject {
  const { operator, namespace, flags } = injection;
  const name = companionName(operator);
  // A Deployment's selector cannot change, so these must stay as they are in every release.
  const labels = {
    "app.kubernetes.io/name": SIDECAR,
    "app.kubernetes.io/instance": operator,
    [COMPONENT_LABEL]: "standalone",
  };
  const pod: V1PodSpec = {
    serviceAccountName: name,
    // The sidecar mounts a token of its own.
    automountServiceAccountToken: false,
    nodeSelector: { "kubernetes.io/os": "linux" },
    securityContext: { seccompProfile: { type: "RuntimeDefault" } },
    containers: [],
  };
  const { restartPolicy: _onlyForInitContainers, ...container } = sidecarContainer(pod, injection);
  const containers = [{ ...container, resources: burstableResources(flags.memory, true) }];
  const spec: V1DeploymentSpec = {
    replicas: 1,
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { ...pod, containers, volumes: sidecarVolumes(pod, injection) } },
  };
  const metadata = { name, namespace, labels: { ...labels, ...companionLabels(operator, namespace) } };
  return { apiVersion: "apps/v1", kind: "Deployment", metadata, spec: spec as object as JsonObject };
}

export function isStandalone({ metadata }: KubeObject): boolean {
  return (
    field(metadata.labels, "app.kubernetes.io/name") === SIDECAR &&
    field(metadata.labels, COMPONENT_LABEL) === "standalone"
  );
}
