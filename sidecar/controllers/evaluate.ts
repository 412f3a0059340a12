import type { KubeObject } from "../../lib/json/object.ts";
import { announcementOf } from "../../lib/plan/announce.ts";
import { decisionInputOf, ownRecord } from "../../lib/plan/begin.ts";
import { decide } from "../../lib/plan/decide.ts";
import { nextWorkAt } from "../../lib/plan/schedule.ts";
import { orUnreadable } from "../../lib/record/codec.ts";
import { type ObjectRecord, wasCalled } from "../../lib/record/record.ts";
import { type RecordStatus, recordStatusOf } from "../../lib/record/record-status.ts";
import { progressStateOf, type State, stateOf } from "../../lib/status/state.ts";
import type { Context } from "../context.ts";
import { logUnexpected } from "../problems.ts";
import { noteOwner, unlessOwned } from "../restored.ts";
import type { CachedObject } from "../store/cache.ts";
import { isStorageError } from "../store/database.ts";
import type { Evaluation, QueueItem } from "../store/work-queue.ts";
import type { WatchedKind } from "../watch/kind.ts";
import type { RecordClient } from "../watch/records.ts";
import type { SourcePoller } from "../watch/sources.ts";
import type { Controller, ExistingObject, QueuedObject } from "./controller.ts";
import { noteStanding, noteUnwatched, type StandingDeps } from "./note-standing.ts";
import { RELOAD } from "./reload.ts";
import { timeToApply, waitingSince } from "./waiting-time.ts";

const UNREADABLE = "unreadable";

type Deps = Pick<Context, "config" | "lease" | "log" | "metrics"> &
  StandingDeps & {
    records: RecordClient;
    controllers: Controller[];
    sources?: SourcePoller;
  };

/** Works out from the cache alone what an object needs: its state, an announcement, and the next background write. */
export class Evaluator {
  readonly #deps: Deps;

  constructor(deps: Deps) {
    this.#deps = deps;
  }

  /** Whatever goes wrong makes this object Unknown and no other, unless SQLite itself has failed. */
  evaluate(kind: WatchedKind, item: QueueItem): void {
    const { store, log } = this.#deps;
    try {
      this.#evaluate(kind, item);
    } catch (error) {
      if (isStorageError(error)) throw error;
      logUnexpected(log, error, { resource: kind.resource, record: item.key });
      const cached = store.cache.object(item.key);
      store.queue.saveEvaluation(item, cached ? ofUnreadable(item, cached) : {});
    }
  }

  #evaluate(kind: WatchedKind, item: QueueItem): void {
    const { cache, notes, queue, refusals, turns } = this.#deps.store;
    const { key } = item;
    const cached = cache.object(key);
    const resource = cache.recordWithoutHistory(key);
    const object = { kind, key, resource, replica: this.#deps.local.for(kind) };
    if (!(cached && resource) && cache.isEvicted(key)) {
      queue.deferEvaluation(key, { controller: RELOAD, at: object.replica.now });
    } else if (!cached && !resource) {
      queue.remove(key);
      notes.remove(key);
      refusals.remove(key);
      turns.remove(key, kind.id);
    } else if (!cached) {
      const { config, records } = this.#deps;
      const state =
        config.selector && resource ? orUnreadable(() => records.decodedState(resource)) : undefined;
      noteUnwatched(this.#deps, object, state);
      queue.saveEvaluation(item, { write: this.#nextWrite(object) });
    } else {
      const found = resource && orUnreadable(() => unlessOwned(notes, resource, this.#decode(key, resource)));
      const record = ownRecord(found, cached.observed.subject, object.replica);
      const unreadable = resource && !found;
      // Nothing can be said of its steps, and nothing runs there.
      if (unreadable) turns.remove(key, kind.id);
      queue.saveEvaluation(
        item,
        unreadable
          ? ofUnreadable(item, cached)
          : this.#evaluation(item, { ...object, cached, record }, found),
      );
    }
  }

  /** History is most of the cost, and only inference reads it. So the result must never be written. */
  #decode(key: string, resource: KubeObject): ObjectRecord {
    const { records, store } = this.#deps;
    const state = records.decodedState(resource);
    return wasCalled(state)
      ? { ...state, history: [] }
      : records.decoded(store.cache.record(key) ?? resource);
  }

  /** `found` is the stored record, which may be of an earlier object of the same name. */
  #evaluation(item: QueueItem, object: ExistingObject, found: ObjectRecord | undefined): Evaluation {
    const { store, local } = this.#deps;
    const { kind, key, cached, record, resource, replica } = object;
    const { observed } = cached;
    const { uid, ...name } = observed.subject;
    const localState = store.notes.get(key, "localState", uid) ?? {};
    const origin = local.initialReason(kind, observed, cached);
    const input = decisionInputOf({ record: found, localState, observed, origin }, replica);
    const decision = decide(input, replica);
    const { announce, need, reasons } = announcementOf(decision, item);
    // The decision also knows of attempts that are not in the record, which no reader of the record would see.
    const stored = (): RecordStatus =>
      input.record === record ? decision.status : recordStatusOf(record, observed, replica);
    const status = found === record ? stored() : undefined;
    const state = this.#stateOf(object, status);
    if (status?.state === "Applied") this.#countApplied(object);
    const { opensAt = Infinity, overdueAt = Infinity } = noteStanding(this.#deps, object, decision);
    // An edit that waits for its window is on schedule, and must raise no alert.
    const isScheduled = decision.action === "paused" && opensAt < Infinity;
    return {
      evaluateAt: Math.min(
        opensAt,
        overdueAt,
        nextWorkAt(input.record, localState, replica),
        resource && status ? noteOwner(store.notes, resource, record, replica.now) : Infinity,
      ),
      onceServingAt: local.serving
        ? undefined
        : nextWorkAt(input.record, localState, { ...replica, servingSince: replica.now + 1 }),
      hasAttempts: input.record.attempts.length > 0,
      write: this.#nextWrite(object),
      state,
      waitingSince: isScheduled
        ? undefined
        : waitingSince(object, { state, status, earlier: item.waitingSince }),
      need,
      announcement: { ...name, reasons },
      announce,
    };
  }

  #stateOf({ key, cached, record }: ExistingObject, status: RecordStatus | undefined): State {
    const { observed } = cached;
    const paused = record.declared ? cached.pausedWithSteps === true : cached.paused;
    const { state } = progressStateOf({
      inference: this.#deps.sources?.verdictOf(key, cached) ?? cached,
      recorded: status && { record, status },
      recordExpected: this.#deps.lease.called,
      sidecarWorks: true,
    });
    return stateOf(state, { deleting: observed.deleting, paused });
  }

  /** Only the Lease's holder counts, so that a sum over replicas has each edit once. */
  #countApplied(object: ExistingObject): void {
    const { store, lease, metrics } = this.#deps;
    if (object.cached.editedAt === undefined) return;
    store.cache.forgetEdit(object.key);
    const ms = timeToApply(object);
    if (lease.held && ms !== undefined)
      metrics.timeToApply.observe({ resource: object.kind.resource }, ms / 1000);
  }

  #nextWrite(object: QueuedObject): Evaluation["write"] {
    let next: Evaluation["write"];
    for (const { name, dueAt } of this.#deps.controllers) {
      const due = dueAt(object);
      const urgent = typeof due === "object";
      const at = (urgent ? due.urgentAt : due) || object.replica.now;
      if (at < (next?.at ?? Infinity)) next = { controller: name, at, urgent };
    }
    return next;
  }
}

/** `begin` tells the operator what is wrong with the record, so the object is still announced, once. */
function ofUnreadable(item: QueueItem, { observed }: CachedObject): Evaluation {
  const { uid: _, ...name } = observed.subject;
  const announce = item.need !== UNREADABLE || item.announced === null;
  return { state: "Unknown", announcement: { ...name, reasons: [] }, need: UNREADABLE, announce };
}
