import { compareSnapshots, sameContent } from "../record/compare.ts";
import { type Observed, observedFor } from "../record/observe.ts";
import type { Baseline, ObjectRecord } from "../record/record.ts";
import { isCovered } from "../record/record-status.ts";
import { withoutStopped } from "./attempts.ts";
import type { Replica } from "./replica.ts";
import { specOnly } from "./seen-edits.ts";

/** Brings a record up to date where that takes no work of the operator's. Undefined if it is up to date. */
export function advance(
  stored: ObjectRecord,
  observed: Observed,
  replica: Replica,
): ObjectRecord | undefined {
  let record = withoutStopped(stored, replica);
  const isSettled = !observed.deleting && record.attempts.every((attempt) => isCovered(record, attempt));
  const applied =
    isSettled && record.applied && advanced(record.applied, observedFor(record, observed), replica);
  if (applied) record = { ...record, applied };
  return record === stored ? undefined : record;
}

/** The baseline with the object's generation, API version and fields, if those are all that it differs in. */
function advanced(applied: Baseline, observed: Observed, replica: Replica): Baseline | undefined {
  const before = applied.snapshot;
  let { snapshot } = observed;
  const step = (snapshot.generation ?? 0) - (before.generation ?? 0);
  if (applied.evidence === "inferred") {
    // Only the operator's status can vouch for a new generation, and it says nothing of metadata.
    if (step !== 0) return undefined;
    snapshot = specOnly(snapshot);
  }
  // Without a status subresource every status write raises the generation, so following it would never end.
  const isNewer = step > 0 && replica.statusSubresource !== false;
  if (step < 0 || (!isNewer && before.apiVersion === snapshot.apiVersion && sameContent(before, snapshot))) {
    return undefined;
  }
  const { edited, schemaChanged, rulesChanged } = compareSnapshots(applied, snapshot, replica);
  return edited || schemaChanged || rulesChanged ? undefined : { ...applied, snapshot };
}
