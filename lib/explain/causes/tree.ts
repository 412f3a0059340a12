// Turns the objects that were read into a tree of causes: without the healthy, with like siblings folded, worst first.

import { getOrCreate } from "../../json/get-or-create.ts";
import type { KubeObject } from "../../json/object.ts";
import { CRON_JOB } from "../../status/children.ts";
import { groupKind, type ObjectId } from "../../status/related.ts";
import type { GraphNode } from "./follow.ts";
import type { Link } from "./link.ts";
import type { Problem } from "./problem.ts";

export type Cause = {
  id: ObjectId;
  object?: KubeObject;
  /** Absent for an object that shows nothing wrong itself, and only leads to one that does. */
  problem?: Problem;
  /** How many siblings have the same problem, this one included. */
  count: number;
  /** The highest object above that names this one in its spec, and where. That is the one to edit. */
  namedBy?: { id: ObjectId; field: string };
  /** How the object above leads to it. */
  relation?: Link["relation"];
  /** Its owner's messages name it. */
  mentioned?: boolean;
  /** The likeliest first. */
  causes: Cause[];
};

export function causeTree(start: GraphNode): Cause {
  const drawn = new Set([start]);
  const build = (node: GraphNode, above: GraphNode[]): Cause => {
    const path = [...above, node];
    const causes: Cause[] = [];
    for (const { link, count } of foldPods(node.links)) {
      const { to, mentioned, relation } = link;
      if (link.relation === "dependency" && path.includes(to)) causes.push(cycle(to, node));
      if (drawn.has(to) || !mayExplain(node, link)) continue;
      drawn.add(to);
      const cause = { ...build(to, path), count, mentioned, relation, namedBy: namedBy(to, path) };
      if (explains(cause, node, link)) causes.push(cause);
    }
    const { id, object, problem } = node;
    return { id, object, problem, count: 1, causes: foldLeaves(causes).sort(likeliestFirst) };
  };
  return build(start, []);
}

/** From the object itself down to the root cause. */
export function mainChain(tree: Cause): Cause[] {
  return [tree, ...(tree.causes[0] ? mainChain(tree.causes[0]) : [])];
}

export function rootCause(tree: Cause): Cause {
  return tree.causes[0] ? rootCause(tree.causes[0]) : tree;
}

export function isChainStuck(tree: Cause): boolean {
  return mainChain(tree).some(({ problem }) => problem?.stuck);
}

type GraphLink = GraphNode["links"][number];

/** A crashing Pod does not keep its Deployment from being deleted. */
function mayExplain({ problem, links }: GraphNode, link: GraphLink): boolean {
  if (problem?.code !== "Deleting") return true;
  const holds = ({ relation, to }: GraphLink): boolean =>
    relation === "holder" || (["child", "inventory"].includes(relation) && to.problem?.code === "Deleting");
  // Failing that, the clean-up may need something that is broken: a provider's configuration, or a Pod's Node.
  return links.some(holds)
    ? holds(link)
    : link.relation === "controller" || (link.relation === "reference" && link.mentioned);
}

function explains(cause: Cause, { id, problem }: GraphNode, { relation, mentioned }: Link): boolean {
  const root = rootCause(cause).problem;
  if (!root) return false;
  // A CronJob's status is the same whether its Job runs or can never start.
  if (!problem && groupKind(id) === CRON_JOB) return isChainStuck(cause);
  // Below an object that shows nothing wrong, only an outright failure is news.
  if (!problem && relation === "backend") return isChainStuck(cause);
  if (!problem)
    return mainChain(cause).some(({ problem }) => problem?.code === "Failing" || problem?.code === "Broken");
  // An operator that is only starting explains nothing yet.
  if (relation === "controller") return isChainStuck(cause);
  // An object that fails in its own right is not explained by some other that is merely busy.
  return isChainStuck(cause) || !problem.stuck || mentioned || !["reference", "source"].includes(relation);
}

function likeliestFirst(a: Cause, b: Cause): number {
  const weights = (cause: Cause): number[] => [
    Number(isChainStuck(cause)),
    // Nothing else can get better until the operator is back.
    Number(cause.relation === "controller" && cause.mentioned),
    Number(cause.mentioned ?? false),
    Number(rootCause(cause).problem?.stuck ?? false),
    mainChain(cause).length,
    cause.count,
  ];
  return compareWeights(weights(b), weights(a));
}

/** The first that differs decides. */
export function compareWeights(a: number[], b: number[]): number {
  return a.map((weight, index) => weight - (b[index] ?? 0)).find(Boolean) ?? 0;
}

/** One Pod stands for its like before their links are drawn, since they share most of them. */
function foldPods(links: GraphLink[]): { link: GraphLink; count: number }[] {
  const groups = new Map<unknown, { link: GraphLink; count: number }>();
  for (const link of links) {
    const key = groupKind(link.id) === "/Pod" && link.to.problem ? likeness(link.to) : link;
    getOrCreate(groups, key, () => ({ link, count: 0 })).count++;
  }
  return [...groups.values()];
}

/** Two Deployments with the same message may have different causes, so only leaves fold. */
function foldLeaves(causes: Cause[]): Cause[] {
  const groups = new Map<unknown, Cause>();
  for (const cause of causes) {
    const key = cause.causes.length === 0 && cause.problem?.code !== "Absent" ? likeness(cause) : cause;
    getOrCreate(groups, key, () => ({ ...cause, count: 0 })).count += cause.count;
  }
  return [...groups.values()];
}

/** The same for siblings whose messages differ only in their own name and in counts. */
function likeness({ id, object, problem }: Pick<Cause, "id" | "object" | "problem">): string {
  // A container that crashes is seen now in its back-off, and now just after its exit.
  const message = (problem?.message ?? "")
    .replace("is in CrashLoopBackOff: it ", "")
    .replaceAll(id.name, "")
    .replaceAll(object?.metadata.uid ?? "", "");
  return [
    groupKind(id),
    id.namespace,
    problem?.code,
    message.replace(/, after \d+ restarts?|\d+ times|\d+(\.\d+){3}|\d+(\.\d+)?(ms|[smh])\b/g, ""),
  ].join(" ");
}

function namedBy(target: GraphNode, path: GraphNode[]): Cause["namedBy"] {
  for (const { id, links } of path) {
    const field = links.find((link) => link.to === target && link.field)?.field;
    if (field) return { id, field };
  }
  return undefined;
}

function cycle({ id, object }: GraphNode, from: GraphNode): Cause {
  const problem: Problem = { code: "Cycle", message: "these dependencies form a cycle", stuck: true };
  return { id, object, problem, count: 1, causes: [], namedBy: { id: from.id, field: "spec.dependsOn" } };
}
