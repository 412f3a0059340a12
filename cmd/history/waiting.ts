import { cannotTell, type Difference } from "../../lib/history/difference.ts";
import { waitingOf } from "../../lib/history/waiting.ts";
import { waitingTemplate } from "../../lib/history/workloads/difference.ts";
import type { Assessed } from "../../lib/status/assess.ts";
import { isSidecarDown } from "../render/status.ts";
import type { ReadRevisions } from "./read-revisions.ts";

/** By a workload's `keptRevisions`, or else by the record, with a note where that may be out of date. */
export function waitingEdits(item: Assessed, now: number, kept?: ReadRevisions): Difference {
  if (kept) return typeof kept === "string" ? cannotTell(kept) : waitingTemplate(item, kept);
  const waiting = waitingOf(item);
  const notes = [...waiting.notes];
  if (item.record?.restoredAt !== undefined) notes.push("Its record was restored from a backup.");
  if (isSidecarDown(item, now)) notes.push("Its sidecar is down.");
  return { ...waiting, notes };
}
