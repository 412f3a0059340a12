import type { Change } from "../diff/diff.ts";
import { type Json, type JsonObject, stringifyJson } from "../diff/json.ts";
import type { ManagedFieldsEntry } from "../diff/object.ts";
import { writerOf } from "../diff/writers.ts";
import { maskValue } from "../secrets/mask.ts";
import { type CompareOptions, compareSnapshots } from "./compare.ts";
import type { Attempt, ObjectRecord, Revision } from "./record.ts";

const MAX_REVISIONS = 20;
const MAX_CHANGES = 20;
const MAX_VALUE_LENGTH = 200;

export type HistoryOptions = CompareOptions & { now: number; managedFields?: ManagedFieldsEntry[] };

/** Work that goes into history. Inferred work has no id. */
export type RevisionSource = Pick<
  Attempt,
  "action" | "reasons" | "snapshot" | "begunAt" | "failures" | "message"
> & {
  id?: string;
};

/** Adds an entry for work that begins. Call it before the baseline moves. */
export function openRevision(
  record: ObjectRecord,
  work: RevisionSource,
  options: HistoryOptions,
): ObjectRecord {
  const { applied, history } = record;
  const { snapshot } = work;
  const comparable = applied && work.action !== "delete";
  const changes = comparable ? compareSnapshots(applied, snapshot, { ...options, mask: true }).changes : [];
  const kept = changes.slice(0, MAX_CHANGES);
  const paths = applied
    ? kept.map(({ path }) => path)
    : Object.keys(snapshot.view).filter((key) => /^\w+$/.test(key));
  const revision: Revision = {
    attempt: work.id,
    action: work.action,
    reasons: work.reasons,
    evidence: work.id === undefined ? "inferred" : "reported",
    generation: snapshot.generation,
    count: 1,
    at: work.begunAt,
    outcome: "running",
    failures: 0,
    managers: [...new Set(paths.flatMap((path) => writerOf(options.managedFields, path)?.manager ?? []))],
    hash: snapshot.hash,
    previousHash: applied?.snapshot.hash,
    changes: kept.map(abridged),
    moreChanges: changes.length - kept.length,
    view: maskValue(snapshot.view) as JsonObject,
  };
  const last = history.at(-1);
  const retries =
    last && last.outcome !== "succeeded" && last.hash === revision.hash && last.action === work.action;
  const entries = retries ? history.with(-1, { ...revision, at: last.at }) : [...history, revision];
  return { ...record, history: entries.slice(-MAX_REVISIONS) };
}

/** Gives the work's entry its outcome. Call it before the baseline moves. */
export function closeRevision(
  record: ObjectRecord,
  work: RevisionSource,
  outcome: Revision["outcome"],
  options: HistoryOptions,
): ObjectRecord {
  const last = record.history.at(-1);
  const isOpen =
    last && last.attempt === work.id && last.hash === work.snapshot.hash && last.outcome !== "succeeded";
  const { history } = isOpen ? record : openRevision(record, work, options);
  const open = history.at(-1) as Revision;
  const revision: Revision = {
    ...open,
    outcome,
    failures: work.failures,
    message: work.message,
    durationMs: work.id === undefined ? undefined : Math.max(0, options.now - open.at),
  };
  if (outcome !== "succeeded") return { ...record, history: history.with(-1, revision) };

  // Older entries hold what a new `redact` rule is to keep out, or a hash of it.
  const redactedBefore = record.applied?.snapshot.rules.redact ?? work.snapshot.rules.redact;
  if (work.snapshot.rules.redact.some((path) => !redactedBefore.includes(path))) {
    return { ...record, history: [{ ...revision, previousHash: undefined }] };
  }
  return { ...record, history: fold(history.slice(0, -1), revision) };
}

/** Folds a success into the entries before it, where it only repeats them or goes back and forth. */
function fold(earlier: Revision[], next: Revision): Revision[] {
  const [last, beforeLast] = [earlier.at(-1), earlier.at(-2)];
  if (last && (repeats(last, next) || (last.flapping && reverts(last, next)))) {
    return earlier.with(-1, merge(last, next));
  }
  // One revert is worth its own row. A second makes a pattern.
  if (last && beforeLast && reverts(beforeLast, last) && reverts(last, next)) {
    return [...earlier.slice(0, -2), { ...merge(merge(beforeLast, last), next), flapping: true }];
  }
  return [...earlier, next];
}

function repeats(a: Revision, b: Revision): boolean {
  const unedited = [a, b].every(({ hash, previousHash }) => hash === previousHash && hash === a.hash);
  return unedited && a.outcome === b.outcome && a.reasons.join() === b.reasons.join();
}

function reverts(a: Revision, b: Revision): boolean {
  const swapped = a.hash === b.previousHash && a.previousHash === b.hash && a.hash !== b.hash;
  return swapped && a.outcome === b.outcome && a.evidence === b.evidence;
}

function merge(a: Revision, b: Revision): Revision {
  return {
    ...b,
    count: a.count + b.count,
    flapping: a.flapping,
    first: a.first ?? { generation: a.generation, at: a.at },
    failures: a.failures + b.failures,
    managers: [...new Set([...a.managers, ...b.managers])].slice(-MAX_CHANGES),
  };
}

function abridged({ path, op, old, new: value }: Change): Revision["changes"][number] {
  return {
    path,
    op,
    ...(old !== undefined && { old: cut(old) }),
    ...(value !== undefined && { new: cut(value) }),
  };
}

function cut(value: Json): Json {
  const text = typeof value === "string" ? value : stringifyJson(value);
  return text.length > MAX_VALUE_LENGTH ? `${text.slice(0, MAX_VALUE_LENGTH)}…` : value;
}
