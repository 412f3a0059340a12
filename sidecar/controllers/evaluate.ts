import { noticeOf } from "../../lib/plan/announce.ts";
import { advance, infer } from "../../lib/plan/background.ts";
import { ownRecord, situationOf } from "../../lib/plan/begin.ts";
import { decodeRecord, decodeState, orUnreadable } from "../../lib/record/codec.ts";
import { type ObjectRecord, wasCalled } from "../../lib/record/record.ts";
import type { Replica } from "../../lib/plan/replica.ts";
import { nextWorkAt } from "../../lib/plan/schedule.ts";
import { standingOf } from "../../lib/record/record-status.ts";
import type { KubeObject } from "../../lib/diff/object.ts";
import { Alarm } from "../alarm.ts";
import type { Engine } from "../engine.ts";
import type { Item, Review } from "../store/work-queue.ts";
import type { Mirror, Mirrored } from "../store/cache.ts";
import type { Kind } from "../watch/kind.ts";
import { stampDueAt } from "./stamp.ts";

/** Small enough that a `begin` never waits long behind one. */
const BATCH = 50;
/** An operator may call an object ready for a moment before it has looked at the edit. */
const INFER_AFTER_MS = 3_000;
/** Lets an object that is deleted and created again, as by `kubectl replace --force`, be told `replaced`. */
const REMOVE_AFTER_MS = 5_000;

const UNREADABLE = "unreadable";
const INFERRED_STATES = { applied: "Applied", failed: "Failed", working: "Pending", unknown: "Unknown" };

/** Looks again at each object that changed or fell due, from the mirror alone, and writes down what follows. */
export async function runReviews(engine: Engine, signal: AbortSignal): Promise<void> {
  const { agenda, database } = engine.store;
  const alarm = new Alarm();
  agenda.on("review", () => alarm.ring());
  let announcedSync = false;
  while (!signal.aborted) {
    const kinds = engine.syncedKinds();
    for (const kind of kinds) {
      const items = agenda.dueReviews(kind.id, Date.now(), BATCH);
      if (items.length > 0)
        database.transaction(() => items.forEach((item) => void review(engine, kind, item)));
    }
    const wait = Math.min(...kinds.map(({ id }) => agenda.nextTime("reviewAt", id))) - Date.now();
    if (!announcedSync && kinds.length === engine.trackers.length && wait > 0) {
      engine.context.log.info("synced");
      announcedSync = true;
    }
    await alarm.sleep(Math.min(wait, 60_000), signal);
  }
}

function review(engine: Engine, kind: Kind, item: Item): void {
  const { mirror, notes, agenda } = engine.store;
  const mirrored = mirror.object(item.key);
  const resource = mirror.recordWithoutHistory(item.key);
  if (!mirrored && !resource) {
    agenda.remove(item.key);
    notes.remove(item.key);
  } else if (!mirrored) {
    agenda.saveReview(item, { choreAt: Date.now() + REMOVE_AFTER_MS });
  } else {
    const record = resource && orUnreadable(() => decodeToJudge(mirror, item.key, resource));
    const { uid: _, ...name } = mirrored.observed.subject;
    // `begin` tells the operator what is wrong with the record, so it is still announced once.
    const unreadable = {
      state: "Unknown",
      announcement: { ...name, reasons: [] },
      need: UNREADABLE,
      announce: item.need !== UNREADABLE || item.announced === null,
    };
    agenda.saveReview(item, resource && !record ? unreadable : judge(engine, kind, item, mirrored, record));
  }
}

/** History is most of the cost, and only inference reads it. So the result must never be written. */
function decodeToJudge(mirror: Mirror, key: string, resource: KubeObject): ObjectRecord {
  const state = decodeState(resource);
  return wasCalled(state) ? { ...state, history: [] } : decodeRecord(mirror.record(key) ?? resource);
}

function judge(
  engine: Engine,
  kind: Kind,
  item: Item,
  mirrored: Mirrored,
  found: ObjectRecord | undefined,
): Review {
  const { observed } = mirrored;
  const { uid, ...name } = observed.subject;
  const replica = engine.replica(kind);
  const memo = engine.store.notes.get(item.key, "memo", uid) ?? {};
  const situation = situationOf(
    { record: found, memo, observed, origin: engine.originOf(kind, observed, mirrored) },
    replica,
  );
  const { announce, need, reasons } = noticeOf(situation, item, replica);

  const record = ownRecord(found, observed.subject, replica);
  const state = stateOf(engine, record, mirrored, replica);
  const waiting = ["Pending", "Applying", "Failed"].includes(state);
  return {
    reviewAt: nextWorkAt(situation.record, memo, replica),
    choreAt: Math.min(
      recordDueAt(kind, record, mirrored, replica),
      stampDueAt(engine, kind, item.key, record, mirrored),
    ),
    state,
    waitingSince: waiting
      ? (item.waitingSince ?? Math.min(mirrored.changedAt, record.attempts[0]?.begunAt ?? Infinity))
      : undefined,
    need,
    announcement: { ...name, reasons },
    announce,
  };
}

function stateOf(
  engine: Engine,
  record: ObjectRecord,
  { observed, verdict, paused }: Mirrored,
  replica: Replica,
): string {
  if (observed.deleting) return "Deleting";
  if (paused) return "Paused";
  if (wasCalled(record)) return standingOf(record, observed, replica).state;
  // An operator that calls for other objects has yet to get to this one.
  return engine.serving && verdict === "unknown" ? "Pending" : INFERRED_STATES[verdict];
}

/** When the record is to be written without a call: to advance its generation, or to note what status says. */
export function recordDueAt(kind: Kind, record: ObjectRecord, mirrored: Mirrored, replica: Replica): number {
  const { observed, verdict } = mirrored;
  const { statusSubresource } = kind;
  if (wasCalled(record)) return statusSubresource && advance(record, observed) ? 0 : Infinity;
  if (verdict !== "applied" && verdict !== "failed") return Infinity;
  const wanted = infer(
    record,
    observed,
    { verdict, why: "" },
    { ...replica, origin: "adopted", statusSubresource },
  );
  return wanted ? mirrored.signalSince + INFER_AFTER_MS : Infinity;
}
