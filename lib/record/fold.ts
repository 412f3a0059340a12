// Keeps history short, by folding revisions that only repeat one another.
import type { Revision } from "./record.ts";

const MAX_REVISIONS = 20;
const MAX_MANAGERS = 20;
export const MAX_CHANGES = 20;
/** The fields through which autoscalers and people scale the workloads that operators run. */
const SCALE_FIELD = /(?:replicas?|instances|size|count|nodes|shards|workers|members|parallelism|capacity)$/i;

/**
 * Appends a success, and folds what only repeats or goes back and forth. The newest edit keeps a row of its own, as
 * a folded row holds only its last spec, and `undo` needs the one before.
 */
export function withSuccess(earlier: Revision[], next: Revision): Revision[] {
  const [last, beforeLast] = [earlier.at(-1), earlier.at(-2)];
  const undoes = (a: Revision, b: Revision): boolean => reverts(a, b) && a.outcome === b.outcome;
  if (last && repeats(last, next)) return earlier.with(-1, merge(last, next));
  // One revert is worth its own row. A second makes a pattern.
  if (last && beforeLast && undoes(beforeLast, last) && undoes(last, next)) {
    return [...earlier.slice(0, -2), { ...merge(beforeLast, last), flapping: true }, next];
  }
  return [...earlier, next];
}

/**
 * Makes room in a full history. Runs of scaling and of edits that go back and forth are folded first, oldest first.
 * Scaling does not count towards the limit after that, so it never pushes another edit out. The last applied edit,
 * and the revision that it replaced, always stay.
 */
export function trimmed(history: Revision[]): Revision[] {
  const last = lastEditIn(history);
  const needed = last
    ? [last.edit, history[last.replacedAt]]
    : [history.findLast(({ outcome }) => outcome === "succeeded")];
  let kept = history;
  // The newest revision may still be open, so it is left as it is.
  for (let at = 0; kept.length > MAX_REVISIONS && at + 2 < kept.length; ) {
    const [a, b, c] = kept.slice(at, at + 3) as [Revision, Revision, Revision];
    const failed = [a, b].some(({ outcome }) => outcome === "failed");
    if (needed.includes(a) || needed.includes(b)) at++;
    else if (isScaling(a) && isScaling(b)) kept = kept.toSpliced(at, 2, mergeScaling(a, b));
    else if (!failed && reverts(a, b) && (a.flapping || reverts(b, c)))
      kept = kept.toSpliced(at, 2, { ...merge(a, b), flapping: true });
    else at++;
  }
  const counted = kept.filter((revision) => !isScaling(revision));
  const excess = Math.max(0, counted.length - MAX_REVISIONS);
  const oldest = counted.filter((revision) => !needed.includes(revision))[excess - 1];
  const cut = oldest ? kept.indexOf(oldest) : -1;
  return kept.filter((revision, at) => at > cut || needed.includes(revision));
}

/** The last edit that was applied, and the position of the spec that it replaced, which is -1 if history lacks that. */
export function lastEditIn(history: Revision[]): { edit: Revision; replacedAt: number } | undefined {
  const at = history.findLastIndex(
    ({ outcome, hash, previousHash = hash }) => outcome === "succeeded" && previousHash !== hash,
  );
  const edit = history[at];
  if (!edit) return undefined;
  const isReplaced = ({ hash }: Revision, index: number): boolean => index < at && hash === edit.previousHash;
  const applied = history.findLastIndex(
    (each, index) => each.outcome === "succeeded" && isReplaced(each, index),
  );
  return { edit, replacedAt: applied >= 0 ? applied : history.findLastIndex(isReplaced) };
}

function isScaling({ changes, moreChanges, outcome, approval }: Revision): boolean {
  const scales = ({ path, old = 0, new: value = 0 }: Revision["changes"][number]): boolean =>
    typeof old === "number" && typeof value === "number" && SCALE_FIELD.test(path);
  const plain = changes.length > 0 && moreChanges === 0 && outcome !== "failed" && !approval;
  return plain && changes.every((change) => change.op !== "move" && scales(change));
}

/** Each field goes from its first value to its last. */
function mergeScaling(a: Revision, b: Revision): Revision {
  const changes = new Map(a.changes.map((change) => [change.path, change]));
  for (const change of b.changes) {
    const { path, old } = changes.get(change.path) ?? change;
    const op = old === undefined ? "add" : change.new === undefined ? "remove" : "replace";
    if (old === undefined && change.new === undefined) changes.set(path, change);
    else changes.set(path, { path, op, old, new: change.new });
  }
  const all = [...changes.values()];
  return {
    ...merge(a, b),
    flapping: undefined,
    previousHash: a.previousHash,
    changes: all.slice(0, MAX_CHANGES),
    moreChanges: Math.max(0, all.length - MAX_CHANGES),
  };
}

function repeats(a: Revision, b: Revision): boolean {
  const unedited = [a, b].every(({ hash, previousHash }) => hash === previousHash && hash === a.hash);
  const unchanged = unedited && a.changes.length + b.changes.length === 0;
  return unchanged && !hasApproval(a, b) && a.outcome === b.outcome && a.reasons.join() === b.reasons.join();
}

function reverts(a: Revision, b: Revision): boolean {
  const swapped = a.hash === b.previousHash && a.previousHash === b.hash && a.hash !== b.hash;
  return swapped && a.evidence === b.evidence && !hasApproval(a, b);
}

/** History must go on showing who approved what. */
function hasApproval(...revisions: Revision[]): boolean {
  return revisions.some(({ approval }) => approval);
}

function merge(a: Revision, b: Revision): Revision {
  return {
    ...b,
    count: a.count + b.count,
    flapping: a.flapping,
    first: a.first ?? { generation: a.generation, at: a.at },
    failures: a.failures + b.failures,
    managers: [...new Set([...a.managers, ...b.managers])].slice(-MAX_MANAGERS),
  };
}
