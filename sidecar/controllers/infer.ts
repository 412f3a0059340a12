import { infer, inferenceDue } from "../../lib/plan/background.ts";
import { recordedGeneration, withEdits } from "../../lib/plan/seen-edits.ts";
import { SIZE_LIMITS } from "../../lib/record/body.ts";
import { decodeState, orUnreadable } from "../../lib/record/codec.ts";
import { observe } from "../../lib/record/observe.ts";
import { purgeRedacted } from "../../lib/record/purge.ts";
import { type ObjectRecord, wasCalled } from "../../lib/record/record.ts";
import { lastEdit } from "../../lib/status/edits.ts";
import type { ClusterApi } from "../context.ts";
import type { LocalReplica } from "../local-replica.ts";
import type { Store } from "../store/store.ts";
import type { RecordClient } from "../watch/records.ts";
import type { Controller, ExistingObject } from "./controller.ts";

/** An operator may call an object ready for a moment before it has looked at the edit. */
const INFER_AFTER_MS = 3_000;
/** Longer than the above, so that an edit which is applied at once costs one write together with its verdict. */
const RECORD_EDIT_AFTER_MS = 5_000;

type Deps = { client: ClusterApi; records: RecordClient; local: LocalReplica; store: Store };

/** For an operator that never calls, records each edit, and what its status says: that it was applied, or failed. */
export function inferController({ client, records, local, store }: Deps): Controller {
  const editsDueAt = ({ key, cached, record }: ExistingObject): number => {
    const waiting = store.edits.waiting(key, cached.observed.subject.uid, recordedGeneration(record));
    if (!waiting) return Infinity;
    if (waiting.count > 0 && !wasCalled(record)) {
      return waiting.fillsUp ? 0 : waiting.since + RECORD_EDIT_AFTER_MS;
    }
    // Every replica stores edits, and this is where one that does not write learns that history has them.
    store.edits.remove(key);
    return Infinity;
  };

  /** Undefined if the object has changed since the cache saw it. */
  const withVerdict = async (
    queued: ExistingObject,
    signal: AbortSignal,
  ): Promise<ObjectRecord | undefined> => {
    const { kind, key, cached, record, replica } = queued;
    // History needs the status message and the field managers, which only the live object has.
    const { subject, snapshot } = cached.observed;
    const object = await client.get(kind.type, subject, { signal });
    if (object?.metadata.uid !== subject.uid) return undefined;
    const observed = observe(object, kind.rules.view);
    const { verdict, why } = kind.infer(object);
    const { statusSubresource } = kind;
    const unchanged = statusSubresource
      ? observed.snapshot.generation === snapshot.generation
      : observed.snapshot.hash === snapshot.hash;
    if (!unchanged || verdict !== cached.verdict || (verdict !== "applied" && verdict !== "failed"))
      return undefined;

    const origin = local.initialReason(kind, observed, cached);
    // A removal leaves the time in managedFields as it was, and an adoption is dated by when it happened.
    const { at = 0 } = lastEdit(object);
    const isOwnTime = record.applied ? at + 1000 > (record.history.at(-1)?.at ?? 0) : origin !== "adopted";
    return infer(
      record,
      observed,
      { verdict, why, object },
      {
        ...replica,
        managedFields: object.metadata.managedFields,
        origin,
        statusSubresource,
        edits: store.edits
          .of(key, subject.uid)
          .filter((edit) => (edit.snapshot.generation ?? 0) <= (snapshot.generation ?? 0)),
        editedAt: isOwnTime && at > 0 ? at : undefined,
      },
    );
  };

  return {
    name: "infer",

    dueAt: (queued) => {
      if (!queued.cached) return Infinity;
      const dueAt = Math.min(verdictDueAt(queued), editsDueAt(queued));
      if (dueAt < Infinity && awaitsRestore(queued)) return Infinity;
      return purged(queued) === queued.record ? dueAt : 0;
    },

    async write(queued, signal) {
      if (!queued.cached || awaitsRestore(queued)) return "done";
      const { kind, key, cached, resource, replica } = queued;
      const record = purged(queued);
      const { subject } = cached.observed;
      const edits = store.edits.of(key, subject.uid);
      const judged =
        verdictDueAt(queued) <= replica.now ? await withVerdict({ ...queued, record }, signal) : undefined;
      if (!judged && record === queued.record && editsDueAt(queued) > replica.now) return "retry";
      const origin = local.initialReason(kind, cached.observed, cached);
      const next = judged ?? withEdits(record, edits, { ...replica, origin });
      if (next === queued.record) {
        // History has their content already.
        store.edits.remove(key);
        return "done";
      }
      if (!(await records.write({ ...next, subject }, resource, SIZE_LIMITS.begin))) return "retry";
      store.edits.remove(key, recordedGeneration(next));
      return "done";
    },
  };
}

/** The stored record came from a backup and passes to this object at its first `begin`, so it must not be replaced. */
function awaitsRestore({ resource, record }: ExistingObject): boolean {
  if (!resource || record.applied || record.history.length > 0) return false;
  return orUnreadable(() => decodeState(resource))?.restoredAt !== undefined;
}

/** Once the operator has called, its next call does this. */
function purged({ kind, record }: ExistingObject): ObjectRecord {
  return wasCalled(record) ? record : purgeRedacted(record, kind.rules.view.redact);
}

function verdictDueAt({ kind, cached, record }: ExistingObject): number {
  const { observed, verdict, signalSince } = cached;
  if (verdict !== "applied" && verdict !== "failed") return Infinity;
  return inferenceDue(record, observed, verdict, kind.statusSubresource)
    ? signalSince + INFER_AFTER_MS
    : Infinity;
}
