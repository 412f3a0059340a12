// Whether a Service leads to pods that answer. Kubernetes checks none of this, and a Service has no status for it.
import { matchesSelector } from "../../../api/scope.ts";
import { field, isObject, type Json } from "../../../json/json.ts";
import type { KubeObject } from "../../../json/object.ts";
import { foundObject, type Listing } from "../../../status/related.ts";
import { integer, listOf, text } from "../../../status/signals.ts";
import { kubectl, listed, quoted } from "../../../text/words.ts";
import { linkTo } from "../link.ts";
import type { Problem } from "../problem.ts";
import { labelsText } from "../selectors.ts";
import { hasEnded, isReady, portsOf, runningContainers } from "./containers.ts";
import { ageOf, broken, type Examination, type Examined, NEW_MS } from "./examination.ts";

/** Operators put these labels on pods as they go, so a Service for replicas or a preview may rightly select none. */
const ROLE_LABEL = /role|leader|master|primary|standby|active|sealed|pod-name|pod-index|hash$/i;
/** A container that declares only such ports often serves on another. */
const SIDE_PORT = /metric|prom|health|probe|admin|debug|pprof|monitor|telemetry|status/i;
const WORKLOADS = [
  { kinds: ["Deployment"], group: "apps" },
  { kinds: ["StatefulSet"], group: "apps" },
  { kinds: ["DaemonSet"], group: "apps" },
  { kinds: ["Rollout"], group: "argoproj.io", guessed: true },
];

export async function examineService(examined: Examined): Promise<Examination> {
  const { object: service } = examined;
  const labels = labelsText(field(service.spec, "selector"));
  if (!labels || text(service.spec, "type") === "ExternalName") return {};
  const { objects, unread, unsaved } = await listPods(examined, labels);
  if (unread.length > 0) return { unread };
  const pods = objects.filter((pod) => !hasEnded(pod) && !pod.metadata.deletionTimestamp);
  if (pods.length === 0)
    return withoutPods(examined, labels, { mayBeElsewhere: unsaved || objects.length > 0 });
  const problem = (await unnamedPort(examined, pods)) ?? (await undeclaredPort(examined, pods));
  if (problem) return { problem };
  if (pods.some(isReady) || field(service.spec, "publishNotReadyAddresses") === true) return {};
  return {
    problem: { code: "Waiting", message: "none of its pods is ready", stuck: false },
    links: pods.map((pod) => linkTo("backend", pod)),
  };
}

function listPods({ object, reader }: Examined, labels?: string): Promise<Listing> {
  return reader.list({ kinds: ["Pod"], group: "" }, object.metadata.namespace, { labels, outlines: true });
}

async function withoutPods(
  examined: Examined,
  labels: string,
  { mayBeElsewhere }: { mayBeElsewhere?: boolean },
): Promise<Examination> {
  const { object: service, isCalled, reader, now } = examined;
  const lists = await Promise.all(
    WORKLOADS.map((type) => reader.list(type, service.metadata.namespace, { outlines: true })),
  );
  const workloads = lists
    .flatMap(({ objects }) => objects)
    .filter(({ spec }) =>
      matchesSelector(labels, field(spec, "template", "metadata", "labels") as Record<string, string>),
    );
  if (workloads.length > 0) {
    const problem: Problem = { code: "Waiting", message: "it has no pods", stuck: false };
    const wanted = workloads.filter(({ spec }) => integer(field(spec, "replicas")) !== 0);
    if (wanted.length > 0) return { problem, links: wanted.map((workload) => linkTo("backend", workload)) };
    // Nobody minds until a request comes, and an autoscaler may then start it.
    if (!isCalled) return {};
    return {
      problem,
      links: workloads.map((workload) => linkTo("backend", workload, scaledToZero(workload))),
    };
  }
  const unread = lists.flatMap((list) => list.unread);
  if (mayBeElsewhere || unread.length > 0) return { unread };

  const pods = (await listPods(examined)).objects.filter((pod) => !hasEnded(pod));
  const selector = field(service.spec, "selector");
  const pairs = Object.entries(isObject(selector) ? selector : {});
  const lasting = labelsText(Object.fromEntries(pairs.filter(([key]) => !ROLE_LABEL.test(key))));
  const awaitsRole =
    lasting !== labels && pods.some(({ metadata }) => matchesSelector(lasting, metadata.labels));
  const nearest = nearestLabel(service, pairs, pods);
  // A headless Service is often there for monitoring to find pods, if there are any.
  const mayBeIdle =
    awaitsRole ||
    service.metadata.ownerReferences?.length ||
    (!nearest && (isHeadless(service) || ageOf(service, now) < NEW_MS));
  if (mayBeIdle && !isCalled) return {};
  const message = `its selector ${labels} matches no pod${nearest ? `; the nearest pods have ${nearest}` : ""}`;
  return {
    problem: broken(message, {
      correct: `${nearest ? "" : "start the pods that it is for, or "}correct the selector`,
      likely: !nearest && !isCalled,
    }),
  };
}

export function scaledToZero(workload: KubeObject, what = "it"): Problem {
  const action = kubectl("scale", workload, "--replicas=1");
  return broken(`${what} is scaled to 0`, { action });
}

/** The label in which some pod differs from the selector, if it differs in only one, and not by much. */
function nearestLabel(service: KubeObject, pairs: [string, Json][], pods: KubeObject[]): string | undefined {
  const candidates = pods.flatMap(({ metadata: { labels = {} } }) => {
    const [miss, another] = pairs.filter(([key, value]) => labels[key] !== value);
    if (!miss || another) return [];
    const [key, wanted] = [miss[0], String(miss[1])];
    const value = text(labels, key);
    if (value === undefined) {
      const other = Object.keys(labels).find((each) => labels[each] === wanted);
      if (other) return { label: `${other}=${wanted}`, likeness: 1 };
      const rest = labelsText(Object.fromEntries(pairs.filter((pair) => pair !== miss)));
      return rest ? { label: `${rest}, but no label ${key}`, likeness: 0.5 } : [];
    }
    const shared = [...value].findIndex((letter, index) => letter !== wanted[index]);
    const likeness =
      value === service.metadata.name ? 2 : (shared < 0 ? value.length : shared) / wanted.length;
    return likeness >= 0.5 || pairs.length > 1 ? { label: `${key}=${value}`, likeness } : [];
  });
  return candidates.sort((a, b) => b.likeness - a.likeness)[0]?.label;
}

/** Kubernetes makes no endpoint for a name that no container has. Charts leave such a port in for a feature that is off. */
async function unnamedPort(examined: Examined, pods: KubeObject[]): Promise<Problem | undefined> {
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
async function undeclaredPort(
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

function isHeadless({ spec }: KubeObject): boolean {
  return text(spec, "clusterIP") === "None";
}
