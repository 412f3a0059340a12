import type { KubeObject } from "../../lib/diff/object.ts";
import { decideAnnouncement } from "../../lib/plan/announce.ts";
import { advance, infer } from "../../lib/plan/background.ts";
import { decisionInputOf, ownRecord } from "../../lib/plan/begin.ts";
import type { Replica } from "../../lib/plan/replica.ts";
import { nextWorkAt } from "../../lib/plan/schedule.ts";
import { decodeRecord, decodeState, orUnreadable } from "../../lib/record/codec.ts";
import { type ObjectRecord, wasCalled } from "../../lib/record/record.ts";
import { recordStatusOf } from "../../lib/record/record-status.ts";
import { Alarm } from "../alarm.ts";
import type { Engine } from "../engine.ts";
import type { Cache, CachedObject } from "../store/cache.ts";
import type { Evaluation, QueueItem } from "../store/work-queue.ts";
import type { WatchedKind } from "../watch/kind.ts";
import { stampDueAt } from "./stamp.ts";

/** Small enough that a `begin` never waits long behind one. */
const BATCH = 50;
/** An operator may call an object ready for a moment before it has looked at the edit. */
const INFER_AFTER_MS = 3_000;
/** Lets an object that is deleted and created again, as by `kubectl replace --force`, be told `replaced`. */
const REMOVE_AFTER_MS = 5_000;

const UNREADABLE = "unreadable";
const INFERRED_STATES = { applied: "Applied", failed: "Failed", working: "Pending", unknown: "Unknown" };

/** Looks again at each object that changed or fell due, from the cache alone, and writes down what follows. */
export async function runEvaluations(engine: Engine, signal: AbortSignal): Promise<void> {
  const { queue, database } = engine.store;
  const alarm = new Alarm();
  queue.on("evaluate", () => alarm.ring());
  let announcedSync = false;
  while (!signal.aborted) {
    const kinds = engine.syncedKinds();
    for (const kind of kinds) {
      const items = queue.dueEvaluations(kind.id, Date.now(), BATCH);
      if (items.length > 0)
        database.transaction(() => items.forEach((item) => void evaluate(engine, kind, item)));
    }
    const wait = Math.min(...kinds.map(({ id }) => queue.nextTime("evaluateAt", id))) - Date.now();
    if (!announcedSync && kinds.length === engine.watchers.length && wait > 0) {
      engine.context.log.info("synced");
      announcedSync = true;
    }
    await alarm.sleep(Math.min(wait, 60_000), signal);
  }
}

function evaluate(engine: Engine, kind: WatchedKind, item: QueueItem): void {
  const { cache, notes, queue } = engine.store;
  const cached = cache.object(item.key);
  const resource = cache.recordWithoutHistory(item.key);
  if (!cached && !resource) {
    queue.remove(item.key);
    notes.remove(item.key);
  } else if (!cached) {
    queue.saveEvaluation(item, { writeAt: Date.now() + REMOVE_AFTER_MS });
  } else {
    const record = resource && orUnreadable(() => decodeToJudge(cache, item.key, resource));
    const { uid: _, ...name } = cached.observed.subject;
    // `begin` tells the operator what is wrong with the record, so it is still announced once.
    const unreadable = {
      state: "Unknown",
      announcement: { ...name, reasons: [] },
      need: UNREADABLE,
      announce: item.need !== UNREADABLE || item.announced === null,
    };
    queue.saveEvaluation(item, resource && !record ? unreadable : judge(engine, kind, item, cached, record));
  }
}

/** History is most of the cost, and only inference reads it. So the result must never be written. */
function decodeToJudge(cache: Cache, key: string, resource: KubeObject): ObjectRecord {
  const state = decodeState(resource);
  return wasCalled(state) ? { ...state, history: [] } : decodeRecord(cache.record(key) ?? resource);
}

function judge(
  engine: Engine,
  kind: WatchedKind,
  item: QueueItem,
  cached: CachedObject,
  found: ObjectRecord | undefined,
): Evaluation {
  const { observed } = cached;
  const { uid, ...name } = observed.subject;
  const replica = engine.replica(kind);
  const localState = engine.store.notes.get(item.key, "localState", uid) ?? {};
  const decisionInput = decisionInputOf(
    { record: found, localState, observed, origin: engine.originOf(kind, observed, cached) },
    replica,
  );
  const { announce, need, reasons } = decideAnnouncement(decisionInput, item, replica);

  const record = ownRecord(found, observed.subject, replica);
  const state = stateOf(engine, record, cached, replica);
  const waiting = ["Pending", "Applying", "Failed"].includes(state);
  return {
    evaluateAt: nextWorkAt(decisionInput.record, localState, replica),
    writeAt: Math.min(
      recordDueAt(kind, record, cached, replica),
      stampDueAt(engine, kind, item.key, record, cached),
    ),
    state,
    waitingSince: waiting
      ? (item.waitingSince ?? Math.min(cached.changedAt, record.attempts[0]?.begunAt ?? Infinity))
      : undefined,
    need,
    announcement: { ...name, reasons },
    announce,
  };
}

function stateOf(
  engine: Engine,
  record: ObjectRecord,
  { observed, verdict, paused }: CachedObject,
  replica: Replica,
): string {
  if (observed.deleting) return "Deleting";
  if (paused) return "Paused";
  if (wasCalled(record)) return recordStatusOf(record, observed, replica).state;
  // An operator that calls for other objects has yet to get to this one.
  return engine.serving && verdict === "unknown" ? "Pending" : INFERRED_STATES[verdict];
}

/** When the record is to be written without a call: to advance its generation, or to note what status says. */
export function recordDueAt(
  kind: WatchedKind,
  record: ObjectRecord,
  cached: CachedObject,
  replica: Replica,
): number {
  const { observed, verdict } = cached;
  const { statusSubresource } = kind;
  if (wasCalled(record)) return statusSubresource && advance(record, observed) ? 0 : Infinity;
  if (verdict !== "applied" && verdict !== "failed") return Infinity;
  const wanted = infer(
    record,
    observed,
    { verdict, why: "" },
    { ...replica, origin: "adopted", statusSubresource },
  );
  return wanted ? cached.signalSince + INFER_AFTER_MS : Infinity;
}
