// A fault that a pod's status shows, in fuller words and with what to correct.

import { field } from "../../../json/json.ts";
import type { KubeObject } from "../../../json/object.ts";
import { containerNamed, containerStatuses } from "../../../status/containers.ts";
import type { PodFault } from "../../../status/pod-fault.ts";
import { listOf, text, timeOf } from "../../../status/signals.ts";
import { listed, quoted } from "../../../text/words.ts";
import { eventMessage, lastSeen } from "../events.ts";
import type { Problem } from "../problem.ts";
import { broken, type Examined } from "./examination.ts";

export function faultProblem(fault: PodFault, { object: pod, warnings }: Examined): Problem {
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
    const corrections: [RegExp, string][] = [
      [/\bexec\b/, `correct the command or the image of ${subject}`],
      [/runAsNonRoot/, `give a numeric runAsUser other than 0 to ${subject}`],
      [/couldn't find key/, `add that key, or correct what ${subject} asks for`],
    ];
    return broken(words, { correct: corrections.find(([sign]) => sign.test(words))?.[1] });
  }
  const status = containerStatuses(pod).find((each) => text(each, "name") === container);
  const log = container ? { container, previous: !field(status, "state", "terminated") } : undefined;
  const ranAt = timeOf(text(exit, "startedAt")) ?? Infinity;
  if (warnings.some((event) => text(event, "reason") === "FailedPostStartHook" && lastSeen(event) >= ranAt))
    return broken(`${message}; its postStart hook failed`, {
      log,
      correct: `correct the postStart hook of ${subject}`,
    });
  return broken(last ? `${message}: ${last}` : message, { log });
}

export function outOfMemory(message: string, pod: KubeObject, container: string): Problem {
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

/** The layers of the container runtime each wrap an error, and say nothing of its cause. */
export function withoutRuntime(message: string): string {
  return message
    .replace(
      /(rpc error: code = \w+ desc = |(failed to create (containerd|shim) task|OCI runtime create failed|runc create failed|unable to start container process|error during container init): )/g,
      "",
    )
    .replace(/: unknown$/, "");
}
