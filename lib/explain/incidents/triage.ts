// From many objects to their few causes: which to look into, what that finds, and which share a cause.

import pLimit from "p-limit";
import type { Assessed } from "../../status/assess.ts";
import { isBroken } from "../../status/attention.ts";
import { knownChildKinds } from "../../status/children.ts";
import { type ObjectReader, stubOf } from "../../status/related.ts";
import { type DiagnoseOptions, type Diagnosis, diagnose } from "../causes/diagnose.ts";
import { failsSilently } from "../causes/kinds/examine.ts";
import { type Cause, isChainStuck } from "../causes/tree.ts";
import { bySeverity, grouped, type Incident } from "./grouping.ts";
import { type Triaged, unfolded, withCause } from "./row.ts";
import { suspectsAmong, untouchedAmong } from "./suspects.ts";

/** Each takes a few requests. More than this many at once have a common cause, which the first ones show. */
export const MAX_FOLLOWED = 500;

const MAX_BRANCHES = 10;
// More at once are no quicker, as requests are limited too, and their garbage outlives the young generation.
const CONCURRENT_ROWS = 32;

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
  options: DiagnoseOptions & { after?: (work: "pass" | "searched") => void },
): Promise<Triage<Item>> {
  const { now } = options;
  const suspects = given
    .filter(suspectsAmong(items, await brokenParts(items, reader, options), now))
    .sort(bySeverity);
  options.after?.("pass");
  const diagnoses = new Map<Item, Diagnosis>();
  const follow = async (row: Item): Promise<Diagnosis> => {
    const diagnosis = await diagnose(unfolded(row, options), reader, options);
    options.after?.("searched");
    // A big cluster has thousands of Services that work.
    if (!row.outline || isChainStuck(diagnosis.tree)) diagnoses.set(row, diagnosis);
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
      if (first && isChainStuck((await follow(first)).tree))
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
    isChainStuck((await diagnose(part, reader, options)).tree) ? part : undefined,
  );
  return found.filter((part) => part !== undefined);
}

/** Two workloads of one operator's resource, or two backends of one Ingress, may each fail for a reason of their own. */
function separateBranches({ id, causes }: Cause): number[] {
  if ((knownChildKinds(stubOf(id))?.length && id.kind !== "Ingress") || id.kind === "Service") return [];
  const isOwn = (cause: Cause): boolean =>
    (cause.relation === "child" || cause.relation === "backend") && isChainStuck(cause);
  return causes.flatMap((cause, index) => (index > 0 && index < MAX_BRANCHES && isOwn(cause) ? index : []));
}
