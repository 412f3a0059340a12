// Reads outwards from an object, one level of links at a time. All the reads of a level go out together.
import type { KubeObject } from "../../json/object.ts";
import type { Assessed } from "../../status/assess.ts";
import { isTooDeep } from "../../status/facts.ts";
import { idOf, keyOf, type ObjectId, type ObjectReader } from "../../status/related.ts";
import { readSources } from "../../status/sources/read.ts";
import { type Link, readLinks } from "./links.ts";
import { messagesOf } from "./messages.ts";
import {
  currentWarnings,
  type Judged,
  judgeAssessed,
  judgeLinked,
  type Problem,
  problemOf,
} from "./problem.ts";
import { readMakers } from "./secret-makers.ts";

// Kustomization, dependency, dependency, Deployment, ReplicaSet, Pod, claim and StorageClass are seven links.
const MAX_DEPTH = 10;

export type GraphNode = {
  id: ObjectId;
  object?: KubeObject;
  /** Absent where the object is healthy, or does not say. */
  problem?: Problem;
  links: (Link & { to: GraphNode })[];
};

type Graph = {
  start: GraphNode;
  /** The warning Events about the first object. */
  warnings: KubeObject[];
  /** Why the search may have missed something, as clauses. */
  unread: string[];
};

export async function followLinks(subject: Assessed, reader: ObjectReader, now: number): Promise<Graph> {
  const start: GraphNode = { id: idOf(subject.object), object: subject.object, links: [] };
  const nodes = new Map([[keyOf(start.id), start]]);
  const unread = new Set<string>();

  const visit = async (node: GraphNode, judged: Judged): Promise<Link[]> => {
    const { object } = judged;
    const inStatus = node.problem ?? problemOf(judged, [], now);
    if (!inStatus && judged.health.health !== null && node !== start) return [];
    if (inStatus?.code === "Holding") return [];
    // The reader remembers what it read, so the first object's links need not wait for the namespace's Events.
    const [warnings] = await Promise.all([
      reader.warnings(object),
      node === start && readLinks({ object, problem: inStatus, messages: messagesOf(object) }, reader),
    ]);
    node.problem ??= problemOf(judged, warnings, now);
    const messages = messagesOf(object, currentWarnings(object, warnings));
    const found = await readLinks({ object, problem: node.problem, messages }, reader);
    for (const why of found.unread) unread.add(why);
    return found.links;
  };

  let level = isTooDeep(subject.object) ? [] : [{ node: start, object: subject.object }];
  for (let depth = 0; level.length > 0; depth++) {
    if (depth > MAX_DEPTH) {
      unread.add(`it stopped after ${MAX_DEPTH} links`);
      break;
    }
    const objects = level.map(({ object }) => object);
    const sources = depth === 0 ? [] : await readSources(objects, (wanted) => reader.get(wanted));
    const found = await Promise.all(
      level.map(({ node, object }, index) =>
        visit(node, node === start ? judgeAssessed(subject) : judgeLinked(object, sources[index])),
      ),
    );
    const next: typeof level = [];
    const absent: GraphNode[] = [];
    const attach = (node: GraphNode, links: Link[] = []): void => {
      for (const link of links) {
        const { id, object, problem } = link;
        const known = nodes.get(keyOf(id));
        const to = known ?? { id, object, problem, links: [] };
        nodes.set(keyOf(id), to);
        node.links.push({ ...link, to });
        if (!known && object && !isTooDeep(object)) next.push({ node: to, object });
        if (!known && problem?.code === "Absent") absent.push(to);
      }
    };
    for (const [index, { node }] of level.entries()) attach(node, found[index]);
    const makers = await Promise.all(absent.map(({ id }) => readMakers(id, reader)));
    for (const [index, node] of absent.entries()) attach(node, makers[index]?.links);
    for (const why of makers.flatMap((each) => each.unread)) unread.add(why);
    level = next;
  }
  return { start, warnings: await reader.warnings(subject.object), unread: [...unread] };
}
