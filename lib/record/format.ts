// Which format a record is written in. Format 1's readers strip a field that they do not know, and refuse a new
// reason. So a record has format 1 exactly when they would read it right, and a rollback can still open it.
import { withoutMetadata } from "../diff/view.ts";
import type { ObjectRecord, Snapshot } from "./record.ts";

export const NEWEST_FORMAT = 2;

const words = (text: string): Set<string> => new Set(text.split(/\s+/));

/** Format 1 is closed: add nothing to these, unless losing it does no harm, as with `maskedBy`. */
const FORMAT_1 = {
  record: words("operator subject history clock confirmed applied attempts trigger succeeded deleted"),
  baseline: words("snapshot inputs evidence at"),
  snapshot: words("apiVersion generation hash view rules redacted"),
  rules: words("include ignore redact annotations labels"),
  attempt: words(`id replica begun acted action reasons snapshot inputs trigger failedTrigger outcome failures
    message progress begunAt updatedAt supersededAt`),
  revision:
    words(`attempt action reasons evidence generation count flapping first at durationMs outcome failures
    message managers hash previousHash changes moreChanges view maskedBy`),
  first: words("generation at"),
  change: words("path op old new"),
  reasons: words(`created adopted replaced edited inputs-changed unfinished triggered due schema-changed
    rules-changed unconfirmed`),
};

export function formatOf(record: ObjectRecord): number {
  const { applied, attempts, history } = record;
  const fits =
    hasOnly("record", record) &&
    (!applied || (hasOnly("baseline", applied) && snapshotFits(applied.snapshot))) &&
    attempts.every((attempt) => hasOnly("attempt", attempt) && snapshotFits(attempt.snapshot)) &&
    history.every(
      (revision) =>
        hasOnly("revision", revision) &&
        hasOnly("first", revision.first ?? {}) &&
        revision.changes.every((change) => hasOnly("change", change)),
    ) &&
    [...attempts, ...history].every(({ reasons }) => reasons.every((reason) => FORMAT_1.reasons.has(reason)));
  return fits ? 1 : NEWEST_FORMAT;
}

function snapshotFits(snapshot: Snapshot): boolean {
  const { view, rules } = snapshot;
  // Format 1's default view ends at `spec`, so its readers would report the fields beside it as removed.
  const besideSpec =
    rules.include.length === 0 && "spec" in view && Object.keys(withoutMetadata(view)).length > 1;
  return !besideSpec && hasOnly("snapshot", snapshot) && hasOnly("rules", rules);
}

function hasOnly(part: keyof typeof FORMAT_1, value: object): boolean {
  return Object.entries(value).every(([key, child]) => child === undefined || FORMAT_1[part].has(key));
}
