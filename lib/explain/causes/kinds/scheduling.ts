// Why a pod has no node. The scheduler counts the nodes that each rule turned away; this names what to change.
import { matchesSelector } from "../../../api/scope.ts";
import { field, isObject, type Json } from "../../../json/json.ts";
import type { KubeObject } from "../../../json/object.ts";
import { runningContainers } from "../../../status/containers.ts";
import { condition, listOf, text } from "../../../status/signals.ts";
import { age, commandLine, kubectl, listed, quoted } from "../../../text/words.ts";
import { linkTo } from "../link.ts";
import { labelsText, selectorText } from "../selectors.ts";
import { ageOf, broken, type Examination, type Examined } from "./examination.ts";
import { amountOf, amountText } from "./quantity.ts";

/** A scheduler answers at once, or within a change of leader. */
const UNSEEN_MS = 30_000;
const MAX_NODE_LINKS = 20;
/** The node controller sets these from a node's conditions, and when it is cordoned. */
const CONDITION_TAINT = /^node\.kubernetes\.io\//;

export async function examineUnscheduled(examined: Examined): Promise<Examination> {
  const { object: pod, reader } = examined;
  const scheduled = condition(pod, "PodScheduled");
  if (!scheduled) return unseen(examined);
  if (scheduled.reason === "SchedulingGated") {
    const gates = listOf(field(pod.spec, "schedulingGates")).flatMap((gate) => text(gate, "name") ?? []);
    return {
      problem: { code: "Waiting", message: `it waits for scheduling gate ${listed(gates)}`, stuck: false },
    };
  }
  if (scheduled.reason !== "Unschedulable") return {};
  const counts = (scheduled.message ?? "").replace(
    /\.? (no new claims to deallocate, )?preemption: .*|\.$/s,
    "",
  );
  const { objects: nodes, unread } = await reader.list({ kinds: ["Node"], group: "" }, undefined, {
    outlines: true,
  });
  const found = obstacle(pod, counts, nodes);
  const message = `Unschedulable: ${found.why ? `${found.why} (${counts})` : counts}`;
  return { problem: broken(message, { correct: found.correct }), links: found.links, unread };
}

type Obstacle = Pick<Examination, "links"> & { why?: string; correct?: string };

/**
 * The scheduler counts a node under the first rule that it fails. So the latest rule that is counted is the one
 * that stopped the nodes that came nearest, and these are tried from the last rule to the first.
 */
function obstacle(pod: KubeObject, counts: string, nodes: KubeObject[]): Obstacle {
  const wanted = nodeSelectors(pod);
  const only = pinnedNode(pod);
  const selected = nodes.filter(
    ({ metadata: { name, labels } }) =>
      (only ?? name) === name && wanted.some((each) => matchesSelector(each, labels)),
  );
  const usable = selected.filter((node) => !isCordoned(node) && untolerated(pod, node).length === 0);
  if (/anti-affinity/.test(counts)) {
    const why = "pod anti-affinity rules out each node that is left";
    return { why, correct: "add nodes, or ask for fewer replicas or a preferred podAntiAffinity" };
  }
  if (/pod affinity/.test(counts))
    return { why: "no node has the pods that its podAffinity asks for", correct: "correct the podAffinity" };
  if (/topology spread/.test(counts))
    return { correct: "add nodes where they are lacking, or loosen the topologySpreadConstraints" };
  if (/volume|PersistentVolumeClaim/i.test(counts)) return {};
  const lacking = [...counts.matchAll(/Insufficient ([\w./-]*\w)/g)].map(([, resource = ""]) => resource);
  if (lacking.length > 0) return shortage(pod, lacking, usable);
  if (/free ports/.test(counts)) return { correct: "choose another hostPort, or none" };
  if (/Too many pods/.test(counts)) return {};

  const isUnmatched = /node affinity\/selector|node selector/.test(counts);
  if (isUnmatched && !only && wanted.join("") === "")
    return { why: "its node affinity matches no schedulable node", correct: "correct the node affinity" };
  if (nodes.length > 0 && selected.length === 0 && !only) return unmatched(pod, wanted, nodes);
  return usable.length === 0 || /taint/.test(counts) ? closedNodes(pod, counts, selected) : {};
}

/** The nodes that it could use are down, cordoned or tainted. */
function closedNodes(pod: KubeObject, counts: string, selected: KubeObject[]): Obstacle {
  const ownTaints = (node: KubeObject): string[] =>
    untolerated(pod, node).filter((taint) => !CONDITION_TAINT.test(taint));
  const closed = selected.filter(
    (node) => ownTaints(node).length === 0 && (isCordoned(node) || untolerated(pod, node).length > 0),
  );
  const counted = [...counts.matchAll(/taint \{([^:}]+): ?([^}]*)\}/g)].map(([, key, value]) =>
    value ? `${key}=${value}` : `${key}`,
  );
  const all = [...new Set([...selected.flatMap(ownTaints), ...counted])].filter(
    (taint) => !CONDITION_TAINT.test(taint),
  );
  // A control plane is meant to be closed, whether by a taint or a cordon.
  const taints = all.filter((taint) => !taint.startsWith("node-role.kubernetes.io/"));
  const workers = closed.filter((node) => !isControlPlane(node));
  const culprits = workers.length > 0 ? workers : all.length > 0 ? [] : closed;
  if (culprits.length > 0 && (taints.length === 0 || selected.some((node) => ownTaints(node).length > 0))) {
    const links = culprits.slice(0, MAX_NODE_LINKS).map((node) => {
      const message = "it is cordoned, and a pod has no other node that it may run on";
      const action = `once its maintenance is over: ${kubectl("uncordon", node)}`;
      const isOnlyCordoned = isCordoned(node) && condition(node, "Ready")?.status === "True";
      return linkTo("reference", node, isOnlyCordoned ? broken(message, { action }) : undefined);
    });
    return { links };
  }
  const named = taints.length > 0 ? taints : all;
  if (named.length === 0) return {};
  return {
    why: `it does not tolerate the taint ${listed(named)}`,
    correct: `remove the taint ${listed(named.map(quoted))} from a node, or add a toleration`,
  };
}

function unmatched(pod: KubeObject, wanted: string[], nodes: KubeObject[]): Obstacle {
  const selector = field(pod.spec, "nodeSelector");
  const text = labelsText(selector);
  const isBySelector = !nodes.some(({ metadata }) => matchesSelector(text, metadata.labels));
  const others = Object.entries(isBySelector && isObject(selector) ? selector : {}).flatMap(
    ([key, value]) => {
      const values = new Set(nodes.flatMap(({ metadata }) => metadata.labels?.[key] ?? []));
      return values.has(String(value)) ? [] : [...values].map((other) => `${key}=${other}`);
    },
  );
  const what = isBySelector ? "nodeSelector" : "node affinity";
  return {
    why: `no node matches its ${what} ${isBySelector ? text : wanted.join(" or ")}${others.length > 0 ? `, and nodes have ${listed(others)}` : ""}`,
    correct: `label a node, or correct the ${what}`,
  };
}

function shortage(pod: KubeObject, lacking: string[], usable: KubeObject[]): Obstacle {
  const clauses = lacking.map((resource) => {
    const request = (container: Json): number =>
      amountOf(field(container, "resources", "requests", resource)) ?? 0;
    const sum = runningContainers(pod).reduce<number>((total, container) => total + request(container), 0);
    const asked = Math.max(sum, ...listOf(field(pod.spec, "initContainers")).map(request));
    const sizes = usable.filter((node) => field(node.status, "allocatable"));
    const largest = Math.max(
      0,
      ...sizes.map((node) => amountOf(field(node.status, "allocatable", resource)) ?? 0),
    );
    const has = `the largest node has ${amountText(resource, largest)}${asked > largest ? "" : ", of which other pods request too much"}`;
    return `${amountText(resource, asked)} ${resource}, and ${sizes.length > 0 ? has : "no node has that much free"}`;
  });
  return {
    why: `it requests ${clauses.join("; and ")}`,
    correct: `add a node that has room, or lower the ${listed(lacking.map(quoted))} request`,
  };
}

/** No scheduler has written to it. Its pods or its Lease may say why. */
async function unseen({ object: pod, reader, now }: Examined): Promise<Examination> {
  if (ageOf(pod, now) < UNSEEN_MS) return {};
  const name = text(pod.spec, "schedulerName") ?? "default-scheduler";
  const waited = pod.metadata.creationTimestamp ? ` in ${age(ageOf(pod, now))}` : "";
  const message = `no scheduler has looked at it${waited}`;
  const sharedBy = `scheduler ${name}`;
  if (name !== "default-scheduler") {
    const correct = `start the scheduler ${quoted(name)}, or correct the schedulerName`;
    return {
      problem: broken(`${message}, so its scheduler ${name} may not be running`, { correct, sharedBy }),
    };
  }
  const labels = "component=kube-scheduler";
  const { objects } = await reader.list({ kinds: ["Pod"], group: "" }, "kube-system", { labels });
  const [first] = objects;
  const action = first
    ? kubectl("logs", first)
    : `see why kube-scheduler does not run on the control plane: ${commandLine("kubectl", "get", "lease/kube-scheduler", "-n", "kube-system", "-o", "yaml")}`;
  return {
    problem: broken(`${message}, so kube-scheduler may be down`, { action, sharedBy }),
    links: objects.map((scheduler) => linkTo("controller", scheduler)),
  };
}

function affinityTerms({ spec }: KubeObject): Json[] {
  const required = field(spec, "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution");
  return listOf(field(required, "nodeSelectorTerms"));
}

/** A node must match one of them. */
function nodeSelectors(pod: KubeObject): string[] {
  const terms = affinityTerms(pod).map(selectorText);
  const labels = labelsText(field(pod.spec, "nodeSelector"));
  return (terms.length > 0 ? terms : [""]).map((term) => [labels, term].filter(Boolean).join(","));
}

/** A DaemonSet ties each pod to its node by name. */
function pinnedNode(pod: KubeObject): Json | undefined {
  const [byName] = affinityTerms(pod).flatMap((term) => listOf(field(term, "matchFields")));
  return text(byName, "operator") === "In" ? listOf(field(byName, "values"))[0] : undefined;
}

function untolerated(pod: KubeObject, node: KubeObject): string[] {
  const tolerates = (toleration: Json, taint: Json): boolean => {
    const fits = (key: string): boolean => [undefined, text(taint, key)].includes(text(toleration, key));
    const isAnyValue = text(toleration, "operator") === "Exists";
    return (
      fits("key") && fits("effect") && (isAnyValue || text(toleration, "value") === text(taint, "value"))
    );
  };
  return listOf(field(node.spec, "taints"))
    .filter((taint) => text(taint, "effect") !== "PreferNoSchedule")
    .filter((taint) => !listOf(field(pod.spec, "tolerations")).some((each) => tolerates(each, taint)))
    .map((taint) => [text(taint, "key"), text(taint, "value")].filter(Boolean).join("="));
}

function isCordoned(node: KubeObject): boolean {
  return field(node.spec, "unschedulable") === true;
}

function isControlPlane({ metadata }: KubeObject): boolean {
  return /role(\.kubernetes\.io\/|=)(master|control-plane)/.test(labelsText(metadata.labels));
}
