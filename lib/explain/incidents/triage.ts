// From many objects to their few causes: which to look into, what that finds, and which share a cause.
import pLimit from "p-limit";
import { getOrCreate } from "../../json/get-or-create.ts";
import { unmasked } from "../../masker/masker.ts";
import type { Assessed } from "../../status/assess.ts";
import { isBroken, needsAttention, severity } from "../../status/attention.ts";
import { idOf, keyOf, type ObjectReader, stubOf } from "../../status/related.ts";
import { count } from "../../status/signals.ts";
import { knownChildKinds } from "../../status/well-known-types.ts";
import { type DiagnoseOptions, type Diagnosis, diagnose } from "../causes/diagnose.ts";
import { failsSilently } from "../causes/kinds/examine.ts";
import { isFound } from "../causes/problem.ts";
import { type Cause, isStuck, mainChain } from "../causes/tree.ts";
import { causeWords, consequenceOf } from "../findings/causes.ts";
import { suspectsAmong, untouchedAmong } from "./suspects.ts";

/** Each takes a few requests. More than this many at once have a common cause, which the first ones show. */
export const MAX_FOLLOWED = 500;

const MAX_BRANCHES = 10;
// More at once are no quicker, as requests are limited too, and their garbage outlives the young generation.
const CONCURRENT_ROWS = 32;

export type Triaged<Item> = Item & {
  /** What is at the end of its chain, masked. Absent where that is only what its own status says. */
  cause?: string;
  /** It needs attention, by its status or by its cause. */
  isProblem: boolean;
  /** It only passes requests on, to something that has a row of its own. */
  isSymptom?: boolean;
  diagnosis?: Diagnosis;
  /** Set where the row stands in an incident for a cause other than its first. */
  branch?: number;
};

/** The rows that have one root cause. The first is the nearest to it. */
export type Incident<Item> = [Triaged<Item>, ...Triaged<Item>[]];

export type Triage<Item> = {
  /** Worst first. */
  incidents: Incident<Item>[];
  /** Every row: those of incidents that are broken or have a cause, in their order, then the others, worst first. */
  rows: Triaged<Item>[];
  /** How many rows in trouble were past `MAX_FOLLOWED`. */
  unfollowed: number;
};

/** `items` are the rows' own objects, and all that those own. */
export async function triage<Item extends Assessed>(
  { rows: given, items }: { rows: Item[]; items: Assessed[] },
  reader: ObjectReader,
  options: DiagnoseOptions & { onFollowed?: () => void },
): Promise<Triage<Item>> {
  const { now } = options;
  const suspects = given
    .filter(suspectsAmong(items, await brokenParts(items, reader, options), now))
    .sort(bySeverity);
  const diagnoses = new Map<Item, Diagnosis>();
  const follow = async (row: Item): Promise<Diagnosis> => {
    const diagnosis = await diagnose(unfolded(row, options), reader, options);
    options.onFollowed?.();
    // A big cluster has thousands of Services that work.
    if (!row.outline || isStuck(diagnosis.tree)) diagnoses.set(row, diagnosis);
    return diagnosis;
  };
  // Checking a Service that works takes no request, once the pods have been listed.
  const followed = new Set([
    ...suspects.slice(0, MAX_FOLLOWED),
    ...given.filter(({ object }) => failsSilently(object)),
  ]);
  await Promise.all([
    pLimit(CONCURRENT_ROWS).map(followed, async (row) => void (await follow(row))),
    ...untouchedAmong(given.filter((row) => !followed.has(row))).map(async ([first, ...rest]) => {
      if (first && isStuck((await follow(first)).tree))
        await Promise.all(rest.slice(0, MAX_FOLLOWED).map(follow));
    }),
  ]);
  const rows = given.map((row) => withCause(row, diagnoses.get(row), now));

  const further = await Promise.all(
    [...diagnoses].flatMap(([row, { tree }]) =>
      separateBranches(tree).map(async (branch) => {
        const diagnosis = await diagnose(unfolded(row, options), reader, { ...options, branch });
        return { ...withCause(row, diagnosis, now), branch };
      }),
    ),
  );
  const incidents = grouped(
    [...rows, ...further.filter(({ cause }) => cause)].filter(({ isProblem }) => isProblem),
  );
  const isUrgent = ({ cause, assessment }: Triaged<Item>): boolean =>
    cause !== undefined || isBroken(assessment);
  const first = new Set(
    incidents.flatMap((all) => (all.some(isUrgent) ? all.filter(({ branch }) => !branch) : [])),
  );
  return {
    incidents,
    rows: [...first, ...rows.filter((row) => !first.has(row)).sort(bySeverity)],
    unfollowed: Math.max(suspects.length - MAX_FOLLOWED, 0),
  };
}

/** The Services, Ingresses and the like that have an owner and do not work. Nothing in their owners' status tells. */
async function brokenParts(
  items: Assessed[],
  reader: ObjectReader,
  options: DiagnoseOptions,
): Promise<Assessed[]> {
  const parts = items.filter(({ object }) => object.metadata.ownerReferences && failsSilently(object));
  const found = await pLimit(CONCURRENT_ROWS).map(parts, async (part) =>
    isStuck((await diagnose(part, reader, options)).tree) ? part : undefined,
  );
  return found.filter((part) => part !== undefined);
}

/** Two workloads of one operator's resource, or two backends of one Ingress, may each fail for a reason of their own. */
function separateBranches({ id, causes }: Cause): number[] {
  if ((knownChildKinds(stubOf(id))?.length && id.kind !== "Ingress") || id.kind === "Service") return [];
  const isOwn = (cause: Cause): boolean =>
    (cause.relation === "child" || cause.relation === "backend") && isStuck(cause);
  return causes.flatMap((cause, index) => (index > 0 && index < MAX_BRANCHES && isOwn(cause) ? index : []));
}

function grouped<Item extends Assessed>(problems: Triaged<Item>[]): Incident<Item>[] {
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
  return weighed
    .sort((a, b) => a.weights.map((weight, index) => weight - (b.weights[index] ?? 0)).find(Boolean) ?? 0)
    .map(({ incident }) => incident);
}

function bySeverity(a: Assessed, b: Assessed): number {
  return severity(a.assessment) - severity(b.assessment);
}

/** The search starts from the object's own word, and finds its children's itself. */
export function unfolded(row: Assessed, { known }: DiagnoseOptions): Assessed {
  const health = known?.(row.object)?.assessment.health;
  return health ? { ...row, assessment: { ...row.assessment, health } } : row;
}

/** The row with what the search found. It is Degraded if it, or something that it owns or calls, does not work. */
export function withCause<Item extends Assessed>(
  row: Item,
  diagnosis: Diagnosis | undefined,
  now: number,
): Triaged<Item> {
  const { assessment } = row;
  const isProblem = needsAttention(assessment, now);
  if (!diagnosis || !isStuck(diagnosis.tree)) return Object.assign({}, row, { isProblem, diagnosis });
  const chain = mainChain(diagnosis.tree);
  const { problem } = diagnosis.root.cause;
  const outside = chain.findIndex(
    ({ relation }) => relation && relation !== "child" && relation !== "backend",
  );
  const own = outside < 0 ? chain : chain.slice(0, outside);
  // A StatefulSet's status does not tell a pod on a dead node from one that starts.
  const isNodeDown = diagnosis.root.cause.id.kind === "Node" && diagnosis.tree.problem !== undefined;
  const isFaulty =
    isNodeDown ||
    own.some(
      (each, index) => each.problem?.code === "Broken" || (index > 0 && each.problem?.code === "Absent"),
    );
  // A Kustomization that is Ready has done its part. The workload that fails has a row of its own.
  const isAffected = own.some((each) => each.problem);
  if (!problem || !isAffected || (problem.once && !isProblem)) return { ...row, isProblem, diagnosis };

  const words = [causeWords(diagnosis), consequenceOf(diagnosis)].filter(Boolean).join("; ");
  const cause = chain.length > 1 || isFound(problem) ? words : undefined;
  const isDegraded = isFaulty && assessment.state !== "Deleting" && assessment.health.health !== "Degraded";
  const health = { health: "Degraded" as const, why: unmasked(cause ?? "") };
  return {
    ...row,
    assessment: isDegraded ? { ...assessment, health } : assessment,
    cause,
    isProblem: isProblem || cause !== undefined,
    diagnosis,
  };
}

/** Pods of one owner that fail are one incident, whichever of them a chain ends at. */
function causeKey({ object, diagnosis, tracker }: Triaged<Assessed>): string {
  if (!diagnosis || !isStuck(diagnosis.tree))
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
