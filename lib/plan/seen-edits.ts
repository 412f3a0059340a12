// History for an operator that never calls: every edit that the sidecar saw, even if no status ever said how it went.
import { hashOf } from "../diff/hash.ts";
import { withoutMetadata } from "../diff/view.ts";
import { equalJson } from "../json/json.ts";
import type { ManagedFieldsEntry } from "../json/object.ts";
import { secretPathsOf } from "../masker/schema.ts";
import { compareSnapshots } from "../record/compare.ts";
import { trimmed } from "../record/fold.ts";
import {
  type HistoryOptions,
  type RevisionSource,
  revisionOf,
  withMaskedHistory,
} from "../record/history.ts";
import { type ObjectRecord, type Revision, type Snapshot, wasCalled } from "../record/record.ts";
import { maskValue } from "../secrets/mask.ts";
import type { InitialReason } from "./decision.ts";

/** A generation as the watch showed it, with the time and the field managers of that moment. */
export type SeenEdit = { snapshot: Snapshot; at: number; managedFields?: ManagedFieldsEntry[] };

export type EditOptions = HistoryOptions & { origin: InitialReason };

/** Two times this close may be of one write, as managedFields has whole seconds, and from the API server's clock. */
const SAME_WRITE_MS = 2_000;

/** The newest generation that is either applied or in history. */
export function recordedGeneration({ applied, history }: ObjectRecord): number {
  return Math.max(applied?.snapshot.generation ?? 0, history.at(-1)?.generation ?? 0);
}

/** Leaves out labels and annotations. They raise no generation, so a status cannot show that they were applied. */
export function specOnly(snapshot: Snapshot): Snapshot {
  if (snapshot.view.metadata === undefined) return snapshot;
  const view = withoutMetadata(snapshot.view);
  return { ...snapshot, view, hash: hashOf(view) };
}

/** Whether the two are equal for certain, apart from labels and annotations. A redacted value may differ unseen. */
export function sameSpec(a: Snapshot, b: Snapshot): boolean {
  const redacted = a.generation !== b.generation && a.redacted.length + b.redacted.length > 0;
  return !redacted && (a.hash === b.hash || equalJson(withoutMetadata(a.view), withoutMetadata(b.view)));
}

/**
 * Adds a `pending` revision for each of `edits` (oldest first) that is newer than the record. None counts as applied.
 * A revision's changes start from the edit before it, so that a rollback shows what it took back.
 */
export function withEdits(record: ObjectRecord, edits: SeenEdit[], options: EditOptions): ObjectRecord {
  if (wasCalled(record)) return record;
  let result = record;
  let previous: Snapshot | undefined;
  for (const edit of edits) {
    const snapshot = specOnly(edit.snapshot);
    if ((snapshot.generation ?? 0) > recordedGeneration(result)) {
      result = withEdit(withMaskedHistory(result, options), previous, { ...edit, snapshot }, options);
    }
    previous = snapshot;
  }
  return result;
}

function withEdit(
  record: ObjectRecord,
  seenBefore: Snapshot | undefined,
  { snapshot, at, managedFields }: SeenEdit,
  options: EditOptions,
): ObjectRecord {
  const last = record.history.at(-1);
  const hash = last?.hash ?? record.applied?.snapshot.hash;
  if (hash === snapshot.hash && (snapshot.redacted.length === 0 || !seenBefore)) return record;

  let before = [seenBefore, record.applied?.snapshot].find((known) => known && known.hash === hash);
  let after = snapshot;
  if (last && !before) {
    // After a restart, all that remains of the previous edit is its masked view in history. So this edit is masked
    // too before the two are compared.
    const view = maskValue(snapshot.view, { secretPaths: secretPathsOf(options.schema) }) as Snapshot["view"];
    before = { ...snapshot, generation: last.generation, hash: last.hash, view: last.view };
    after = { ...snapshot, view };
  }
  const work = { ...causeOf(before, after, options), snapshot: after, begunAt: at, failures: 0 };
  const found = revisionOf(before && { snapshot: before, evidence: "inferred" }, work, {
    ...options,
    managedFields,
  });
  const managers = found.managers.length > 0 ? found.managers : managersAt(at, managedFields);
  const revision: Revision = { ...found, outcome: "pending", managers };
  return { ...record, history: trimmed([...record.history, revision]) };
}

/** A removed field has no owner, but a server-side apply that removes one renews its manager's time. */
function managersAt(at: number, managedFields: ManagedFieldsEntry[] = []): string[] {
  return managedFields
    .filter(
      ({ operation, time }) => operation === "Apply" && Math.abs(Date.parse(time ?? "") - at) < SAME_WRITE_MS,
    )
    .flatMap(({ manager }) => manager ?? []);
}

/** The action and reasons that a plan would have given for the change from `before` to `snapshot`. */
export function causeOf(
  before: Snapshot | undefined,
  snapshot: Snapshot,
  options: EditOptions,
): Pick<RevisionSource, "action" | "reasons"> {
  if (!before) return { action: "initial", reasons: [options.origin] };
  const comparison = compareSnapshots({ snapshot: before, evidence: "inferred" }, snapshot, options);
  if (comparison.edited) return { action: "update", reasons: ["edited"] };
  const { rulesChanged, schemaChanged } = comparison;
  return {
    action: "resync",
    reasons: [rulesChanged ? "rules-changed" : schemaChanged ? "schema-changed" : "unfinished"],
  };
}
