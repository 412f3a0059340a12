// A node whose runtime or network plugin is broken fails every new pod in the same words.

import type { KubeObject } from "../../../json/object.ts";
import { workloadOf } from "../../../status/pod-origin.ts";
import { stubOf } from "../../../status/related.ts";
import { text } from "../../../status/signals.ts";
import { kubectl } from "../../../text/words.ts";
import { eventMessage, lastSeen } from "../events.ts";
import type { Problem } from "../problem.ts";
import type { Examined } from "./examination.ts";

const REASON = "FailedCreatePodSandBox";
/** Two workloads may share a mistake in their templates, such as a RuntimeClass. */
const MIN_WORKLOADS = 3;
/** The kubelet sends a warning that repeats about this often, once it has sent many. */
const SAME_TIME_MS = 300_000;
/** What makes one incident of this warning, if several workloads on the pod's node have it. */
export async function sandboxFaultOfNode(
  warning: KubeObject,
  { object: pod, reader }: Examined,
): Promise<Pick<Problem, "sharedBy" | "action">> {
  const name = text(pod.spec, "nodeName");
  if (!name || text(warning, "reason") !== REASON) return {};
  const fields = { "involvedObject.kind": "Pod", reason: REASON };
  const { objects } = await reader.list({ kinds: ["Event"], group: "" }, undefined, { fields });
  const words = withoutPod(warning);
  const workloads = objects
    .filter(
      (event) =>
        text(event, "source", "host") === name &&
        lastSeen(event) >= lastSeen(warning) - SAME_TIME_MS &&
        withoutPod(event) === words,
    )
    .map((event) => `${event.metadata.namespace}/${workloadOf(podOf(event))}`);
  if (new Set(workloads).size < MIN_WORKLOADS) return {};
  const describe = kubectl("describe", stubOf({ apiVersion: "v1", kind: "Node", name }));
  return {
    sharedBy: `sandboxes on ${name}: ${words}`,
    action: `several workloads fail alike on one node, so check its container runtime and network plugin: ${describe}`,
  };
}

function podOf(event: KubeObject): string {
  return text(event, "involvedObject", "name") ?? "";
}

/** Without the words that hold the pod's name, its uid or its sandbox's id. */
function withoutPod(event: KubeObject): string {
  return (eventMessage(event) ?? "")
    .replace("(combined from similar events): ", "")
    .split(" ")
    .filter((word) => !word.includes(podOf(event)) && !/[\da-f-]{32}/.test(word))
    .join(" ");
}
