// Counts and reports the stamps that did not stay. Stamping stops for one object at a time, never for its kind.
import type { TrackedKind } from "../../lib/api/lease.ts";
import { STAMP_SCHEMA_LINES } from "../../lib/api/placement.ts";
import type { Context } from "../context.ts";
import type { Store } from "../store/store.ts";
import type { WatchedKind } from "../watch/kind.ts";

export const ERASED = "the operator erases the stamp each time that it writes status";

/** Kept on the pod's disk, so a new release of the operator starts afresh. So does a new schema. */
type Erasures = { fingerprint: string; erased: number; stopped?: string };

export type ErasureDeps = Pick<Context, "log" | "metrics"> & { store: Store };

export function stampReport({ store }: { store: Store }, kind: WatchedKind): TrackedKind["stamp"] {
  const { erased, stopped } = erasuresOf(store, kind);
  const { place, why, keeps } = kind.placement;
  const noneKept = stopped !== undefined && !store.cache.hasStamped(kind.id);
  return { place, why: noneKept ? stopped : why, erased, stopped: noneKept, keeps };
}

export function countErasure({ store, metrics }: ErasureDeps, kind: WatchedKind): void {
  const before = erasuresOf(store, kind);
  store.database.setMeta(`erasures ${kind.id}`, { ...before, erased: before.erased + 1 });
  metrics.stampsErased.inc({ resource: kind.resource });
}

/** Logs only the first object of each kind and cause, as there may be thousands. */
export function noteStopped(
  { store, log }: ErasureDeps,
  kind: WatchedKind,
  object: { namespace?: string; name: string },
  why: string,
): void {
  const before = erasuresOf(store, kind);
  if (before.stopped === why) return;
  store.database.setMeta(`erasures ${kind.id}`, { ...before, stopped: why });
  log.warn(
    {
      resource: kind.resource,
      namespace: object.namespace,
      name: object.name,
      addToStatusProperties: STAMP_SCHEMA_LINES,
    },
    `stopped stamping: ${why}; declare status.lastApplied in the CRD and in the operator's type, or pass --status off`,
  );
}

function erasuresOf({ database }: Store, { id, fingerprint }: WatchedKind): Erasures {
  const stored = database.meta<Erasures>(`erasures ${id}`);
  return stored?.fingerprint === fingerprint ? stored : { fingerprint, erased: 0 };
}
