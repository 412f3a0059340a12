// The containers that are told the sidecar's address.
import type { V1Container, V1EnvVar, V1PodSpec } from "@kubernetes/client-node";
import { field } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { podOf } from "./pod-spec.ts";
import { ADDRESS_VARIABLE } from "./sidecar.ts";

const DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container";

/** The one container that mounts the socket, and so may call the sidecar. `given` is `--container`. */
export function socketCaller(workload: KubeObject, given?: string): V1Container {
  const pod = podOf(workload);
  const preferred = field(workload.spec, "template", "metadata", "annotations", DEFAULT_CONTAINER);
  const usual = pod.containers.find(({ name }) => name === preferred) ?? pod.containers[0];
  const caller = namedContainer(pod, given ?? usual?.name);
  if (caller.env?.some(isAddress)) {
    throw new Error(
      `the container ${caller.name} sets ${ADDRESS_VARIABLE}: remove it, since inject sets it to the socket`,
    );
  }
  return caller;
}

export function namedContainer({ containers }: V1PodSpec, wanted: string | undefined): V1Container {
  const found = containers.find(({ name }) => name === wanted);
  if (found) return found;
  throw new Error(
    `the pod has no container "${wanted}"; it has ${containers.map(({ name }) => name).join(", ")}`,
  );
}

export function isAddress({ name }: V1EnvVar): boolean {
  return name === ADDRESS_VARIABLE;
}

/** In the annotation, marks a container that set the address itself, so that `--remove` leaves it. */
export function ownAddressKey({ name }: V1Container): string {
  return `ownAddress/${name}`;
}
