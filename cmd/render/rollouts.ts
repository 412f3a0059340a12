import { type RolloutStatus, rolloutStatusOf } from "../../lib/api/lease.ts";
import { resourceName } from "../../lib/kube/resource.ts";
import { describeRollout, type Rollout, totalOf } from "../../lib/rollout/report.ts";
import { operatorId, type Tracker } from "../../lib/status/facts.ts";

/** The documented `-o json` item. Its counts are for the whole kind, in every namespace. */
export type RolloutItem = Omit<Rollout, "version"> & {
  operator: string;
  resource: string;
  version: string | null;
  total: number;
  /** Of all the kind's rollouts together, as they share their turns. */
  state: RolloutStatus["state"];
};

/** Those that are not through, once for each operator and kind. */
export function rolloutItems(trackers: Pick<Tracker, "operator" | "kind">[], now: number): RolloutItem[] {
  const distinct = new Map(trackers.map(({ operator, kind }) => [kind, operator]));
  return [...distinct].flatMap(([kind, operator]) => {
    const { state, rollouts } = rolloutStatusOf(operator, kind, { now });
    return rollouts.map((rollout) => ({
      operator: operatorId(operator),
      resource: resourceName(kind.type),
      ...rollout,
      version: rollout.version ?? null,
      total: totalOf(rollout),
      state,
    }));
  });
}

const STATE_WORDS: Partial<Record<RolloutItem["state"], string>> = {
  stopped: "; stopped until the failures heal or are paused",
  unknown: "; these counts may be out of date",
};

/** Such as `Rollout of buckets: restart, version 3: 212 of 500 done, 3 running`. Not made printable. */
export function rolloutLines(items: RolloutItem[]): string[] {
  return items.map((item) => {
    const { operator, resource, version, state } = item;
    const isShared = items.some((other) => other.resource === resource && other.operator !== operator);
    const counts = describeRollout({ ...item, version: version ?? undefined });
    return `Rollout of ${resource.split(".")[0]}${isShared ? ` by ${operator}` : ""}: ${counts}${STATE_WORDS[state] ?? ""}`;
  });
}
