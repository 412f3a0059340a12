// What it means when the operator does not answer. Only the user can say that it means "done".
import { isSeenToRun } from "../../../lib/explain/causes/controller/running.ts";
import type { Assessed } from "../../../lib/status/assess.ts";
import { RelatedObjects } from "../../cluster/related.ts";
import { serverNow } from "../../kubectl/clock.ts";
import type { Session } from "../../kubectl/session.ts";
import type { PacedFlags } from "../flags.ts";

/** `doubt` is a clause that ends with the way out. */
export type Silence = { doneAfterMs: number } | { doubt: string };

const UNANSWERED: Silence = {
  doubt:
    "so its operator may not have begun; give a longer --timeout or, if it writes nothing when it has nothing to do, --assume-done-after with the time that it needs",
};
const MAY_BE_STOPPED: Silence = {
  doubt: "and its operator is not seen to run; start it, or give --force if it does run",
};
/** An operator may stop during a run, so what was read of it is kept for only this long. */
const FRESH_MS = 3000;

export function silenceReader(
  session: Session,
  { assumeDoneAfter: doneAfterMs, force }: PacedFlags,
): (item: Assessed) => Promise<Silence> {
  let read: { objects: RelatedObjects; at: number } | undefined;
  return async (item) => {
    if (doneAfterMs === undefined) return UNANSWERED;
    if (force) return { doneAfterMs };
    if (!read || serverNow() - read.at > FRESH_MS)
      read = { objects: new RelatedObjects(session), at: serverNow() };
    return (await isSeenToRun(item, read.objects, read.at)) ? { doneAfterMs } : MAY_BE_STOPPED;
  };
}
