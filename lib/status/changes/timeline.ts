import type { Revision } from "../../record/record.ts";
import { unmasked } from "../../secrets/masker.ts";
import type { Assessed } from "../assess.ts";
import { recordOf } from "../facts.ts";
import { withWriters } from "./edits.ts";

/** One row of `history`. */
export type HistoryRow = Pick<
  Revision,
  "changes" | "moreChanges" | "managers" | "failures" | "count" | "reasons"
> &
  Partial<Pick<Revision, "action" | "evidence" | "hash" | "at" | "durationMs" | "message">> & {
    firstGeneration?: number;
    generation?: number;
    /** The generation whose unfinished edit this one takes back. */
    reverts?: number;
    outcome:
      | "applied"
      | "flapping"
      | "failed"
      | "applying"
      | "superseded"
      | "waiting"
      | "not seen"
      | "no change";
  };

const EMPTY = { changes: [], moreChanges: 0, managers: [], failures: 0, count: 1, reasons: [] };

/** The record's revisions, newest first, with the generations between them that the operator never worked on. */
export function timelineOf(item: Assessed): HistoryRow[] {
  const record = recordOf(item);
  const history = record?.history ?? [];
  const entries: HistoryRow[] = [];
  let reached: number | undefined;
  const skipTo = (generation: number | undefined, outcome: HistoryRow["outcome"]): void => {
    if (reached === undefined || generation === undefined || generation <= reached) return;
    entries.push({ ...EMPTY, firstGeneration: reached + 1, generation, outcome });
    reached = generation;
  };
  const before = (generation: number | undefined): number | undefined => generation && generation - 1;

  for (const [index, revision] of history.entries()) {
    const { view: _, attempt: __, previousHash: ___, first, flapping, message, ...kept } = revision;
    const firstGeneration = first?.generation ?? revision.generation;
    skipTo(before(firstGeneration), "not seen");
    entries.push({
      ...kept,
      firstGeneration,
      reverts: revertedBy(revision, history[index - 1]),
      outcome: flapping ? "flapping" : outcomeOf(revision, revision === history.at(-1)),
      message: message && item.mask.text(unmasked(message)),
    });
    reached = revision.generation;
  }

  const { generation } = item.object.metadata;
  const { recordStatus, progress, changes } = item.assessment;
  skipTo(record?.applied?.snapshot.generation, "no change");
  const last = history.at(-1);
  // An inferred failure leaves no attempt, so its generation still waits, and is in history already.
  const listed = last?.evidence === "inferred" && last.outcome === "failed" && last.generation === generation;
  if (recordStatus?.state === "Pending" && progress.state !== "Applied" && !listed) {
    skipTo(before(generation), "not seen");
    const failed = progress.state === "Failed";
    entries.push({
      ...EMPTY,
      firstGeneration: generation,
      generation,
      outcome: failed ? "failed" : progress.state === "Applying" ? "applying" : "waiting",
      evidence: progress.evidence,
      at: progress.since,
      message: failed ? progress.why : undefined,
      managers: [...new Set(withWriters(item.object, changes).flatMap(({ manager }) => manager ?? []))],
      changes,
    });
  }
  return entries.reverse();
}

/** Changes are against the baseline, so a return to it has none. */
function revertedBy({ hash, previousHash }: Revision, before: Revision | undefined): number | undefined {
  const back = before && before.outcome !== "succeeded" && before.hash !== hash && hash === previousHash;
  return back ? before.generation : undefined;
}

function outcomeOf({ outcome }: Revision, newest: boolean): HistoryRow["outcome"] {
  if (outcome === "succeeded") return "applied";
  if (outcome === "failed") return "failed";
  return newest ? "applying" : "superseded";
}
