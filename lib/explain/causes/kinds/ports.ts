// Whether a Service's ports reach those of the pods that it selects.
import { field, type Json } from "../../../json/json.ts";
import type { KubeObject } from "../../../json/object.ts";
import { portsOf, runningContainers } from "../../../status/containers.ts";
import { foundObject } from "../../../status/related.ts";
import { listOf, text } from "../../../status/signals.ts";
import { listed, quoted } from "../../../text/words.ts";
import type { Problem } from "../problem.ts";
import { broken, type Examined } from "./examination.ts";

/** A container that declares only such ports often serves on another. */
const SIDE_PORT = /metric|prom|health|probe|admin|debug|pprof|monitor|telemetry|status/i;

/** Kubernetes makes no endpoint for a name that no container has. Charts leave such a port in for a feature that is off. */
export async function unnamedPort(examined: Examined, pods: KubeObject[]): Promise<Problem | undefined> {
  const { object: service } = examined;
  const declared = pods.flatMap(runningContainers).flatMap(portsOf);
  const ports = listOf(field(service.spec, "ports"));
  const missing = ports.filter(
    (port) => typeof targetOf(port) === "string" && !declared.some((each) => serves(each, port)),
  );
  const [first] = missing;
  const matters =
    missing.length === ports.length || missing.some((port) => !SIDE_PORT.test(String(targetOf(port))));
  if (!first || !matters || (await hasEndpoint(examined, first))) return undefined;
  const message = `its targetPort ${portWords(first)} names no port of its pods, which have ${declaredWords(declared)}`;
  return broken(message, { correct: "correct the targetPort", likely: missing.length < ports.length });
}

/** What Kubernetes has resolved is better evidence than our reading of the pods. Older dumps have only Endpoints. */
async function hasEndpoint({ object: { metadata, spec }, reader }: Examined, port: Json): Promise<boolean> {
  const labels = `kubernetes.io/service-name=${metadata.name}`;
  const slices = await reader.list(
    { kinds: ["EndpointSlice"], group: "discovery.k8s.io" },
    metadata.namespace,
    { labels },
  );
  const fields = { "metadata.name": metadata.name ?? "" };
  const older =
    slices.unsaved &&
    (await reader.list({ kinds: ["Endpoints"], group: "" }, metadata.namespace, { fields }));
  const groups = older ? older.objects.flatMap((each) => listOf(field(each, "subsets"))) : slices.objects;
  const isOnly = listOf(field(spec, "ports")).length === 1;
  const isResolved = (each: Json): boolean =>
    Boolean(field(each, "port")) && (isOnly || text(each, "name") === text(port, "name"));
  // Endpoints list an address only under a port that was resolved.
  return groups.some(
    (group) => (isOnly && field(group, "addresses")) || listOf(field(group, "ports")).some(isResolved),
  );
}

/**
 * A container may listen on a port that it does not declare. So this counts only where every container declares
 * ports, the Service reaches none of them, and nothing else in the pod's spec names the port.
 */
export async function undeclaredPort(
  { object: service, reader }: Examined,
  pods: KubeObject[],
): Promise<Problem | undefined> {
  const containers = pods.flatMap(runningContainers);
  const declared = containers.flatMap(portsOf);
  const ports = listOf(field(service.spec, "ports"));
  const [port] = ports;
  const isMain = (each: Json): boolean => !SIDE_PORT.test(text(each, "name") ?? "");
  if (!port || isHeadless(service) || ports.some((each) => declared.some((one) => serves(one, each))))
    return undefined;
  const namesake = declared.find((each) => field(each, "containerPort") === targetOf(port));
  if (namesake) {
    const message = `it sends ${protocolOf(port)} to port ${String(targetOf(port))}, which its pods declare as ${protocolOf(namesake)}`;
    return broken(message, {
      correct: `correct the protocol of port ${quoted(String(field(port, "port")))}`,
      likely: true,
    });
  }
  const isSideService = !ports.some(isMain) || /metrics|webhook/.test(service.metadata.name ?? "");
  if (isSideService || !declared.some(isMain) || containers.some((each) => portsOf(each).length === 0))
    return undefined;

  const name = pods[0]?.metadata.name ?? "";
  const whole = foundObject((await reader.get([{ from: service, kinds: ["Pod"], group: "", name }]))[0]);
  const settings = (whole ? runningContainers(whole) : []).flatMap((container) =>
    ["command", "args", "env", "livenessProbe", "readinessProbe", "startupProbe"].map((key) =>
      field(container, key),
    ),
  );
  const numbers = new Set(JSON.stringify(settings).match(/\d+/g));
  if (!whole || ports.some((each) => numbers.has(String(targetOf(each))))) return undefined;
  const message = `its targetPort is ${portWords(port)}, and its pods declare only ${declaredWords(declared)}`;
  return broken(message, { correct: "correct the targetPort", likely: true });
}

function serves(declared: Json, port: Json): boolean {
  const names = [field(declared, "containerPort"), field(declared, "name")];
  return names.includes(targetOf(port)) && protocolOf(declared) === protocolOf(port);
}

function targetOf(port: Json): Json | undefined {
  return field(port, "targetPort") || field(port, "port");
}

function protocolOf(port: Json): string {
  return text(port, "protocol") ?? "TCP";
}

function portWords(port: Json): string {
  return `${String(targetOf(port))}${protocolOf(port) === "TCP" ? "" : `/${protocolOf(port)}`}`;
}

function declaredWords(declared: Json[]): string {
  const words = declared.map((port) => {
    const name = text(port, "name");
    return `${String(field(port, "containerPort"))}${name ? ` (${name})` : ""}`;
  });
  return listed([...new Set(words)], 5) || "none";
}

export function isHeadless({ spec }: KubeObject): boolean {
  return text(spec, "clusterIP") === "None";
}
