import { isSeenToRun } from "../../../lib/explain/causes/controller/running.ts";
import type { Assessed } from "../../../lib/status/assess.ts";
import { RelatedObjects } from "../../cluster/related.ts";
import { serverNow } from "../../kubectl/clock.ts";
import type { Session } from "../../kubectl/session.ts";

/** An operator may stop during a run, so what was read of it is kept for only this long. */
const FRESH_MS = 3000;

/** Gives a check of whether an object's operator may be stopped. With `force`, none is taken to be. */
export function operatorDoubts(session: Session, force = false): (item: Assessed) => Promise<boolean> {
  let read: { objects: RelatedObjects; at: number } | undefined;
  return async (item) => {
    if (force) return false;
    if (!read || serverNow() - read.at > FRESH_MS)
      read = { objects: new RelatedObjects(session), at: serverNow() };
    return !(await isSeenToRun(item, read.objects, read.at));
  };
}
