import { readStamp, STAMP_OPEN_AFTER_MS, type Stamp, sameStamp } from "../../lib/api/stamp.ts";
import { metadataEntries } from "../../lib/api/stamp-fields.ts";
import { atomicConditionsOwner, type StampFormat } from "../../lib/api/stamp-patch.ts";
import { equalJson } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { KubeError } from "../../lib/kube/errors.ts";
import { wasCalled } from "../../lib/record/record.ts";
import { recordStatusOf } from "../../lib/record/record-status.ts";
import type { ClusterApi, Context } from "../context.ts";
import { refusalOf } from "../refused-write.ts";
import type { StampNote } from "../store/notes.ts";
import type { Controller, Due, ExistingObject } from "./controller.ts";
import { countErasure, ERASED, type ErasureDeps, noteStopped } from "./stamp-erasures.ts";
import { type StampGap, type StampInput, stampGap, wantedStamp } from "./stamp-wanted.ts";
import { sendStamp } from "./stamp-write.ts";

/** The operator's own status write comes first, or ours would make it conflict. */
const QUIET_MS = 1_000;
/** An object that is never quiet still gets its stamp. */
const MAX_WAIT_MS = 10_000;
/** How many restored stamps may be erased again before the object gets no more. */
const MAX_STRIKES = 3;

type Deps = ErasureDeps & Pick<Context, "clock"> & { client: ClusterApi };

/** A stamp that is to be written. */
type Job = { stamp: Stamp; gap: StampGap; note: StampNote; input: StampInput; format: StampFormat };

/** Keeps the stamp in an object's status in step with its record. */
export function stampController(deps: Deps): Controller {
  return {
    name: "stamp",
    dueAt: (object) => (object.cached ? dueAt(deps, object) : Infinity),
    async write(object, signal) {
      const job = object.cached && jobFor(object, noteOf(deps, object));
      if (!object.cached || !job) return "done";
      const change = await write(deps, object, job, signal);
      if (change) saveNote(deps, object, { ...job.note, behindSince: undefined, ...change });
      return change ? "done" : "retry";
    },
  };
}

function dueAt(deps: Deps, object: ExistingObject): Due {
  const { cached, record, replica } = object;
  const stored = noteOf(deps, object);
  const job = jobFor(object, stored);
  const since = job && Math.min(stored.behindSince ?? Infinity, replica.now);
  // A note about another stamp is cleared, or a return to that stamp would count as its erasure.
  const note = job?.note ?? stored;
  if (since !== stored.behindSince || note !== stored)
    saveNote(deps, object, { ...note, behindSince: since });
  if (!job || since === undefined) return Infinity;

  const quietAt =
    Math.max(cached.changedAt, Math.min(record.applied?.at ?? 0, replica.now), job.stamp.state ? since : 0) +
    QUIET_MS;
  const open = job.stamp.state !== undefined && job.stamp.state !== "Failed";
  const openAt = since + STAMP_OPEN_AFTER_MS;
  if (job.gap !== "false-success") return Math.min(Math.max(quietAt, open ? openAt : 0), since + MAX_WAIT_MS);
  // An operator that keeps putting an old success back is corrected each time, but ever more slowly.
  if (job.note.writes > 1) return since + Math.min(2 ** job.note.writes, 60) * QUIET_MS;
  return { urgentAt: open ? openAt : Math.min(quietAt, openAt) };
}

function jobFor({ kind, cached, record, replica }: ExistingObject, stored: StampNote): Job | undefined {
  const { observed, stamp: present } = cached;
  const { place } = kind.placement;
  if (place === "none" || observed.deleting) return undefined;
  const input = {
    record,
    status: wasCalled(record) ? recordStatusOf(record, observed, replica) : undefined,
    generation: observed.snapshot.generation,
    present,
    looksApplied: cached.verdict === "applied" && !cached.behind,
    schema: replica.schema,
  };
  const wanted = wantedStamp(input);
  const stamp =
    wanted && place === "condition" ? { ...wanted, fields: metadataEntries(wanted.fields) } : wanted;
  const format = { ...kind.placement, place, now: replica.now };
  const gap = stamp && stampGap(stamp, input, format);
  if (!stamp || !gap) return undefined;

  const { fields: _, ...identity } = stamp;
  const { strikes, behindSince } = stored;
  const isNoted = equalJson(JSON.parse(JSON.stringify(identity)), stored.stamp);
  const note: StampNote = isNoted ? stored : { stamp: identity, writes: 0, strikes, behindSince };
  if (note.closed || (!present && strikesOf(note, kind.fingerprint) >= MAX_STRIKES)) return undefined;
  // The cache has yet to show our own write.
  if (note.version !== undefined && Number(observed.resourceVersion) <= Number(note.version))
    return undefined;
  return present && isLeftAlone(present, stamp, gap, note) ? undefined : { stamp, gap, note, input, format };
}

/**
 * Whether a stamp that has taken the place of ours may stay. It is either ours less the parts that the operator's
 * type drops, or another operator's, and the last to apply has the place until the next revision.
 */
function isLeftAlone(present: Stamp, stamp: Stamp, gap: StampGap, { writes }: StampNote): boolean {
  if (writes === 0 || gap === "false-success") return false;
  return gap === "incomplete" || !sameStamp(present, stamp) || writes > 1;
}

/** Returns what to note, or undefined to try again. */
async function write(
  deps: Deps,
  queued: ExistingObject,
  job: Job,
  signal: AbortSignal,
): Promise<Partial<StampNote> | undefined> {
  const { kind, key, cached } = queued;
  const { stamp, note, input, format } = job;
  const { subject, resourceVersion } = cached.observed;
  const stop = (why: string): Partial<StampNote> => {
    noteStopped(deps, kind, subject, why);
    return { closed: true };
  };
  const gapIn = (object: KubeObject): StampGap | undefined =>
    stampGap(stamp, { ...input, present: readStamp(object, format.place) }, format);
  const type = kind.storage;
  if (!type) return { closed: true };

  // The cache knows enough for a field, if it reads the stored version. The patch fails unless it is current.
  const cacheSuffices = format.place === "field" && type.version === kind.type.version && note.writes === 0;
  const object: KubeObject | undefined = cacheSuffices
    ? {
        ...subject,
        metadata: { ...subject, resourceVersion },
        status: cached.stamp && { lastApplied: cached.stamp },
      }
    : await deps.client.get(type, subject, { signal });
  if (object?.metadata.uid !== subject.uid) return undefined;
  if (!cacheSuffices && !gapIn(object)) return { version: object.metadata.resourceVersion };

  const owner = format.place === "condition" ? atomicConditionsOwner(object) : undefined;
  if (owner)
    return stop(
      `${owner} applies status.conditions as one atomic list, so a condition of ours would conflict with it`,
    );
  const erased = note.writes > 0 && !readStamp(object, format.place);
  if (erased && note.writes > 1) {
    countErasure(deps, kind);
    const strikes = { fingerprint: kind.fingerprint, count: strikesOf(note, kind.fingerprint) + 1 };
    return { ...(strikes.count >= MAX_STRIKES && stop(ERASED)), closed: true, strikes };
  }

  try {
    const written = await sendStamp(deps.client, { type, object, stamp, format }, signal);
    if (!written) return undefined;
    deps.store.refusals.remove(key, "stamp");
    const kept = sameStamp(readStamp(written, format.place), stamp) && gapIn(written) !== "false-success";
    if (!kept) return stop("the API server accepted a stamp but did not keep it");
    if (erased) countErasure(deps, kind);
    return { writes: note.writes + 1, version: written.metadata.resourceVersion };
  } catch (error) {
    if (!(error instanceof KubeError)) throw error;
    return noteRefusal(deps, queued, error);
  }
}

/** A denied stamp is not sent again. A missing right, or a webhook that is down, is tried again after a backoff. */
function noteRefusal(
  { store, log, clock }: Deps,
  { kind, key, cached }: ExistingObject,
  error: KubeError,
): Partial<StampNote> | undefined {
  const refusal = refusalOf(error);
  if (!refusal) throw error;
  store.refusals.add(key, "stamp", { ...refusal, kind: kind.id, now: clock.now() });
  if (refusal.code === "forbidden" || refusal.status >= 500) return undefined;
  const { namespace, name } = cached.observed.subject;
  // A webhook chooses its own causes, so only those of the API server's validation are safe to log.
  const fields = refusal.code === "invalid" ? error.details.causes?.map(({ field }) => field) : undefined;
  log.warn(
    { resource: kind.resource, namespace, name, fields, ...refusal },
    "validation or admission rejected the stamp",
  );
  return { closed: true };
}

function strikesOf({ strikes }: StampNote, fingerprint: string): number {
  return strikes?.fingerprint === fingerprint ? strikes.count : 0;
}

function noteOf({ store }: Deps, { key, cached }: ExistingObject): StampNote {
  return store.notes.get(key, "stamp", cached.observed.subject.uid) ?? { writes: 0 };
}

function saveNote({ store }: Deps, { key, cached }: ExistingObject, note: StampNote): void {
  store.notes.set(key, "stamp", cached.observed.subject.uid, note);
}
