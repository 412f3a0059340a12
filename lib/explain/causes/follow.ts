// Reads outwards from an object, one level of links at a time. All the reads of a level go out together.

import type { KubeObject } from "../../json/object.ts";
import { type Assessed, assess } from "../../status/assess.ts";
import { restartedLately } from "../../status/containers.ts";
import { isTooDeep } from "../../status/facts.ts";
import { idOf, keyOf, type ObjectId, type ObjectReader } from "../../status/related.ts";
import { readSources } from "../../status/sources/read.ts";
import { awaitsOperator, isUnanswered, readOperator, readRefusal } from "./controller/links.ts";
import { examine, failsSilently } from "./kinds/examine.ts";
import type { Link } from "./link.ts";
import { readLinks } from "./links.ts";
import { messagesOf } from "./messages.ts";
import { currentWarnings, type Problem, problemOf } from "./problem.ts";
import { readMakers } from "./secret-makers.ts";

// Kustomization, dependency, Deployment, ReplicaSet, webhook, Service, Pod, claim and StorageClass are eight links.
const MAX_DEPTH = 10;
export type GraphNode = {
  id: ObjectId;
  object?: KubeObject;
  /** Absent where the object is healthy, or does not say. */
  problem?: Problem;
  links: (Link & { to: GraphNode })[];
};

export type Graph = {
  start: GraphNode;
  /** Every object that was reached, healthy or not. */
  nodes: GraphNode[];
  /** The workload of the first object's operator, if it was looked for, and runs. */
  operator?: KubeObject;
  /** Why the search may have missed something, as clauses. */
  unread: string[];
};

export type SearchOptions = {
  now: number;
  /** Objects that have been assessed already. An outline has too little left to be assessed again. */
  known?: (object: KubeObject) => Assessed | undefined;
  /** Read logs too, and what changed. */
  details?: boolean;
};

type Step = {
  node: GraphNode;
  object: KubeObject;
  via?: Link["relation"];
  /** It is a Service, an Ingress or the like that an object above owns, or the backend of one. */
  isPart?: boolean;
};

export async function followLinks(
  subject: Assessed,
  reader: ObjectReader,
  options: SearchOptions,
): Promise<Graph> {
  const start: GraphNode = { id: idOf(subject.object), object: subject.object, links: [] };
  const nodes = new Map([[keyOf(start.id), start]]);
  const unread = new Set<string>();
  let operator: KubeObject | undefined;

  let level: Step[] = isTooDeep(subject.object) ? [] : [{ node: start, object: subject.object }];
  for (let depth = 0; level.length > 0; depth++) {
    if (depth > MAX_DEPTH) {
      unread.add(`it stopped after ${MAX_DEPTH} links`);
      break;
    }
    const items = depth === 0 ? [subject] : await assessAll(level, reader, options);
    const found = await Promise.all(
      level.map((step, index) => visit(step, items[index] ?? subject, reader, options)),
    );
    if (depth === 0) operator = found[0]?.operator;
    const next: Step[] = [];
    const absent: GraphNode[] = [];
    const attach = (
      { node, isPart }: Omit<Step, "object">,
      { links = [], unread: more = [] }: Partial<Visit> = {},
    ): void => {
      for (const why of more) unread.add(why);
      for (const link of links) {
        const { id, object, problem, relation } = link;
        const known = nodes.get(keyOf(id));
        const to = known ?? { id, object, problem, links: [] };
        nodes.set(keyOf(id), to);
        node.links.push({ ...link, to });
        if (!known && object && !isTooDeep(object)) {
          const isOwned = relation === "child" || (relation === "backend" && isPart);
          next.push({ node: to, object, via: relation, isPart: isOwned && failsSilently(object) });
        }
        if (!known && problem?.code === "Absent") absent.push(to);
      }
    };
    for (const [index, step] of level.entries()) attach(step, found[index]);
    const makers = await Promise.all(absent.map(({ id }) => readMakers(id, reader)));
    for (const [index, node] of absent.entries()) attach({ node }, makers[index]);
    level = next;
  }
  return { start, nodes: [...nodes.values()], operator, unread: [...unread] };
}

/** Messages stay as they are here. They are masked at the end, when every object that they may quote is known. */
async function assessAll(
  level: Step[],
  reader: ObjectReader,
  { now, known }: SearchOptions,
): Promise<Assessed[]> {
  const objects = level.map(({ object }) => object);
  const sources = await readSources(objects, (wanted) => reader.get(wanted));
  return objects.map(
    (object, index) =>
      known?.(object) ?? assess({ object, source: sources[index] }, now, { showSecrets: true }),
  );
}

type Visit = { links: Link[]; unread: string[]; operator?: KubeObject };

/** Sets the node's problem, and gives its links. */
async function visit(
  { node, object, via, isPart }: Step,
  item: Assessed,
  reader: ObjectReader,
  options: SearchOptions,
): Promise<Visit> {
  const { now } = options;
  const byLink = node.problem;
  const inStatus = byLink ?? problemOf(item, [], now);
  const hasRestarted = restartedLately(object, now);
  const isHealthy = item.assessment.health.health === "Healthy";
  // What is owned or called may look well between two failures.
  const isNear = via === "backend" || via === "child";
  const isQuiet = !inStatus && !hasRestarted && via !== undefined;
  if (
    isQuiet &&
    (isNear ? object.kind === "Pod" : item.assessment.health.health !== null || failsSilently(object))
  )
    return { links: [], unread: [] };
  if (inStatus?.code === "Holding") return { links: [], unread: [] };

  // The reader remembers what it read, so the first object's links need not wait for the namespace's Events.
  const [warnings] = await Promise.all([
    inStatus || hasRestarted ? reader.warnings(object) : { objects: [], unread: [] },
    !via && inStatus && readLinks({ object, problem: inStatus, messages: messagesOf(object), now }, reader),
  ]);
  // Of a pod's warnings, only some are causes. `examine` knows which.
  const own = byLink ?? problemOf(item, object.kind === "Pod" ? [] : warnings.objects, now);
  const isCalled = via === "backend";
  const closer = await examine({
    object,
    problem: own,
    warnings: warnings.objects,
    isCalled,
    isPart,
    reader,
    now,
  });
  node.problem = closer.problem ?? own;

  const messages = `${messagesOf(object, currentWarnings(object, warnings.objects))}\n${closer.problem?.message ?? ""}`;
  const [linked, operator] = await Promise.all([
    readLinks({ object, problem: node.problem, messages, now, isHealthy }, reader),
    awaitsOperator(item) && via !== "controller" ? readOperator(item, reader, now) : undefined,
  ]);
  const running = operator?.running;
  const refusal =
    running && options.details && isUnanswered(item, now) ? await readRefusal(running, reader) : [];
  const controllers = [...(operator?.links ?? []), ...refusal];
  // An object with no status shows no problem of its own.
  if (controllers.length > 0)
    node.problem ??= { code: "Waiting", message: item.assessment.progress.why, stuck: false };
  return {
    links: [...(closer.links ?? []), ...linked.links, ...controllers],
    unread: [...warnings.unread, ...(closer.unread ?? []), ...linked.unread],
    operator: running,
  };
}
