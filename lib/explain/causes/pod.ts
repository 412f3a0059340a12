import { field, type Json } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { containerStatuses, lastCrash } from "../../status/profiles/pods.ts";
import { groupKind } from "../../status/related.ts";
import { integer, text } from "../../status/signals.ts";
import { counted } from "../../text/words.ts";

type ContainerFault = {
  code: "Crashing" | "OutOfMemory" | "Exited" | "ImagePull" | "CannotStart";
  container: string;
  message: string;
};

const STARTING = ["ContainerCreating", "PodInitializing"];

/** The first container that keeps a Pod from running, by the kubelet's reasons. */
export function containerFault(pod: KubeObject): ContainerFault | undefined {
  if (groupKind(pod) !== "/Pod") return undefined;
  const restarts = text(pod.spec, "restartPolicy") !== "Never";
  return containerStatuses(pod)
    .map((status) => faultOf(pod, status, restarts))
    .find(Boolean);
}

function faultOf(pod: KubeObject, status: Json, restarts: boolean): ContainerFault | undefined {
  const container = text(status, "name") ?? "";
  const waiting = text(status, "state", "waiting", "reason");
  if (waiting && STARTING.includes(waiting)) return undefined;
  if (waiting && waiting !== "CrashLoopBackOff") {
    const detail = text(status, "state", "waiting", "message");
    const message = `container ${container} is in ${waiting}${detail ? `: ${detail}` : ""}`;
    return { code: /Image/.test(waiting) ? "ImagePull" : "CannotStart", container, message };
  }
  const ended = field(status, "state", "terminated");
  const exit = ended ?? field(status, "lastState", "terminated");
  const [exitCode, reason] = [integer(field(exit, "exitCode")), text(exit, "reason")];
  const count = integer(field(status, "restartCount")) ?? 0;
  if (!waiting && !(ended ? exitCode : lastCrash(pod, status))) return undefined;
  const how = `exited with code ${exitCode}${reason && reason !== "Error" ? ` (${reason})` : ""}`;
  const parts = [
    waiting ? `is in ${waiting}${exit ? `: it ${how}` : ""}` : how,
    count > 0 && `after ${counted(count, "restart")}`,
  ];
  const code = reason === "OOMKilled" ? "OutOfMemory" : restarts && !ended ? "Crashing" : "Exited";
  return { code, container, message: `container ${container} ${parts.filter(Boolean).join(", ")}` };
}

export function hasEnded(object: KubeObject): boolean {
  return groupKind(object) === "/Pod" && ["Succeeded", "Failed"].includes(text(object.status, "phase") ?? "");
}
