// Why a pod whose status shows no fault is not ready.

import { field } from "../../../json/json.ts";
import type { KubeObject } from "../../../json/object.ts";
import { containerNamed, hasEnded, isReady, isSidecar } from "../../../status/containers.ts";
import { condition, conditionsOf, listOf, text, timeOf } from "../../../status/signals.ts";
import { age, listed } from "../../../text/words.ts";
import { eventCount, eventWords, lastSeen } from "../events.ts";
import { currentWarnings, type Problem, REPEATED_WARNINGS } from "../problem.ts";
import { ageOf, broken, type Examined } from "./examination.ts";
import { outOfMemory, withoutRuntime } from "./pod-failure.ts";
import { failingReadiness } from "./probes.ts";
import { sandboxFaultOfNode } from "./sandbox.ts";

/** Most init containers take seconds. A migration may take longer, so this is only a likely cause. */
const SLOW_INIT_MS = 120_000;

/** A volume may take a few tries to attach. */
const SLOW_START_MS = 60_000;

/** The kubelet's reasons for not starting a pod. Any other warning is checked against pods that are ready. */
const BLOCKS_START =
  /^(Failed(Mount|AttachVolume|MapVolume|CreatePod\w+|PostStartHook|Sync)?|NetworkNotReady)$/;

/** The kubelet goes on after these, or they are read with the probe or the container that they are about. */
const NO_CAUSE =
  /^(MissingClusterDNS|DNSConfigForming|FailedToRetrieveImagePullSecret|FailedScheduling|Unhealthy|ProbeWarning|BackOff)$/;

/** For a pod that has no fault by its status, and is not ready. */
export async function startProblem(examined: Examined): Promise<Problem | undefined> {
  const { object: pod, problem, now } = examined;
  if (!problem || hasEnded(pod) || isReady(pod)) return undefined;
  const found = runningInit(pod, now) ?? failingReadiness(examined) ?? (await blockingWarning(examined));
  if (found) return found;
  const gates = listOf(field(pod.spec, "readinessGates")).flatMap(
    (gate) => text(gate, "conditionType") ?? [],
  );
  const closed = gates.filter((type) => condition(pod, type)?.status !== "True");
  const isGated = closed.length > 0 && condition(pod, "ContainersReady")?.status === "True";
  return isGated ? { ...problem, message: `it waits for readiness gate ${listed(closed)}` } : undefined;
}

function runningInit(pod: KubeObject, now: number): Problem | undefined {
  for (const status of listOf(field(pod.status, "initContainerStatuses"))) {
    const container = text(status, "name") ?? "";
    const startedAt = timeOf(text(status, "state", "running", "startedAt"));
    if (startedAt === undefined || isSidecar(containerNamed(pod, container))) continue;
    const stuck = now - startedAt > SLOW_INIT_MS;
    return {
      code: stuck ? "Blocking" : "Waiting",
      message: `init container ${container} is still running after ${age(now - startedAt)}`,
      stuck,
      log: { container, previous: false },
    };
  }
  return undefined;
}

async function blockingWarning(examined: Examined): Promise<Problem | undefined> {
  const { object: pod, warnings, now } = examined;
  const reasonOf = (event: KubeObject): string => text(event, "reason") ?? "";
  const hasStarted = text(pod.status, "phase") !== "Pending";
  // A pod whose sandbox keeps failing has conditions that keep changing.
  const candidates = (hasStarted ? currentWarnings(pod, warnings) : unresolved(pod, warnings)).filter(
    (event) => !NO_CAUSE.test(reasonOf(event)),
  );
  const [other] = candidates;
  const warning =
    candidates.find((event) => BLOCKS_START.test(reasonOf(event))) ??
    (other && !(await readyPodsHave(other, examined)) ? other : undefined);
  if (!warning) return undefined;
  const message = withoutRuntime(eventWords(warning));
  const [first] = listOf(field(pod.spec, "containers"));
  if (/OOM-killed/.test(message)) return outOfMemory(message, pod, text(first, "name") ?? "");
  const times = candidates
    .filter((event) => reasonOf(event) === reasonOf(warning))
    .reduce((sum, event) => sum + eventCount(event), 0);
  const repeats = times >= REPEATED_WARNINGS || (times > 1 && ageOf(pod, now) > SLOW_START_MS);
  return repeats
    ? broken(message, await sandboxFaultOfNode(warning, examined))
    : { code: "Warning", message, stuck: true, once: true };
}

/** Those since its last step forward. Once a pod has its sandbox, its volumes are mounted and its network is up. */
function unresolved(pod: KubeObject, warnings: KubeObject[]): KubeObject[] {
  const since = Math.max(
    timeOf(pod.metadata.creationTimestamp) ?? 0,
    ...conditionsOf(pod).map((each) => (each.status === "True" && each.since) || 0),
  );
  return warnings.filter((event) => lastSeen(event) >= since);
}

async function readyPodsHave(warning: KubeObject, { object: pod, reader }: Examined): Promise<boolean> {
  const fields = { "involvedObject.kind": "Pod", reason: text(warning, "reason") ?? "" };
  const { objects } = await reader.list({ kinds: ["Event"], group: "" }, pod.metadata.namespace, { fields });
  const names = new Set(objects.flatMap((event) => text(event, "involvedObject", "name") ?? []));
  const others = [...names].filter((name) => name !== pod.metadata.name).slice(0, 4);
  const lookups = await reader.get(others.map((name) => ({ from: pod, kinds: ["Pod"], group: "", name })));
  return lookups.some((lookup) => lookup?.result === "found" && isReady(lookup.object));
}
