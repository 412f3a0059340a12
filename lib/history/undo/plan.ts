// Which revision of its record `undo` goes back to.
import { formatPath } from "../../json/path.ts";
import { lastEditIn } from "../../record/fold.ts";
import type { Revision } from "../../record/record.ts";
import type { Assessed } from "../../status/assess.ts";
import { recordOf } from "../../status/facts.ts";
import { switchPaths } from "../../status/pause-note.ts";
import { revisionName } from "../../text/words.ts";
import { notInHistory } from "../not-kept.ts";
import { missedBetween, missedSince, reversesUndo, rolloutUndo } from "./caveats.ts";
import { type Earlier, fromBaseline, fromHistory } from "./earlier.ts";
import { type Kept, scaledBy } from "./kept.ts";
import type { UndoPlan } from "./outcome.ts";
import { isUnchanged, type PutBack, putBack, type Unchanged } from "./put-back.ts";

/** `item` should have its history and schema. A string says why nothing can be put back. */
export function planUndo(item: Assessed, now: number, to?: number): UndoPlan | string {
  const record = recordOf(item);
  const current = item.assessment.observed?.snapshot;
  if (item.object.metadata.deletionTimestamp) return "it is being deleted";
  if (!record || !current) {
    const why = item.missingRecord?.why ?? "it has no record";
    return [`no earlier spec is known: ${why}`, ...rolloutUndo(item.object)].join("; ");
  }
  const { applied, history = [] } = record;
  // Not the baseline's own time: work may succeed long after the next edit was made.
  const at = history.findLast(({ hash }) => hash === applied?.snapshot.hash)?.at;
  const baseline = applied && { ...fromBaseline(applied, current), at };
  const earlierOf = (revision: Revision): Earlier =>
    baseline?.hash === revision.hash
      ? { ...baseline, generation: revision.generation }
      : fromHistory(revision, item, current);
  const planFor = (revision: Revision): PutBack => putBack(item, current, earlierOf(revision));

  if (to !== undefined) {
    const revision = history.findLast(({ generation }) => generation === to);
    const earlier = baseline?.generation === to ? baseline : revision && earlierOf(revision);
    if (earlier) {
      const plan = putBack(item, current, earlier);
      return isUnchanged(plan) ? withWords(`it already has the spec of generation ${to}`, plan.kept) : plan;
    }
    return notInHistory(
      "generation",
      to,
      history.flatMap(({ generation }) => generation ?? []),
    );
  }
  if (!baseline)
    return "no spec of it is known to have been applied; give --to GENERATION for one in its history";
  const toBaseline = putBack(item, current, baseline);
  if (typeof toBaseline === "string") return toBaseline;
  if (!isUnchanged(toBaseline)) {
    const paths = toBaseline.changes.map(({ path }) => path);
    const doubts = [...missedSince(item, baseline.generation, now), ...reversesUndo(item, paths)];
    return { ...toBaseline, risks: [...doubts, ...toBaseline.risks] };
  }

  // A second undo, given before the operator has caught up with the first, must not go further back.
  const { state } = item.assessment.progress;
  const unfinished = history.slice(history.findLastIndex(({ outcome }) => outcome === "succeeded") + 1);
  if (state === "Failed" || (state !== "Applied" && unfinished.some((each) => !isUnchanged(planFor(each))))) {
    const why = withWords(
      "as far as its record shows, it already has the last applied spec",
      toBaseline.kept,
    );
    return `${why}; give --to GENERATION for an earlier one`;
  }
  return beforeBaseline(item, planFor, toBaseline, now);
}

/**
 * Goes back edit by edit, until one has changed something that an undo can put back. Each edit names the hash of the
 * spec that it replaced, which proves that no applied spec is passed over.
 */
function beforeBaseline(
  item: Assessed,
  planFor: (revision: Revision) => PutBack,
  { kept }: Unchanged,
  now: number,
): UndoPlan | string {
  const history = recordOf(item)?.history ?? [];
  const doubts: string[] = [];
  const switches = switchPaths(item).map(formatPath);
  const isLeftAlone = ({ path }: { path: string }): boolean =>
    switches.includes(path) || scaledBy(item, path) === "autoscaled";
  let rest = history;
  for (let found = lastEditIn(rest); found; found = lastEditIn(rest)) {
    const [edit, replaced] = [found.edit, rest[found.replacedAt]];
    // Folding has dropped one side of an autoscaler's or a pause's back and forth, and nothing of it is needed.
    if (!replaced && edit.count > 1 && edit.moreChanges === 0 && edit.changes.every(isLeftAlone)) {
      rest = rest.slice(0, rest.indexOf(edit));
      continue;
    }
    rest = rest.slice(0, found.replacedAt + 1);
    if (!replaced) {
      const lost = `its history no longer has the spec that ${revisionName(edit.generation)} replaced`;
      return `${withWords(lost, kept)}; give --to GENERATION for one that it has`;
    }
    doubts.push(...missedBetween(item, replaced, edit, now));
    const plan = planFor(replaced);
    if (typeof plan === "string") return plan;
    if (!isUnchanged(plan)) {
      const passed = kept.filter(({ isByPerson }) => isByPerson);
      if (passed.length > 0) doubts.push(withWords("this takes back an earlier edit than the last", passed));
      return { ...plan, risks: [...doubts, ...plan.risks] };
    }
    kept = plan.kept;
  }
  return withWords("its history has no applied spec that differs from the current one", kept);
}

function withWords(clause: string, kept: Kept[]): string {
  return kept.length > 0 ? `${clause}, given that ${kept.map(({ words }) => words).join(", and ")}` : clause;
}

/** Why a plain `undo` would not write, if it would not. `item` should have its history. */
export function whyNotUndo(item: Assessed, now: number): string | undefined {
  const plan = planUndo(item, now);
  return typeof plan === "string" ? plan : plan.risks[0];
}
