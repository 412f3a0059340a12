// Adds revisions to a record's history. A revision is opened when work begins, and closed with its outcome.
import type { Change } from "../diff/diff.ts";
import { writersOf } from "../diff/writers.ts";
import { type Json, type JsonObject, stringifyJson } from "../json/json.ts";
import type { ManagedFieldsEntry } from "../json/object.ts";
import { formatPath, parsePath, type Segment } from "../json/path.ts";
import { scrubbed } from "../masker/message.ts";
import { secretPathsOf } from "../masker/schema.ts";
import { maskValue } from "../secrets/mask.ts";
import { HIDDEN_NEW, marksNew } from "../secrets/shapes.ts";
import { type CompareOptions, compareSnapshots } from "./compare.ts";
import { MAX_CHANGES, trimmed, withSuccess } from "./fold.ts";
import { maskedHistory, maskingId } from "./masked-history.ts";
import type { Attempt, Baseline, ObjectRecord, Revision } from "./record.ts";

const MAX_VALUE_LENGTH = 200;
/** The longest key of a label or an annotation. */
const MAX_KEY_LENGTH = 317;

export type HistoryOptions = CompareOptions & { now: number; managedFields?: ManagedFieldsEntry[] };

/** What a revision is made from: an attempt, or work that was inferred from the operator's status and so has no id. */
export type RevisionSource = Pick<
  Attempt,
  "action" | "reasons" | "snapshot" | "begunAt" | "failures" | "message"
> & {
  id?: string;
};

/** The record with its history masked by today's rules. Every write of a record should go through it. */
export function withMaskedHistory(record: ObjectRecord, { schema }: CompareOptions): ObjectRecord {
  const history = maskedHistory(record.history, { secretPaths: secretPathsOf(schema) }, record);
  return history === record.history ? record : { ...record, history };
}

/**
 * Adds a revision for work that begins. A retry replaces the revision of the try before it. The changes start from
 * `record.applied`, so call this before that is updated.
 */
export function openRevision(
  record: ObjectRecord,
  work: RevisionSource,
  options: HistoryOptions,
): ObjectRecord {
  const { history } = withMaskedHistory(record, options);
  const revision = revisionOf(record.applied, work, options);
  if (revision.hash === revision.previousHash && revision.managers.length === 0)
    revision.managers = revertersOf(history, revision.hash, options);
  const last = history.at(-1);
  const retries =
    last && last.outcome !== "succeeded" && last.hash === revision.hash && last.action === work.action;
  const revisions = retries ? history.with(-1, { ...revision, at: last.at }) : [...history, revision];
  return { ...record, history: trimmed(revisions) };
}

/** An edit that takes an unfinished one back has no changes from the baseline. Its writers own what that one changed. */
function revertersOf(history: Revision[], hash: string, { managedFields }: HistoryOptions): string[] {
  const earlier = history.findLast((each) => each.outcome === "succeeded" || each.hash !== hash);
  const reverted = earlier?.outcome === "succeeded" ? [] : (earlier?.changes ?? []);
  // What was added is gone again, and has no owner.
  return managersOf(
    reverted.flatMap(({ op, path }) => (op === "add" ? [] : path)),
    managedFields,
  );
}

function managersOf(paths: string[], managedFields: ManagedFieldsEntry[] | undefined): string[] {
  const writerOf = writersOf(managedFields);
  return [...new Set(paths.flatMap((path) => writerOf(path)?.manager ?? []))];
}

/** A running revision, whose changes start from `before`. */
export function revisionOf(
  before: Pick<Baseline, "snapshot" | "evidence"> | undefined,
  work: RevisionSource,
  options: HistoryOptions,
): Revision {
  const { snapshot } = work;
  const masking = { secretPaths: secretPathsOf(options.schema) };
  const comparable = before && work.action !== "delete";
  const changes = comparable
    ? compareSnapshots(before, snapshot, { ...options, ...masking, mask: true }).changes
    : [];
  const kept = changes.slice(0, MAX_CHANGES);
  const paths = before
    ? kept.map(({ path }) => path)
    : Object.keys(snapshot.view).map((key) => formatPath([key]));
  return {
    attempt: work.id,
    action: work.action,
    reasons: work.reasons,
    evidence: work.id === undefined ? "inferred" : "reported",
    generation: snapshot.generation,
    count: 1,
    at: work.begunAt,
    outcome: "running",
    failures: 0,
    managers: managersOf(paths, options.managedFields),
    hash: snapshot.hash,
    previousHash: before?.snapshot.hash,
    changes: kept.map(abridged),
    moreChanges: changes.length - kept.length,
    view: maskValue(snapshot.view, masking) as JsonObject,
    maskedBy: maskingId(masking),
  };
}

/** Gives the work's revision its outcome, and opens one first if it has none. Call it before `record.applied` is updated. */
export function closeRevision(
  record: ObjectRecord,
  work: RevisionSource,
  outcome: Revision["outcome"],
  options: HistoryOptions,
): ObjectRecord {
  const last = record.history.at(-1);
  const isOpen =
    last && last.attempt === work.id && last.hash === work.snapshot.hash && last.outcome !== "succeeded";
  const { history } = isOpen ? withMaskedHistory(record, options) : openRevision(record, work, options);
  const open = history.at(-1) as Revision;
  const revision: Revision = {
    ...open,
    outcome,
    failures: work.failures,
    // The message may quote a credential. It is masked now, while the record still has the views that show which.
    message:
      work.message &&
      scrubbed(work.message, { record, redact: [], secretPaths: secretPathsOf(options.schema) }),
    durationMs: work.id === undefined ? undefined : Math.max(0, options.now - open.at),
  };
  if (outcome !== "succeeded") return { ...record, history: history.with(-1, revision) };

  // After a new `redact` rule, the older revisions are dropped, as they hold the redacted value or a hash of it.
  const redactedBefore = record.applied?.snapshot.rules.redact ?? work.snapshot.rules.redact;
  if (work.snapshot.rules.redact.some((path) => !redactedBefore.includes(path))) {
    return { ...record, history: [{ ...revision, previousHash: undefined }] };
  }
  return { ...record, history: withSuccess(history.slice(0, -1), revision) };
}

function abridged({ path, op, old, new: value }: Change): Revision["changes"][number] {
  return {
    path: path.length > MAX_KEY_LENGTH ? formatPath(parsePath(path).map(cutSegment)) : path,
    op,
    ...(old !== undefined && { old: cut(old) }),
    ...(value !== undefined && { new: cut(value) }),
  };
}

function cutSegment(segment: Segment): Segment {
  if (typeof segment === "string") return cutText(segment, MAX_KEY_LENGTH);
  if (typeof segment === "number" || "any" in segment) return segment;
  return { match: segment.match.map(([key, value]) => [key, cutText(value, MAX_KEY_LENGTH)]) };
}

function cut(value: Json): Json {
  const text = typeof value === "string" ? value : stringifyJson(value);
  if (text.length <= MAX_VALUE_LENGTH) return value;
  const start = cutText(text, MAX_VALUE_LENGTH);
  // The mark of a changed credential must survive the cut, as nothing else in history shows that change.
  return marksNew(text) && !marksNew(start) ? `${start}${HIDDEN_NEW}…` : start;
}

function cutText(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}
