// Reading a pod's containers.
import { field, type Json } from "../../../json/json.ts";
import type { KubeObject } from "../../../json/object.ts";
import { groupKind } from "../../../status/related.ts";
import { condition, listOf, text } from "../../../status/signals.ts";

export function containersOf({ spec }: KubeObject): Json[] {
  return ["initContainers", "containers"].flatMap((key) => listOf(field(spec, key)));
}

/** Those that run beside one another, which includes native sidecars. */
export function runningContainers({ spec }: KubeObject): Json[] {
  const sidecars = listOf(field(spec, "initContainers")).filter(isSidecar);
  return [...listOf(field(spec, "containers")), ...sidecars];
}

export function isSidecar(container: Json | undefined): boolean {
  return text(container, "restartPolicy") === "Always";
}

export function containerNamed(pod: KubeObject, name: string | undefined): Json | undefined {
  return containersOf(pod).find((container) => text(container, "name") === name);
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
