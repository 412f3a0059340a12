// Probes that kill a container, or keep it from being ready. Only Events tell of them.

import { field, type Json } from "../../../json/json.ts";
import type { KubeObject } from "../../../json/object.ts";
import {
  containerNamed,
  containerStatuses,
  portsOf,
  restartsOf,
  runningContainers,
} from "../../../status/containers.ts";
import { integer, text, timeOf } from "../../../status/signals.ts";
import { counted, listed, quoted } from "../../../text/words.ts";
import { eventCount, eventMessage, lastSeen } from "../events.ts";
import { type Problem, REPEATED_WARNINGS } from "../problem.ts";
import { broken, type Examined } from "./examination.ts";

type Probe = "liveness" | "readiness" | "startup";

/** Once a pod has sent 25 Events, the kubelet lets one through in this time. So the latest may be as old. */
const EVENT_GAP_MS = 300_000;
/** A program may refuse connections for this long while it starts. */
const STARTING_MS = 45_000;
/** After SIGKILL and SIGTERM. */
const KILLED = [137, 143];

/** The container that its liveness or startup probe has restarted. */
export async function killingProbe({
  object: pod,
  warnings,
  reader,
  now,
}: Examined): Promise<Problem | undefined> {
  for (const status of containerStatuses(pod)) {
    const name = text(status, "name") ?? "";
    const exit = field(status, "state", "terminated") ?? field(status, "lastState", "terminated");
    const restarts = restartsOf(status);
    if (!exit || restarts === 0 || text(exit, "reason") === "OOMKilled") continue;
    const [startedAt = 0, endedAt = 0] = ["startedAt", "finishedAt"].map((key) => timeOf(text(exit, key)));
    const hasRecovered = field(status, "state", "running") && now - endedAt > EVENT_GAP_MS;
    if (hasRecovered || (field(status, "ready") === true && restarts < 2)) continue;
    const failures = (probe: Probe): KubeObject[] => failuresOf(pod, name, probe, warnings);
    if (failures("liveness").length + failures("startup").length === 0) continue;

    const fields = { "involvedObject.name": pod.metadata.name ?? "", reason: "Killing" };
    const events = await reader.list({ kinds: ["Event"], group: "" }, pod.metadata.namespace, { fields });
    const wasSignalled = KILLED.includes(integer(field(exit, "exitCode")) ?? 0);
    const probe = (["liveness", "startup"] as const).find((each) => {
      const kill = events.objects.find((event) =>
        eventMessage(event)?.includes(`ontainer ${name} failed ${each} probe`),
      );
      // A program that handles SIGTERM may exit with any code.
      if (kill) return wasSignalled || lastSeen(kill) > startedAt - EVENT_GAP_MS;
      const threshold = integer(field(containerNamed(pod, name), `${each}Probe`, "failureThreshold")) ?? 3;
      return wasSignalled && total(failures(each)) >= threshold;
    });
    if (!probe) continue;
    const what = `container ${name} is killed by its ${probeWords(pod, name, probe)}, after ${counted(restarts, "restart")}`;
    const log = { container: name, previous: !field(status, "state", "terminated") };
    return { ...probeProblem(what, { pod, name, probe }, failures(probe)[0]), log };
  }
  return undefined;
}

/** A container that runs, and keeps failing its readiness probe, or is still within the time of its startup probe. */
export function failingReadiness({ object: pod, warnings, now }: Examined): Problem | undefined {
  for (const status of containerStatuses(pod)) {
    const name = text(status, "name") ?? "";
    const startedAt = timeOf(text(status, "state", "running", "startedAt"));
    if (startedAt === undefined || field(status, "ready") === true) continue;
    const ofThisRun = warnings.filter((event) => lastSeen(event) >= startedAt);
    const failures = failuresOf(pod, name, "readiness", ofThisRun);
    const [starting] = failuresOf(pod, name, "startup", ofThisRun);
    const log = { container: name, previous: false };
    if (starting && failures.length === 0 && field(status, "started") !== true) {
      const what = `container ${name} has yet to pass its ${probeWords(pod, name, "startup")}`;
      const { message } = probeProblem(what, { pod, name, probe: "startup" }, starting);
      return { code: "Waiting", message, stuck: false, log };
    }
    if (failures.length === 0) continue;
    const what = `container ${name} fails its ${probeWords(pod, name, "readiness")}`;
    const problem = probeProblem(what, { pod, name, probe: "readiness" }, failures[0]);
    const delayMs =
      1000 * (integer(field(containerNamed(pod, name), "readinessProbe", "initialDelaySeconds")) ?? 0);
    const isOverdue =
      now - startedAt > delayMs + STARTING_MS || otherPorts(pod, name, "readiness") !== undefined;
    return isOverdue && total(failures) >= REPEATED_WARNINGS
      ? { ...problem, log }
      : { code: "Waiting", message: problem.message, stuck: false, log };
  }
  return undefined;
}

function probeProblem(
  what: string,
  { pod, name, probe }: { pod: KubeObject; name: string; probe: Probe },
  failure: KubeObject | undefined,
): Problem {
  const answer = (failure && eventMessage(failure))
    ?.replace(/^\w+ probe (failed|errored)[^:]*:\s*/, "")
    // The bytes of another protocol.
    .replace(/(malformed HTTP response) "\\x.*/s, "$1")
    .trim();
  const declared = otherPorts(pod, name, probe);
  const subject = `the ${probe} probe of container ${quoted(name)}`;
  const spec = field(containerNamed(pod, name), `${probe}Probe`);
  const setting = (key: string, usual: number): number => integer(field(spec, key)) ?? usual;
  const allowed =
    setting("initialDelaySeconds", 0) + setting("periodSeconds", 10) * setting("failureThreshold", 3);
  const message = `${what}${answer ? `: ${answer}` : ""}`;
  if (declared) {
    return broken(`${message}; the container declares only port ${declared}`, {
      correct: `correct the port of ${subject}`,
    });
  }
  if (/malformed HTTP|HTTP response to HTTPS|TLS handshake|server preface/.test(message))
    return broken(`${message}; the port speaks another protocol`, {
      correct: `correct the protocol of ${subject}`,
    });
  if (/statuscode: 40[1345]/.test(message))
    return broken(message, { correct: `correct the path of ${subject}` });
  if (probe !== "readiness" && /refused|time(d )?out|deadline/.test(message)) {
    const correct = `if the program needs more than ${allowed}s to start or answer, allow more time in ${subject}`;
    return broken(message, { correct });
  }
  return broken(message);
}

/** The ports that the pod declares, if the probe asks another. */
function otherPorts(pod: KubeObject, name: string, probe: Probe): string | undefined {
  const { port } = handlerOf(pod, name, probe);
  const isProbed = (each: Json): boolean =>
    [field(each, "containerPort"), field(each, "name")].includes(port);
  // Istio rewrites probes to go through its proxy. A port for health alone is often not declared.
  const own = portsOf(containerNamed(pod, name)).filter(
    (each) => !/metrics|prom/.test(text(each, "name") ?? ""),
  );
  if (port === undefined || port === 15020 || own.length === 0) return undefined;
  if (runningContainers(pod).flatMap(portsOf).some(isProbed)) return undefined;
  return listed(own.map((each) => String(field(each, "containerPort"))));
}

function probeWords(pod: KubeObject, name: string, probe: Probe): string {
  const { kind, port, path = "" } = handlerOf(pod, name, probe);
  return `${probe} probe${kind ? ` (${kind} :${String(port)}${path})` : ""}`;
}

function handlerOf(
  pod: KubeObject,
  name: string,
  probe: Probe,
): { kind?: string; port?: Json; path?: string } {
  const spec = field(containerNamed(pod, name), `${probe}Probe`);
  for (const [key, kind] of Object.entries({ httpGet: "GET", tcpSocket: "TCP", grpc: "gRPC" })) {
    const handler = field(spec, key);
    if (handler) return { kind, port: field(handler, "port"), path: text(handler, "path") };
  }
  return {};
}

/** An Event that names no container may be about any that has such a probe. */
function failuresOf(pod: KubeObject, name: string, probe: Probe, warnings: KubeObject[]): KubeObject[] {
  const hasProbe = field(containerNamed(pod, name), `${probe}Probe`) !== undefined;
  return warnings.filter((event) => {
    const path = text(event, "involvedObject", "fieldPath") ?? text(event, "regarding", "fieldPath");
    return (
      eventMessage(event)?.toLowerCase().startsWith(`${probe} probe `) &&
      (path ? path.endsWith(`{${name}}`) : hasProbe || runningContainers(pod).length < 2)
    );
  });
}

function total(events: KubeObject[]): number {
  return events.reduce((sum, event) => sum + eventCount(event), 0);
}
