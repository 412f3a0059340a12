// Why a pod does not run, in more detail than its status gives: from its spec, its Events and the objects it needs.

import { field, isObject, type Json } from "../../../json/json.ts";
import { containerStatuses, hasEnded } from "../../../status/containers.ts";
import { podFault } from "../../../status/pod-fault.ts";
import { foundObject } from "../../../status/related.ts";
import { listOf, text } from "../../../status/signals.ts";
import { kubectl, listed, quoted } from "../../../text/words.ts";
import { type Link, linkTo } from "../link.ts";
import { broken, type Examination, type Examined } from "./examination.ts";
import { faultProblem } from "./pod-failure.ts";
import { startProblem } from "./pod-start.ts";
import { killingProbe } from "./probes.ts";
import { examineUnscheduled } from "./scheduling.ts";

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
