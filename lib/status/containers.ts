// Reading a pod and its containers.

import { field, type Json } from "../json/json.ts";
import type { KubeObject } from "../json/object.ts";
import { groupKind } from "./related.ts";
import { condition, integer, listOf, text, timeOf } from "./signals.ts";

export function containerNamed({ spec }: KubeObject, name: string | undefined): Json | undefined {
  return ["initContainers", "containers"]
    .flatMap((key) => listOf(field(spec, key)))
    .find((container) => text(container, "name") === name);
}

/** Those that run beside one another, which includes native sidecars. */
export function runningContainers({ spec }: KubeObject): Json[] {
  const sidecars = listOf(field(spec, "initContainers")).filter(isSidecar);
  return [...listOf(field(spec, "containers")), ...sidecars];
}

export function isSidecar(container: Json | undefined): boolean {
  return text(container, "restartPolicy") === "Always";
}

export function portsOf(container: Json | undefined): Json[] {
  return listOf(field(container, "ports"));
}

export function isReady(pod: KubeObject): boolean {
  return condition(pod, "Ready")?.status === "True";
}

export function hasEnded(object: KubeObject): boolean {
  return groupKind(object) === "/Pod" && ["Succeeded", "Failed"].includes(text(object.status, "phase") ?? "");
}

export function containerStatuses({ status }: KubeObject): Json[] {
  return ["initContainerStatuses", "containerStatuses"].flatMap((key) => listOf(field(status, key)));
}

export function restartsOf(status: Json): number {
  return integer(field(status, "restartCount")) ?? 0;
}

/** The kubelet resets a container's back-off once it has run for this long. */
export const RECOVERED_AFTER_MS = 600_000;

/** Such a pod may be ready at this moment, and be killed again in the next. */
export function restartedLately(pod: KubeObject, now: number): boolean {
  return containerStatuses(pod).some(
    (status) =>
      restartsOf(status) > 1 &&
      now - (timeOf(text(status, "lastState", "terminated", "finishedAt")) ?? 0) < RECOVERED_AFTER_MS,
  );
}
