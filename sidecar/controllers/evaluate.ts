import type { KubeObject } from "../../lib/diff/object.ts";
import { decideAnnouncement } from "../../lib/plan/announce.ts";
import { decisionInputOf, ownRecord } from "../../lib/plan/begin.ts";
import { nextWorkAt } from "../../lib/plan/schedule.ts";
import { decodeRecord, decodeState, orUnreadable } from "../../lib/record/codec.ts";
import { type ObjectRecord, wasCalled } from "../../lib/record/record.ts";
import { recordStatusOf } from "../../lib/record/record-status.ts";
import { progressStateOf, type State, stateOf } from "../../lib/status/state.ts";
import type { Context } from "../context.ts";
import type { LocalReplica } from "../local-replica.ts";
import type { CachedObject } from "../store/cache.ts";
import type { Store } from "../store/store.ts";
import type { Evaluation, QueueItem } from "../store/work-queue.ts";
import type { WatchedKind } from "../watch/kind.ts";
import type { Controller, QueuedObject } from "./controller.ts";

const UNREADABLE = "unreadable";
const WAITING: State[] = ["Pending", "Applying", "Failed"];

type Deps = Pick<Context, "lease"> & { store: Store; local: LocalReplica; controllers: Controller[] };
type ExistingObject = QueuedObject & { cached: CachedObject; record: ObjectRecord };

/** Works out from the cache alone what an object needs: its state, an announcement, and the next background write. */
export class Evaluator {
  readonly #deps: Deps;

  constructor(deps: Deps) {
    this.#deps = deps;
  }

  evaluate(kind: WatchedKind, item: QueueItem): void {
    const { cache, notes, queue } = this.#deps.store;
    const { key } = item;
    const cached = cache.object(key);
    const resource = cache.recordWithoutHistory(key);
    const object = { kind, key, resource, replica: this.#deps.local.for(kind) };
    if (!cached && !resource) {
      queue.remove(key);
      notes.remove(key);
    } else if (!cached) {
      queue.saveEvaluation(item, { write: this.#nextWrite(object) });
    } else {
      const found = resource && orUnreadable(() => this.#decode(key, resource));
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
    const state = decodeState(resource);
    return wasCalled(state)
      ? { ...state, history: [] }
      : decodeRecord(this.#deps.store.cache.record(key) ?? resource);
  }

  /** `found` is the stored record, which may be of an earlier object of the same name. */
  #evaluation(item: QueueItem, object: ExistingObject, found: ObjectRecord | undefined): Evaluation {
    const { store, local } = this.#deps;
    const { kind, key, cached, record, replica } = object;
    const { observed } = cached;
    const { uid, ...name } = observed.subject;
    const localState = store.notes.get(key, "localState", uid) ?? {};
    const origin = local.initialReason(kind, observed, cached);
    const input = decisionInputOf({ record: found, localState, observed, origin }, replica);
    const { announce, need, reasons } = decideAnnouncement(input, item, replica);
    const state = this.#stateOf(object, found === record);
    const since = item.waitingSince ?? Math.min(cached.changedAt, record.attempts[0]?.begunAt ?? Infinity);
    return {
      evaluateAt: nextWorkAt(input.record, localState, replica),
      write: this.#nextWrite(object),
      state,
      waitingSince: WAITING.includes(state) ? since : undefined,
      need,
      announcement: { ...name, reasons },
      announce,
    };
  }

  #stateOf({ cached, record, replica }: ExistingObject, hasRecord: boolean): State {
    const { observed, paused } = cached;
    const { state } = progressStateOf({
      inference: cached,
      recorded: hasRecord ? { record, status: recordStatusOf(record, observed, replica) } : undefined,
      recordExpected: this.#deps.lease.called,
      sidecarWorks: true,
    });
    return stateOf(state, { deleting: observed.deleting, paused });
  }

  #nextWrite(object: QueuedObject): Evaluation["write"] {
    let next: Evaluation["write"];
    for (const { name, dueAt } of this.#deps.controllers) {
      const at = Math.max(dueAt(object), object.replica.now);
      if (at < (next?.at ?? Infinity)) next = { controller: name, at };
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
