import { type Change, diffViews } from "../diff/diff.ts";
import { touchedGroups } from "../diff/groups.ts";
import { viewOf } from "../diff/view.ts";
import { equalJson, type JsonObject } from "../json/json.ts";
import type { Revision } from "../record/record.ts";
import { maskValue } from "../secrets/mask.ts";
import { HIDDEN, isMarkedCopy, marksNew } from "../secrets/shapes.ts";
import type { Assessed } from "../status/assess.ts";
import { recordOf } from "../status/facts.ts";
import { cannotTell, type Difference, differenceOf, type Side } from "./difference.ts";
import { notInHistory } from "./not-kept.ts";

type Kept = Pick<Revision, "generation" | "hash" | "previousHash" | "view" | "changes"> & {
  applied: boolean;
  evidence?: Revision["evidence"];
};

/**
 * Compares two generations from history. `to` defaults to the current one, and `from` to the baseline
 * that `to` was applied over. History holds masked views, so hidden values can only be said to differ.
 */
export function revisionsDiff(item: Assessed, range: { from?: number; to?: number }): Difference {
  const kept = keptOf(item);
  if (kept.length === 0) return cannotTell(item.missingRecord?.why ?? "it has no history");
  const generations = [...new Set(kept.flatMap(({ generation }) => generation ?? []))].sort((a, b) => a - b);
  if (generations.length === 0) return cannotTell(`a ${item.object.kind} has no generations to name`);
  const missing = [range.from, range.to].find(
    (wanted) => wanted !== undefined && !generations.includes(wanted),
  );
  if (missing !== undefined) return cannotTell(notInHistory("generation", missing, generations));

  const at = (wanted: number): number => kept.findLastIndex(({ generation }) => generation === wanted);
  const end = range.to === undefined ? kept.length - 1 : at(range.to);
  const after = kept[end] as Kept;
  const made = kept
    .slice(0, end + 1)
    .findLast(({ hash, previousHash }) => hash === after.hash && previousHash !== hash);
  const start =
    range.from === undefined
      ? kept.slice(0, end).findLastIndex(({ hash }) => hash === made?.previousHash)
      : at(range.from);
  const before = kept[start];
  if (!before) {
    // Its baseline has left the history, or was folded into it.
    if (!made?.changes.length)
      return cannotTell(`its history has nothing before generation ${after.generation}`);
    const notes = ["The earlier revision is no longer kept; these are the changes as history lists them."];
    return differenceOf("changes", { to: keptSide(after), changes: made.changes, notes });
  }

  const visible = diffViews(before.view, after.view, { listKeys: item.tracker?.kind.listKeys });
  const changes = before.hash === after.hash ? visible : withHidden(visible, changesOnWay(kept, start, end));
  const paths = changes.map(({ path }) => path);
  const unseen = before.hash !== after.hash && changes.length === 0;
  return differenceOf(before.hash === after.hash ? "none" : "changes", {
    from: keptSide(before),
    to: keptSide(after),
    changes,
    groups: touchedGroups(item.tracker?.kind.rules.groups ?? {}, paths),
    notes: unseen ? ["They differ only in values that history does not keep."] : [],
  });
}

/** Oldest first, and last the object as it is now. */
function keptOf(item: Assessed): Kept[] {
  const record = recordOf(item);
  const { observed, recordStatus } = item.assessment;
  if (!record || !observed) return [];
  // History is masked even under --show-secrets, so what it is compared with must be too.
  const { secretPaths } = item.mask;
  const masked = (view: JsonObject): JsonObject =>
    maskValue(viewOf(view, observed.snapshot.rules).view, { secretPaths }) as JsonObject;
  const kept: Kept[] = (record.history ?? []).map((revision) => ({
    ...revision,
    view: masked(revision.view),
    applied: revision.outcome === "succeeded",
  }));
  const base = record.applied?.snapshot;
  // An ignored edit advances the baseline's generation, and adds no revision.
  if (base && !kept.some(({ generation, hash }) => generation === base.generation && hash === base.hash)) {
    const place = kept.findLastIndex(({ applied }) => applied) + 1;
    kept.splice(place, 0, {
      ...base,
      view: masked(base.view),
      previousHash: base.hash,
      changes: [],
      applied: true,
    });
  }
  const { snapshot } = observed;
  const changes =
    base && recordStatus?.comparison?.edited
      ? diffViews(base.view, snapshot.view, { mask: true, secretPaths })
      : [];
  return [
    ...kept,
    { ...snapshot, view: masked(snapshot.view), previousHash: base?.hash, changes, applied: false },
  ];
}

function changesOnWay(kept: Kept[], start: number, end: number): Change[] {
  const [first, last] = [Math.min(start, end), Math.max(start, end)];
  // An inferred revision's changes start from the one before it, and a reported one's from the baseline.
  const way = kept.filter(({ applied, evidence }, index) => {
    const isStep = applied || evidence === "inferred";
    return index === first ? !isStep : index === last || (isStep && index > first && index < last);
  });
  return way.flatMap(({ changes }) => changes);
}

/** Adds what two masked views cannot show: the changes on the way that were masked alike, or marked a credential as new. */
export function withHidden(visible: Change[], onWay: Change[]): Change[] {
  const hidden = new Map(
    onWay
      .filter(
        (change) => change.op === "replace" && (equalJson(change.old, change.new) || marksNew(change.new)),
      )
      .map((change) => [change.path, change]),
  );
  const somewhere = (path: string): Change => ({ path, op: "replace", old: HIDDEN, new: HIDDEN });
  const marked = visible.flatMap((change): Change[] => {
    const step = change.op === "replace" ? hidden.get(change.path)?.new : undefined;
    if (isMarkedCopy(step, change.new)) return [{ ...change, new: step }];
    const changed = marksNew(step) || (typeof step === "string" && step.includes(HIDDEN));
    return changed ? [change, somewhere(change.path)] : [change];
  });
  const unseen = [...hidden.values()]
    .filter((change) => !visible.some(({ path }) => change.path.startsWith(path)))
    .map((change) => (marksNew(change.new) ? somewhere(change.path) : change));
  return [...marked, ...unseen];
}

function keptSide({ generation, hash, view }: Kept): Side {
  return { label: `generation ${generation}`, generation, hash, view };
}
