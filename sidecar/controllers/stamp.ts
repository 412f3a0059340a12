import type { TrackedKind } from "../../lib/api/lease.ts";
import { STAMP_SCHEMA_LINES } from "../../lib/api/placement.ts";
import type { Stamp } from "../../lib/api/protocol.ts";
import { readStamp, SIDECAR_MANAGER, type StampPlace, sameStamp } from "../../lib/api/stamp.ts";
import { atomicConditionsOwner, stampPatch } from "../../lib/api/stamp-patch.ts";
import type { KubeObject } from "../../lib/diff/object.ts";
import { KubeError } from "../../lib/kube/errors.ts";
import type { ResourceType } from "../../lib/kube/resource.ts";
import type { RecordState } from "../../lib/record/record.ts";
import { stampOf } from "../../lib/record/record.ts";
import type { ClusterApi, Context } from "../context.ts";
import type { CachedObject } from "../store/cache.ts";
import type { StampNote } from "../store/notes.ts";
import type { Store } from "../store/store.ts";
import type { WatchedKind } from "../watch/kind.ts";
import type { Controller } from "./controller.ts";

/** The operator's own status write comes first, or ours would make it conflict. */
const QUIET_MS = 1_000;
/** An object that is never quiet still gets its stamp. */
const MAX_WAIT_MS = 10_000;
/** How many restored stamps may be erased again before the kind gets no more. */
const MAX_STRIKES = 3;

/** Kept on the pod's disk, so a new release of the operator gets a new chance. So does a new schema. */
type Erasures = { fingerprint: string; erased: number; strikes: number; stopped?: string };

type Deps = Pick<Context, "clock" | "log" | "metrics"> & { client: ClusterApi; store: Store };

/** Copies the applied hash and generation from the record into the object's status. */
export function stampController(deps: Deps): Controller {
  return {
    name: "stamp",
    dueAt: ({ kind, key, cached, record }) =>
      cached ? stampDueAt(deps, kind, key, record, cached) : Infinity,
    write: async ({ kind, key, cached, record }, signal) =>
      !cached || (await writeStamp(deps, kind, key, { record, cached, signal })) ? "done" : "retry",
  };
}

export function stampReport(deps: { store: Store }, kind: WatchedKind): TrackedKind["stamp"] {
  const { erased, stopped } = erasuresOf(deps, kind);
  return {
    place: kind.placement.place,
    why: stopped ?? kind.placement.why,
    erased,
    stopped: stopped !== undefined,
  };
}

function stampDueAt(
  deps: Deps,
  kind: WatchedKind,
  key: string,
  { applied }: RecordState,
  cached: CachedObject,
): number {
  const { observed, changedAt } = cached;
  if (kind.placement.place === "none" || !applied || observed.deleting) return Infinity;
  if (sameStamp(cached.stamp, stampOf(applied)) || erasuresOf(deps, kind).stopped) return Infinity;
  const note = noteOn(deps, key, observed.subject.uid, stampOf(applied));
  // Another stamp in the place of ours is another operator's. The last to apply has it until the next revision.
  if (note.closed || (note.writes > 0 && cached.stamp)) return Infinity;
  if (note.version !== undefined && Number(observed.resourceVersion) <= Number(note.version)) return Infinity;
  return Math.min(Math.max(changedAt, applied.at) + QUIET_MS, applied.at + MAX_WAIT_MS);
}

type Job = { record: RecordState; cached: CachedObject; signal: AbortSignal };

/** False if the object changed meanwhile. */
async function writeStamp(
  deps: Deps,
  kind: WatchedKind,
  key: string,
  { record, cached, signal }: Job,
): Promise<boolean> {
  const { client } = deps;
  const { place } = kind.placement;
  const { subject, resourceVersion } = cached.observed;
  if (place === "none" || !kind.storage || !record.applied) return true;
  const note = noteOn(deps, key, subject.uid, stampOf(record.applied));
  const keep = (change: Partial<StampNote>): true => {
    deps.store.notes.set(key, "stamp", subject.uid, { ...note, ...change });
    return true;
  };

  // The cache knows enough for a field, if it reads the stored version. The patch fails unless it is current.
  const cacheSuffices = place === "field" && kind.storage.version === kind.type.version && note.writes === 0;
  const object: KubeObject | undefined = cacheSuffices
    ? { ...subject, metadata: { ...subject, resourceVersion } }
    : await client.get(kind.storage, subject, { signal });
  if (object?.metadata.uid !== subject.uid) return false;
  const present = readStamp(object, place);
  if (sameStamp(present, note.stamp) || (present && note.writes > 0))
    return keep({ version: object.metadata.resourceVersion });

  const owner = place === "condition" ? atomicConditionsOwner(object) : undefined;
  if (owner)
    return stop(
      deps,
      kind,
      `${owner} applies status.conditions as one atomic list, so a condition of ours would conflict with it`,
    );
  if (note.writes > 1) {
    countErasure(deps, kind, true);
    return keep({ closed: true });
  }

  const written = await patch(deps, { kind, type: kind.storage, place, object, stamp: note.stamp, signal });
  if (written === "conflict") return false;
  if (written === "rejected") return keep({ closed: true });
  if (!sameStamp(readStamp(written, place), note.stamp))
    return stop(deps, kind, "the API server accepted a stamp but did not keep it");
  if (note.writes > 0) countErasure(deps, kind, false);
  return keep({ writes: note.writes + 1, version: written.metadata.resourceVersion });
}

type Patch = {
  kind: WatchedKind;
  type: ResourceType;
  place: StampPlace;
  object: KubeObject;
  stamp: Stamp;
  signal: AbortSignal;
};

async function patch(
  deps: Deps,
  { kind, type, place, object, stamp, signal }: Patch,
): Promise<KubeObject | "conflict" | "rejected"> {
  const ref = { namespace: object.metadata.namespace, name: object.metadata.name ?? "" };
  const body = stampPatch(object, stamp, { ...kind.placement, place, now: deps.clock.now() });
  try {
    return await deps.client.patch(type, ref, body, {
      type: "merge",
      subresource: "status",
      fieldManager: SIDECAR_MANAGER,
      signal,
    });
  } catch (error) {
    if (!(error instanceof KubeError)) throw error;
    if (error.status === 409 || error.status === 404) return "conflict";
    if (error.status !== 400 && error.status !== 422) throw error;
    // Not the message, which quotes the values that were refused.
    const fields = error.details.causes?.map(({ field }) => field);
    deps.log.warn(
      { resource: kind.resource, ...ref, fields },
      "validation or an admission webhook rejected the stamp",
    );
    return "rejected";
  }
}

function noteOn(deps: Deps, key: string, uid: string, stamp: Stamp): StampNote {
  const note = deps.store.notes.get(key, "stamp", uid);
  return note && sameStamp(note.stamp, stamp) ? note : { stamp, writes: 0 };
}

function erasuresOf({ store }: { store: Store }, { id, fingerprint }: WatchedKind): Erasures {
  const stored = store.database.meta<Erasures>(`erasures ${id}`);
  return stored?.fingerprint === fingerprint ? stored : { fingerprint, erased: 0, strikes: 0 };
}

function countErasure(deps: Deps, kind: WatchedKind, again: boolean): void {
  const { log, metrics } = deps;
  const before = erasuresOf(deps, kind);
  const strikes = before.strikes + Number(again);
  deps.store.database.setMeta(`erasures ${kind.id}`, { ...before, erased: before.erased + 1, strikes });
  metrics.stampsErased.inc({ resource: kind.resource });
  const why = "the operator erases the stamp each time that it writes status";
  if (again && strikes === 1) log.warn({ resource: kind.resource }, `${why}; a stamp is restored only once`);
  if (strikes >= MAX_STRIKES) stop(deps, kind, why);
}

function stop(deps: Deps, kind: WatchedKind, why: string): true {
  const before = erasuresOf(deps, kind);
  if (before.stopped) return true;
  deps.store.database.setMeta(`erasures ${kind.id}`, { ...before, stopped: why });
  deps.log.warn(
    { resource: kind.resource, addToStatusProperties: STAMP_SCHEMA_LINES },
    `stopped stamping: ${why}; declare status.lastApplied in the CRD and in the operator's type, or pass --status off`,
  );
  return true;
}
