import { UNDO_MANAGER } from "../api/managers.ts";
import { type Change, diffViews } from "../diff/diff.ts";
import { field } from "../json/json.ts";
import { formatPath } from "../json/path.ts";
import { unmasked } from "../masker/masker.ts";
import { specOnly } from "../plan/seen-edits.ts";
import type { Revision } from "../record/record.ts";
import type { Assessed } from "../status/assess.ts";
import { withWriters } from "../status/edits.ts";
import { recordOf } from "../status/facts.ts";
import { honouredSwitches } from "../status/pause-note.ts";
import { pathOf, switchesOn } from "../status/switches/pause.ts";

/** One row of `history`. */
export type HistoryRow = Pick<
  Revision,
  "changes" | "moreChanges" | "managers" | "failures" | "count" | "reasons"
> &
  Partial<
    Pick<
      Revision,
      | "action"
      | "evidence"
      | "hash"
      | "at"
      | "durationMs"
      | "message"
      | "steps"
      | "step"
      | "held"
      | "approval"
    >
  > & {
    /** The changes of long strings, which `changes` has only the start of, where both views are still kept. */
    wholeChanges?: Change[];
    firstGeneration?: number;
    generation?: number;
    /** The generation that this one takes back: an unfinished edit, or any by `undo`. */
    reverts?: number;
    /** The edit only turned the operator's pause switch. */
    switched?: "paused" | "resumed";
    /** In place of a generation, for a pod template that Kubernetes keeps. */
    revision?: number;
    /** The earlier such revision with the same template. */
    sameAs?: number;
    changeCause?: string;
    outcome:
      | "replaced"
      | "rolled back"
      | "applied"
      | "flapping"
      | "failed"
      | "applying"
      | "superseded"
      | "waiting"
      | "seen"
      | "not seen"
      | "no change";
  };

export const EMPTY_ROW = { changes: [], moreChanges: 0, managers: [], failures: 0, count: 1, reasons: [] };

/** The record's revisions, newest first, with the generations between them that the operator never worked on. */
export function timelineOf(item: Assessed): HistoryRow[] {
  const record = recordOf(item);
  const history = record?.history ?? [];
  const entries: HistoryRow[] = [];
  let reached: number | undefined;
  const skipTo = (generation: number | undefined, outcome: HistoryRow["outcome"]): void => {
    if (reached === undefined || generation === undefined || generation <= reached) return;
    entries.push({ ...EMPTY_ROW, firstGeneration: reached + 1, generation, outcome });
    reached = generation;
  };
  const before = (generation: number | undefined): number | undefined => generation && generation - 1;

  // Inference leaves no attempt, so its generation may still wait although it is in history.
  const last = history.at(-1);
  const { observed } = item.assessment;
  const isCurrent =
    last?.generation === item.object.metadata.generation ||
    (observed && last?.hash === specOnly(observed.snapshot).hash);
  const unsettled =
    last?.evidence === "inferred" && last.outcome !== "succeeded" && isCurrent ? last : undefined;

  for (const [index, revision] of history.entries()) {
    const {
      view: _,
      attempt: __,
      previousHash: ___,
      maskedBy: ____,
      first,
      flapping,
      message,
      ...kept
    } = revision;
    const firstGeneration = first?.generation ?? revision.generation;
    skipTo(before(firstGeneration), "not seen");
    const earlier = history[index - 1];
    const switched = earlier && switchedBy(revision, earlier, item);
    entries.push({
      ...kept,
      ...(earlier && changesOverUnapplied(revision, earlier, item)),
      firstGeneration,
      switched,
      reverts: switched ? undefined : revertedBy(revision, earlier),
      outcome: flapping ? "flapping" : outcomeOf(revision, revision === history.at(-1)),
      message: message && item.mask.text(unmasked(message)),
      ...(revision === unsettled &&
        (revision.outcome === "pending" || hasRecovered(item)) && {
          message: undefined,
          ...outcomeNow(item),
        }),
      wholeChanges: wholeChangesOf(revision, item),
    });
    reached = revision.generation;
  }

  const { generation } = item.object.metadata;
  const { recordStatus, progress } = item.assessment;
  const changes = recordStatus?.comparison?.changes ?? [];
  const held = item.assessment.steps.filter(({ hold }) => hold).map(({ name }) => name);
  skipTo(record?.applied?.snapshot.generation, "no change");
  if (recordStatus?.state === "Pending" && progress.state !== "Applied" && !unsettled) {
    skipTo(before(generation), "not seen");
    entries.push({
      ...EMPTY_ROW,
      firstGeneration: generation,
      generation,
      ...outcomeNow(item),
      ...(held.length > 0 && { held }),
      evidence: progress.evidence,
      at: progress.since,
      managers: [...new Set(withWriters(item.object, changes).flatMap(({ manager }) => manager ?? []))],
      changes,
    });
  }
  return entries.reverse();
}

/** A status that names no generation is never recorded as applied, so its health is all that ends a failure. */
function hasRecovered({ assessment: { progress, health } }: Assessed): boolean {
  return progress.state === "Applied" || (progress.state === "Unknown" && health.health === "Healthy");
}

/** How far the current spec has come. `seen` is for an operator whose status does not say. */
export function outcomeNow({ assessment: { progress } }: Assessed): Pick<HistoryRow, "outcome" | "message"> {
  if (progress.state === "Failed") return { outcome: "failed", message: progress.why };
  const outcomes = { Applied: "applied", Applying: "applying", Pending: "waiting", Unknown: "seen" } as const;
  return { outcome: outcomes[progress.state] };
}

/** Whether history cut a value of this change short. */
export function isCut({ old, new: value }: Change): boolean {
  return [old, value].some((side) => typeof side === "string" && side.endsWith("…"));
}

function wholeChangesOf({ changes, previousHash, view }: Revision, item: Assessed): Change[] | undefined {
  const paths = changes.filter((change) => change.op === "replace" && isCut(change)).map(({ path }) => path);
  const before = paths.length > 0 && recordOf(item)?.history?.find(({ hash }) => hash === previousHash);
  if (!before) return undefined;
  return diffViews(before.view, view, { listKeys: item.tracker?.kind.listKeys }).filter(({ path }) =>
    paths.includes(path),
  );
}

/** While nothing is applied there is no baseline, so a record has no changes for an edit. The two views tell. */
function changesOverUnapplied(
  revision: Revision,
  before: Revision,
  item: Assessed,
): Partial<HistoryRow> | undefined {
  if (revision.action !== "initial" || before.action !== "initial" || before.outcome === "succeeded")
    return undefined;
  return { changes: diffViews(before.view, revision.view, { listKeys: item.tracker?.kind.listKeys }) };
}

/** A resume takes the pause's edit back, and is still no revert. */
function switchedBy({ view, hash }: Revision, before: Revision, item: Assessed): HistoryRow["switched"] {
  const turned = (honouredSwitches(item).pauses ?? []).filter(
    (pause) => field(view, ...pathOf(pause)) !== field(before.view, ...pathOf(pause)),
  );
  if (hash === before.hash || turned.length === 0) return undefined;
  const paths = turned.map((pause) => formatPath(pathOf(pause)));
  if (diffViews(before.view, view).some(({ path }) => !paths.includes(path))) return undefined;
  return switchesOn(view, { pauses: turned }).length > 0 ? "paused" : "resumed";
}

/** A reported revision's changes start from the baseline, and an inferred one's from the revision before it. */
function revertedBy(
  { hash, previousHash, managers }: Revision,
  before: Revision | undefined,
): number | undefined {
  if (!before || before.hash === hash) return undefined;
  if (managers.includes(UNDO_MANAGER)) return before.generation;
  // An undo that only removes fields leaves no field manager.
  if (before.outcome === "succeeded")
    return managers.length === 0 && before.previousHash === hash ? before.generation : undefined;
  const isBack = hash === previousHash || (before.hash === previousHash && before.previousHash === hash);
  return isBack ? before.generation : undefined;
}

function outcomeOf({ outcome, evidence }: Revision, newest: boolean): HistoryRow["outcome"] {
  if (outcome === "succeeded") return "applied";
  if (outcome === "failed") return "failed";
  return newest && evidence === "reported" ? "applying" : "superseded";
}
