import { hashOf } from "../diff/hash.ts";
import { equalJson, type JsonObject } from "../json/json.ts";
import { formatPath, parsePath } from "../json/path.ts";
import { omit, pick } from "../json/select.ts";
import type { KindRules } from "../rules/rules.ts";
import type { CompareOptions } from "./compare.ts";
import { withMaskedHistory } from "./history.ts";
import { keptViews, type ObjectRecord, type Snapshot } from "./record.ts";
import { type Completion, named } from "./steps.ts";

/** A call starts from this form of the record, so that it never writes back a value that today's rules keep out. */
export function withoutSecrets(
  record: ObjectRecord,
  options: CompareOptions & { rules: KindRules },
): ObjectRecord {
  return withMaskedHistory(purgeRedacted(record, options.rules.view.redact), options);
}

/**
 * The record without any value, or digest of one, that a new rule among `redact` keeps out; the same object if it
 * has none. Each snapshot keeps the rules that it was taken under, so the next plan still has `rules-changed`.
 */
export function purgeRedacted(record: ObjectRecord, redact: string[]): ObjectRecord {
  const newTo = ({ rules }: Snapshot): string[] => redact.filter((path) => !rules.redact.includes(path));
  const snapshots = keptViews(record).map(({ snapshot }) => snapshot);
  // Revisions do not say which rules they were taken under, so without a snapshot any rule may be new.
  const added = snapshots.length > 0 ? [...new Set(snapshots.flatMap(newTo))] : redact;
  if (added.length === 0) return record;
  const holdsValue = ({ view }: { view: JsonObject }): boolean => without(view, added).found.length > 0;
  const purged = (snapshot: Snapshot): Snapshot => {
    const { view, found } = without(snapshot.view, newTo(snapshot));
    const redacted = [...new Set([...snapshot.redacted, ...found])].sort();
    return found.length > 0 ? { ...snapshot, view, hash: hashOf(view), redacted } : snapshot;
  };
  if (snapshots.every((snapshot) => purged(snapshot) === snapshot) && !record.history.some(holdsValue))
    return record;
  return {
    ...record,
    applied: record.applied && { ...record.applied, snapshot: purged(record.applied.snapshot) },
    // Such an attempt's message was scrubbed without the new rule.
    attempts: record.attempts.map((attempt) =>
      newTo(attempt.snapshot).length > 0
        ? { ...attempt, snapshot: purged(attempt.snapshot), message: undefined }
        : attempt,
    ),
    uncleaned: record.uncleaned?.map((entry) => ({ ...entry, snapshot: purged(entry.snapshot) })),
    completed: record.completed?.map((done) => purgedCompletion(done, record, purged)),
    // Revisions have the value in their changes and messages too, and a hash of it.
    history: [],
  };
}

/** Empties each digest that may cover a newly redacted value. Nothing is lost: no view under the new rule would match it. */
function purgedCompletion(
  done: Completion,
  { applied, attempts, declared }: ObjectRecord,
  purged: (snapshot: Snapshot) => Snapshot,
): Completion {
  const source = [applied, ...attempts].find((entry) => entry?.snapshot.hash === done.hash);
  // A step that was done with an older view has had the same values since.
  const snapshot = (source ?? applied)?.snapshot;
  const paths = (done.on ?? named(declared?.steps, done.name)?.on ?? []).map(parsePath);
  // The values of a step that is no longer declared may be in no view that is left.
  const isClean =
    snapshot &&
    (source || !done.on) &&
    equalJson(pick(snapshot.view, paths), pick(purged(snapshot).view, paths));
  return { ...done, values: isClean ? done.values : "", hash: source ? purged(source.snapshot).hash : "" };
}

function without(view: JsonObject, paths: string[]): { view: JsonObject; found: string[] } {
  const found = new Set<string>();
  const rest = omit(view, paths.map(parsePath), (path) => found.add(formatPath(path))) as JsonObject;
  return { view: rest, found: [...found] };
}
