// Why a pod does not run, in more detail than its status gives: from its spec, its Events and the objects it needs.
import { field, isObject, type Json } from "../../../json/json.ts";
import type { KubeObject } from "../../../json/object.ts";
import { containerStatuses, type PodFault, podFault } from "../../../status/pod-fault.ts";
import { foundObject } from "../../../status/related.ts";
import { condition, conditionsOf, listOf, text, timeOf } from "../../../status/signals.ts";
import { age, kubectl, listed, quoted } from "../../../text/words.ts";
import { eventCount, eventMessage, eventWords, lastSeen } from "../events.ts";
import { type Link, linkTo } from "../link.ts";
import { currentWarnings, type Problem, REPEATED_WARNINGS } from "../problem.ts";
import { containerNamed, hasEnded, isReady, isSidecar } from "./containers.ts";
import { ageOf, broken, type Examination, type Examined } from "./examination.ts";
import { failingReadiness, killingProbe } from "./probes.ts";
import { sandboxFaultOfNode } from "./sandbox.ts";
import { examineUnscheduled } from "./scheduling.ts";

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

export async function examinePod(examined: Examined): Promise<Examination> {
  const { object: pod, now } = examined;
  const fault = podFault(pod, now);
  const isUnscheduled = text(pod.status, "phase") === "Pending" && !text(pod.spec, "nodeName");
  if (fault?.code === "Unschedulable" || (isUnscheduled && !fault && containerStatuses(pod).length === 0))
    return examineUnscheduled(examined);
  const probe = hasEnded(pod) ? undefined : await killingProbe(examined);
  const problem =
    (fault?.code === "OutOfMemory" ? undefined : probe) ??
    (fault ? faultProblem(fault, examined) : await startProblem(examined));
  const links = problem ? await missingKey(examined, problem.message) : [];
  return { problem, links };
}

function faultProblem(fault: PodFault, { object: pod, warnings }: Examined): Problem {
  const { code, container = "", message, exit } = fault;
  const subject = `container ${quoted(container)}`;
  if (code === "ImagePull") return imageProblem(fault, pod, warnings);
  if (code === "Evicted") {
    const limit = /EmptyDir volume "(.*?)"/.exec(message)?.[1];
    const correct = limit
      ? `write less to volume ${quoted(limit)}, or raise its sizeLimit`
      : /ephemeral (local )?storage/.test(message)
        ? "write less to local disk, or raise the ephemeral-storage limit"
        : undefined;
    return broken(message, { correct });
  }
  const last = text(exit, "message")?.trim().split("\n").at(-1);
  if (text(exit, "reason") === "OOMKilled" || /OOM-killed/.test(last ?? message))
    return outOfMemory(last ? `${message}: ${withoutRuntime(last)}` : message, pod, container);
  if (code === "CannotStart" || /StartError|ContainerCannotRun/.test(text(exit, "reason") ?? "")) {
    const words = withoutRuntime(last ? `${message}: ${last}` : message);
    const correct = /\bexec\b/.test(words)
      ? `correct the command or the image of ${subject}`
      : /runAsNonRoot/.test(words)
        ? `give a numeric runAsUser other than 0 to ${subject}`
        : undefined;
    return broken(words, { correct });
  }
  const status = containerStatuses(pod).find((each) => text(each, "name") === container);
  const log = container ? { container, previous: !field(status, "state", "terminated") } : undefined;
  return broken(last ? `${message}: ${last}` : message, { log });
}

function outOfMemory(message: string, pod: KubeObject, container: string): Problem {
  const limit = text(containerNamed(pod, container), "resources", "limits", "memory");
  const correct = `${limit ? "raise the memory limit" : "raise the memory request"} of container ${quoted(container)}`;
  return broken(`${message}${limit ? `; its memory limit is ${limit}` : ""}`, { correct });
}

function imageProblem(
  { container = "", message, reason }: PodFault,
  pod: KubeObject,
  warnings: KubeObject[],
): Problem {
  const image = text(containerNamed(pod, container), "image") ?? "";
  const saying = (pattern: RegExp): string | undefined =>
    warnings.map((event) => eventMessage(event) ?? "").find((words) => pattern.test(words));
  // Before Kubernetes 1.32 a back-off does not repeat the error.
  const pull = /Back-off pulling image "[^"]*"$/.test(message) ? saying(/^Failed to pull image/) : undefined;
  // Each layer of the runtime names the image again.
  const error = /^.*(?:image|reference) "[^"]*": (.+)/s.exec(pull?.includes(image) ? pull : message)?.[1];
  const words =
    error && image
      ? `container ${container} is in ${reason} for ${image}: ${error.replace(`${image}: `, "").replace(/^failed to do request: \w+ "[^"]*": /, "")}`
      : message;
  const subject = `container ${quoted(container)}`;
  const secrets = listOf(field(pod.spec, "imagePullSecrets")).flatMap((each) => text(each, "name") ?? []);
  const unreadSecret = /\((.*?)\)/.exec(saying(/^Unable to retrieve some image pull secrets/) ?? "")?.[1];
  if (/\b40[13]\b|unauthorized|authoriz|denied|no basic auth/i.test(error ?? "")) {
    if (unreadSecret) {
      const action = `create the image pull Secret ${quoted(unreadSecret)} in ${quoted(pod.metadata.namespace ?? "")}`;
      return broken(`${words}; its image pull Secret ${unreadSecret} cannot be read`, { action });
    }
    return secrets.length > 0
      ? broken(words, {
          correct: `check the login in ${listed(secrets.map(quoted))}, and the image of ${subject}`,
        })
      : broken(`${words}; the pod has no imagePullSecrets`, {
          correct: `add imagePullSecrets, or correct the image of ${subject}`,
        });
  }
  if (/no such host|name resolution|server misbehaving/.test(words))
    return broken(words, { correct: `correct the registry in the image of ${subject}` });
  if (/dial (tcp|udp)|timeout|x509|toomanyrequests/.test(words))
    return broken(words, {
      correct: `see that the node can pull from that registry, or change the image of ${subject}`,
    });
  return broken(words, { correct: `correct the image of ${subject}` });
}

/** For a pod that has no fault by its status, and is not ready. */
async function startProblem(examined: Examined): Promise<Problem | undefined> {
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

/** The ConfigMap or Secret that lacks a key. A Secret's keys are not listed, as they come only with its data. */
async function missingKey({ object: pod, reader }: Examined, message: string): Promise<Link[]> {
  const [, envKey, envKind, envName] =
    /couldn't find key (\S+) in (ConfigMap|Secret) [^/]+\/(\S+)/.exec(message) ?? [];
  const [, volumeName, volumeKey] =
    /volume "(.*?)" : .*references non-existent \w+ key: (\S+)/.exec(message) ?? [];
  const volume: Json | undefined = listOf(field(pod.spec, "volumes")).find(
    (each) => text(each, "name") === volumeName,
  );
  const secretName = text(volume, "secret", "secretName");
  const [key, name] = [envKey ?? volumeKey, envName ?? secretName ?? text(volume, "configMap", "name")];
  if (!key || !name) return [];
  const kind = envKind ?? (secretName ? "Secret" : "ConfigMap");
  const config = foundObject((await reader.get([{ from: pod, kinds: [kind], group: "", name }]))[0]);
  if (!config) return [];
  const keys = ["data", "binaryData"]
    .map((part) => field(config, part))
    .flatMap((data) => (isObject(data) ? Object.keys(data) : []));
  // It was added since, and the kubelet has yet to try again.
  if (keys.includes(key)) return [];
  const has = kind === "Secret" ? "" : keys.length > 0 ? `; it has ${listed(keys, 8)}` : "; it is empty";
  const action = `add ${quoted(key)} to it, or have the pod ask for a key that it has: ${kubectl("describe", config)}`;
  return [linkTo("reference", config, broken(`it has no key ${key}${has}`, { action }))];
}

/** The layers of the container runtime each wrap an error, and say nothing of its cause. */
function withoutRuntime(message: string): string {
  return message
    .replace(
      /(rpc error: code = \w+ desc = |(failed to create (containerd|shim) task|OCI runtime create failed|runc create failed|unable to start container process|error during container init): )/g,
      "",
    )
    .replace(/: unknown$/, "");
}
