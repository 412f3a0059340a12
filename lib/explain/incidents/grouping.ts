// Which rows share a cause, and which cause is the worst.

import { getOrCreate } from "../../json/get-or-create.ts";
import type { Assessed } from "../../status/assess.ts";
import { isBroken, severity } from "../../status/attention.ts";
import { idOf, keyOf } from "../../status/related.ts";
import { count } from "../../status/signals.ts";
import { failsSilently } from "../causes/kinds/examine.ts";
import { type Cause, compareWeights, isChainStuck, mainChain } from "../causes/tree.ts";
import type { Triaged } from "./row.ts";

/** The rows that have one root cause. The first is the nearest to it. */
export type Incident<Item> = [Triaged<Item>, ...Triaged<Item>[]];

export function grouped<Item extends Assessed>(problems: Triaged<Item>[]): Incident<Item>[] {
  const groups = new Map<string, Triaged<Item>[]>();
  for (const row of problems) {
    const group = getOrCreate(groups, causeKey(row), () => []);
    if (!row.branch || !group.some(({ object }) => object === row.object)) group.push(row);
  }
  const weighed = [...groups.values()].map((group) => {
    group.sort((a, b) => distance(a) - distance(b) || bySeverity(a, b));
    for (const row of group.slice(1)) row.isSymptom = failsSilently(row.object) && distance(row) > 0;
    const incident = group as Incident<Item>;
    return { incident, weights: weightsOf(incident) };
  });
  return weighed.sort((a, b) => compareWeights(a.weights, b.weights)).map(({ incident }) => incident);
}

export function bySeverity(a: Assessed, b: Assessed): number {
  return severity(a.assessment) - severity(b.assessment);
}

/** Pods of one owner that fail are one incident, whichever of them a chain ends at. */
function causeKey({ object, diagnosis, tracker }: Triaged<Assessed>): string {
  if (!diagnosis || !isChainStuck(diagnosis.tree))
    return `${keyOf(idOf(object))} ${tracker?.shared ? tracker.operator.name : ""}`;
  const { cause, owners } = diagnosis.root;
  const isReplica = ["Pod", "ReplicaSet"].includes(cause.id.kind);
  const workload = isReplica
    ? owners.find(({ kind }) => kind !== "ReplicaSet" && kind !== "Node")
    : undefined;
  return cause.problem?.sharedBy ?? `${keyOf(workload ? idOf(workload) : cause.id)} `;
}

/** How many links lie between a row and its cause, besides those of ownership. */
function distance({ diagnosis }: Triaged<Assessed>): number {
  const chain: Cause[] = diagnosis ? mainChain(diagnosis.tree) : [];
  return chain.filter(({ relation }) => relation && relation !== "child").length;
}

/** Lower is worse: what is broken, then what is proven, then what affects most, then what has no pod left. */
function weightsOf(incident: Incident<Assessed>): number[] {
  const worst = incident.reduce((least, { assessment }) => Math.min(least, severity(assessment)), Infinity);
  const isDown = incident.some(({ assessment }) => isBroken(assessment));
  const isLikely = incident[0].diagnosis?.root.cause.problem?.likely === true;
  const affected = incident.filter(({ isSymptom }) => !isSymptom);
  const stillServes = affected.every(
    ({ object }) => count(object, "readyReplicas") + count(object, "numberReady") > 0,
  );
  return [Number(!isDown), Number(isLikely), -affected.length, Number(stillServes), worst];
}
