// Builds the report that the Lease's holder publishes.
import { LEASE_FORMAT, type LeaseReport, type TrackedKind } from "../../lib/api/lease.ts";
import { kindLabel } from "../../lib/api/names.ts";
import { joinApiVersion } from "../../lib/json/object.ts";
import { rolloutStateOf } from "../../lib/rollout/report.ts";
import { VERSION } from "../config.ts";
import type { Context } from "../context.ts";

const MAX_PROBLEMS = 20;
/** One for each step that an operator may declare. Only versions that differ from object to object make more. */
const MAX_ROLLOUTS = 64;
/** The API server refuses an object whose annotations pass 256 KiB, and the Lease could then not be renewed. */
const MAX_BYTES = 200_000;

export type KindReport = Omit<TrackedKind, "since">;
type Deps = Pick<Context, "config" | "problems" | "activity">;

type ReportInput = {
  kinds: KindReport[];
  /** What the Lease says now. */
  published: LeaseReport | undefined;
  trackedSince(kind: string): number;
  lastCallAt: number | undefined;
  now: number;
};

export function reportText({ config, problems, activity }: Deps, input: ReportInput): string {
  // A kind that cannot be resolved just now is still tracked, and the plugin should still find its records.
  const known = [...input.kinds, ...(input.published?.kinds ?? [])];
  const kinds = config.kinds.flatMap(({ resource }) => {
    const kind = known.find(({ rules }) => rules.resource === resource);
    if (!kind) return [];
    const rollout = kind.rollout && {
      ...kind.rollout,
      current: kind.rollout.current && input.kinds.includes(kind),
      rollouts: kind.rollout.rollouts.slice(0, MAX_ROLLOUTS),
    };
    return [{ ...kind, rollout, since: input.trackedSince(kindIdOf(kind)) }];
  });
  const report: LeaseReport = {
    format: LEASE_FORMAT,
    version: VERSION,
    pod: config.pod,
    lastCallAt: input.lastCallAt,
    watchNamespaces: config.watchNamespaces,
    selector: config.selector,
    kinds,
    problems: problems.list().slice(0, MAX_PROBLEMS),
    problemCauses: problems.causes().slice(0, MAX_PROBLEMS),
    busy: activity.busiest(input.now),
  };
  const fitting = (candidate: LeaseReport): string | undefined => {
    const text = JSON.stringify(candidate);
    return Buffer.byteLength(text) <= MAX_BYTES ? text : undefined;
  };
  // Without list keys the plugin names list items by position, and no state changes.
  return (
    fitting(report) ??
    fitting({ ...report, busy: [] }) ??
    JSON.stringify({ ...report, busy: [], kinds: kinds.map((kind) => ({ ...kind, listKeys: {} })) })
  );
}

/** Changes whenever there is something that should not wait for the next renewal. */
export function newsOf({ activity, problems }: Deps, kinds: KindReport[], now: number): string {
  const busy = activity.busiest(now).map(({ namespace, name }) => `${namespace}/${name}`);
  const writes = kinds.map(({ type, stamp, refusedWrites, rollout }) => [
    type,
    stamp.why,
    stamp.erased > 0,
    refusedWrites?.length,
    rollout && [rollout.current, rollout.rollouts.length, rolloutStateOf(rollout)],
  ]);
  return JSON.stringify([busy.sort(), writes, problems.list().length]);
}

export function kindIdOf({ type }: KindReport): string {
  return kindLabel({ apiVersion: joinApiVersion(type), kind: type.kind });
}
