import { withUnwritten } from "../../lib/plan/replica.ts";
import { SIZE_LIMITS } from "../../lib/record/body.ts";
import { openRevision } from "../../lib/record/history.ts";
import type { Attempt } from "../../lib/record/record.ts";
import type { KeyedLock } from "../keyed-lock.ts";
import type { Store } from "../store/store.ts";
import type { RecordClient } from "../watch/records.ts";
import type { Controller, ExistingObject } from "./controller.ts";

/** A resync counts as slow after its own period, kept within these bounds. */
const SLOW_AFTER_MS = { min: 5_000, max: 30_000 };

type Deps = { store: Store; records: RecordClient; callLock: KeyedLock };

/**
 * A periodic resync is not written to the record, to spare a write for each object in each period. One that does
 * not end soon is written after all, so that `status`, the stamp and the metrics show it.
 */
export function slowResyncController({ store, records, callLock }: Deps): Controller {
  const openResync = ({ key, cached, record }: ExistingObject): Attempt | undefined => {
    const localState = store.notes.get(key, "localState", cached.observed.subject.uid) ?? {};
    const isOpen = withUnwritten(record, localState) !== record && localState.unwritten?.action !== "delete";
    return isOpen ? localState.unwritten : undefined;
  };
  return {
    name: "slow-resync",
    dueAt(object) {
      const attempt = object.cached && openResync(object);
      const period = object.kind.rules.resyncAfterMs;
      return attempt
        ? attempt.begunAt + Math.min(Math.max(period, SLOW_AFTER_MS.min), SLOW_AFTER_MS.max)
        : Infinity;
    },
    // Under the lock, as a `finish` in between would leave the attempt open in the record.
    write: (object) =>
      callLock.run(object.key, async () => {
        const attempt = object.cached && openResync(object);
        if (!object.cached || !attempt) return "done";
        const record = openRevision(
          withUnwritten(object.record, { unwritten: attempt }),
          attempt,
          object.replica,
        );
        return (await records.write(record, object.resource, SIZE_LIMITS.begin)) ? "done" : "retry";
      }),
  };
}
