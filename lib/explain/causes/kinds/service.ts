// Whether a Service leads to pods that answer. Kubernetes checks none of this, and a Service has no status for it.

import { matchesSelector } from "../../../api/scope.ts";
import { field, isObject, type Json } from "../../../json/json.ts";
import type { KubeObject } from "../../../json/object.ts";
import { hasEnded, isReady } from "../../../status/containers.ts";
import type { Listing } from "../../../status/related.ts";
import { integer, text } from "../../../status/signals.ts";
import { kubectl } from "../../../text/words.ts";
import { linkTo } from "../link.ts";
import type { Problem } from "../problem.ts";
import { labelsText } from "../selectors.ts";
import { ageOf, broken, type Examination, type Examined, NEW_MS } from "./examination.ts";
import { isHeadless, undeclaredPort, unnamedPort } from "./ports.ts";

/** Operators put these labels on pods as they go, so a Service for replicas or a preview may rightly select none. */
const ROLE_LABEL = /role|leader|master|primary|standby|active|sealed|pod-name|pod-index|hash$/i;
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
