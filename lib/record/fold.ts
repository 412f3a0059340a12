// Keeps history short, by folding revisions that only repeat one another.
import type { Revision } from "./record.ts";

const MAX_REVISIONS = 20;
const MAX_MANAGERS = 20;
export const MAX_CHANGES = 20;
/** The fields through which autoscalers and people scale the workloads that operators run. */
const SCALE_FIELD = /(?:replicas?|instances|size|count|nodes|shards|workers|members|parallelism|capacity)$/i;

/** Appends a success, or folds it into the revisions before it where it only repeats them or goes back and forth. */
export function withSuccess(earlier: Revision[], next: Revision): Revision[] {
  const [last, beforeLast] = [earlier.at(-1), earlier.at(-2)];
  const undoes = (a: Revision, b: Revision): boolean => reverts(a, b) && a.outcome === b.outcome;
  if (last && (repeats(last, next) || (last.flapping && undoes(last, next)))) {
    return earlier.with(-1, merge(last, next));
  }
  // One revert is worth its own row. A second makes a pattern.
  if (last && beforeLast && undoes(beforeLast, last) && undoes(last, next)) {
    return [...earlier.slice(0, -2), { ...merge(merge(beforeLast, last), next), flapping: true }];
  }
  return [...earlier, next];
}

/**
 * Makes room in a full history. Runs of scaling and of edits that go back and forth are folded first, oldest first.
 * Scaling does not count towards the limit after that, so it never pushes another edit out.
 */
export function trimmed(history: Revision[]): Revision[] {
  let kept = history;
  // The newest revision may still be open, so it is left as it is.
  for (let at = 0; kept.length > MAX_REVISIONS && at + 2 < kept.length; ) {
    const [a, b, c] = kept.slice(at, at + 3) as [Revision, Revision, Revision];
    const failed = [a, b].some(({ outcome }) => outcome === "failed");
    if (isScaling(a) && isScaling(b)) kept = kept.toSpliced(at, 2, mergeScaling(a, b));
    else if (!failed && reverts(a, b) && (a.flapping || reverts(b, c)))
      kept = kept.toSpliced(at, 2, { ...merge(a, b), flapping: true });
    else at++;
  }
  const oldest = kept.filter((revision) => !isScaling(revision)).at(-MAX_REVISIONS - 1);
  return oldest ? kept.slice(kept.indexOf(oldest) + 1) : kept;
}

function isScaling({ changes, moreChanges, outcome }: Revision): boolean {
  const scales = ({ path, old = 0, new: value = 0 }: Revision["changes"][number]): boolean =>
    typeof old === "number" && typeof value === "number" && SCALE_FIELD.test(path);
  const plain = changes.length > 0 && moreChanges === 0 && outcome !== "failed";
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
  return unchanged && a.outcome === b.outcome && a.reasons.join() === b.reasons.join();
}

function reverts(a: Revision, b: Revision): boolean {
  const swapped = a.hash === b.previousHash && a.previousHash === b.hash && a.hash !== b.hash;
  return swapped && a.evidence === b.evidence;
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
