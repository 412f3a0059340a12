import type { KubeObject } from "../../lib/json/object.ts";
import { decideAnnouncement } from "../../lib/plan/announce.ts";
import { decisionInputOf, ownRecord } from "../../lib/plan/begin.ts";
import { nextWorkAt } from "../../lib/plan/schedule.ts";
import { orUnreadable } from "../../lib/record/codec.ts";
import { type ObjectRecord, wasCalled } from "../../lib/record/record.ts";
import { type RecordStatus, recordStatusOf } from "../../lib/record/record-status.ts";
import { progressStateOf, type State, stateOf } from "../../lib/status/state.ts";
import type { Context } from "../context.ts";
import type { LocalReplica } from "../local-replica.ts";
import { logUnexpected } from "../problems.ts";
import { noteOwner, unlessOwned } from "../restored.ts";
import type { CachedObject } from "../store/cache.ts";
import { isStorageError } from "../store/database.ts";
import type { Store } from "../store/store.ts";
import type { Evaluation, QueueItem } from "../store/work-queue.ts";
import type { WatchedKind } from "../watch/kind.ts";
import type { RecordClient } from "../watch/records.ts";
import type { Controller, ExistingObject, QueuedObject } from "./controller.ts";
import { RELOAD } from "./reload.ts";
import { timeToApply, waitingSince } from "./waiting-time.ts";

const UNREADABLE = "unreadable";

type Deps = Pick<Context, "lease" | "log" | "metrics"> & {
  store: Store;
  records: RecordClient;
  local: LocalReplica;
  controllers: Controller[];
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
      queue.saveEvaluation(item, { write: this.#nextWrite(object) });
    } else {
      const found = resource && orUnreadable(() => unlessOwned(notes, resource, this.#decode(key, resource)));
      const record = ownRecord(found, cached.observed.subject, object.replica);
      const unreadable = resource && !found;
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
    const { announce, need, reasons } = decideAnnouncement(input, item, replica);
    const status = found === record ? recordStatusOf(record, observed, replica) : undefined;
    const state = this.#stateOf(object, status);
    if (status?.state === "Applied") this.#countApplied(object);
    return {
      evaluateAt: Math.min(
        nextWorkAt(input.record, localState, replica),
        resource && status ? noteOwner(store.notes, resource, record, replica.now) : Infinity,
      ),
      write: this.#nextWrite(object),
      state,
      waitingSince: waitingSince(object, { state, status, earlier: item.waitingSince }),
      need,
      announcement: { ...name, reasons },
      announce,
    };
  }

  #stateOf({ cached, record }: ExistingObject, status: RecordStatus | undefined): State {
    const { observed } = cached;
    const paused = record.declared ? cached.pausedWithSteps === true : cached.paused;
    const { state } = progressStateOf({
      inference: cached,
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
