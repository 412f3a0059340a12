import type { Difference } from "../../lib/history/difference.ts";
import { waitingOf } from "../../lib/history/waiting.ts";
import type { Assessed } from "../../lib/status/assess.ts";
import { isSidecarDown } from "../render/status.ts";

/** The edits that wait, with a note where the record that they are compared with may be out of date. */
export function waitingWithCaveats(item: Assessed, now: number): Difference {
  const waiting = waitingOf(item);
  const notes = [...waiting.notes];
  if (item.record?.restoredAt !== undefined) notes.push("Its record was restored from a backup.");
  if (isSidecarDown(item, now)) notes.push("Its sidecar is down.");
  return { ...waiting, notes };
}
