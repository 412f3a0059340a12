import type { V1Container, V1PodSpec, V1ResourceRequirements } from "@kubernetes/client-node";
import { allContainers } from "./pod-spec.ts";

/** From the sizing in docs/reference/performance.md. deploy/kustomize has the same figures, and a test compares them. */
export const DEFAULT_RESOURCES = {
  cpuRequest: "10m",
  /** Set only where the pod's QoS class, or a quota, needs a CPU limit. */
  cpuLimit: "500m",
  memoryRequest: "96Mi",
  memoryLimit: "192Mi",
  /** Generous, because the kubelet evicts the whole pod past it. */
  disk: "1Gi",
};

/** The resources that leave the pod in its QoS class. */
export function sidecarResources(pod: V1PodSpec, memoryLimit?: string): V1ResourceRequirements | undefined {
  const containers = allContainers(pod);
  const isBestEffort = !containers.some(hasResources);
  // Pod-level resources set the class and cap the sidecar; a request on top might not fit inside them.
  if (hasResources(pod) || isBestEffort) {
    if (!memoryLimit) return undefined;
    throw new Error(
      hasResources(pod)
        ? "--memory does not apply to a pod with pod-level resources: raise those instead"
        : "--memory would take the pod out of the BestEffort class: give the operator resources first",
    );
  }
  const cpu = DEFAULT_RESOURCES.cpuLimit;
  const memory = memoryLimit ?? DEFAULT_RESOURCES.memoryLimit;
  if (containers.every(isGuaranteed)) return { requests: { cpu, memory }, limits: { cpu, memory } };
  // A quota on CPU limits refuses a pod in which any container lacks one.
  const cpuLimited = containers.every((container) => amount(container, "limits", "cpu") > 0);
  return burstableResources(memory, cpuLimited);
}

export function burstableResources(
  memoryLimit: string | undefined,
  cpuLimited: boolean,
): V1ResourceRequirements {
  const { cpuRequest, cpuLimit: cpu, memoryRequest } = DEFAULT_RESOURCES;
  const memory = memoryLimit ?? DEFAULT_RESOURCES.memoryLimit;
  return {
    requests: {
      cpu: cpuRequest,
      memory: parseQuantity(memory) < parseQuantity(memoryRequest) ? memory : memoryRequest,
    },
    limits: { ...(cpuLimited && { cpu }), memory },
  };
}

type Sized = Pick<V1Container, "resources">;

function hasResources(sized: Sized): boolean {
  return ["cpu", "memory"].some(
    (name) => amount(sized, "requests", name) + amount(sized, "limits", name) > 0,
  );
}

function isGuaranteed(sized: Sized): boolean {
  return ["cpu", "memory"].every((name) => {
    const limit = amount(sized, "limits", name);
    // An absent request defaults to the limit.
    const request = sized.resources?.requests?.[name] === undefined ? limit : amount(sized, "requests", name);
    return limit > 0 && request === limit;
  });
}

/** In thousandths, the finest step that the server keeps. */
function amount({ resources }: Sized, bound: "requests" | "limits", name: string): number {
  return Math.round(parseQuantity(String(resources?.[bound]?.[name] ?? 0)) * 1000) || 0;
}

/** A Kubernetes quantity, or NaN. */
export function parseQuantity(text: string): number {
  const [, number, suffix = ""] =
    /^(\+?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)([KMGTPE]i|[numkMGTPE])?$/.exec(text) ?? [];
  const scale = suffix.endsWith("i")
    ? 1024 ** (1 + "KMGTPE".indexOf(suffix.charAt(0)))
    : 1000 ** ("num kMGTPE".indexOf(suffix || " ") - 3);
  return Number(number) * scale;
}
