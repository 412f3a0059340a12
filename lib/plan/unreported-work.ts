// The signs that a release which never calls the sidecar has worked on an edit, as after going back to old code.
import { SIDECAR_MANAGER } from "../api/stamp.ts";
import type { ManagedFieldsEntry } from "../json/object.ts";
import type { Observed } from "../record/observe.ts";
import type { RecordState } from "../record/record.ts";
import { lastAttempt } from "./begun.ts";

/** managedFields keeps whole seconds. */
const SECOND = 1000;

type Signs = {
  managedFields?: ManagedFieldsEntry[];
  /** Since when the operator has had a change stream open for this kind. */
  listeningSince?: number;
  now: number;
};

/**
 * Whether an operator that never calls may have worked on an edit. It shows in a write to status that was made while
 * no operator listened to the sidecar. That write either names a generation that no plan was made for, or follows both
 * the last edit and the last report.
 */
export function wasWorkedOnUnreported(
  record: RecordState,
  { statusGeneration = 0, snapshot }: Observed,
  { managedFields = [], listeningSince, now }: Signs,
): boolean {
  const latest = (isWanted: (entry: ManagedFieldsEntry) => boolean): number =>
    Math.max(0, ...managedFields.filter(isWanted).map(({ time }) => Date.parse(time ?? "") || 0));
  const statusAt = latest(
    ({ manager, subresource }) => subresource === "status" && manager !== SIDECAR_MANAGER,
  );
  const last = lastAttempt(record);
  const isUnplanned = statusGeneration > ((last ?? record.applied)?.snapshot.generation ?? Infinity);
  // The status names this very generation. An operator that listens may write that before it calls.
  if (isUnplanned && statusGeneration === snapshot.generation) return statusAt < (listeningSince ?? Infinity);

  // The other signs are weaker, so the write must be from before the operator listened, for certain.
  if (statusAt + SECOND > (listeningSince ?? now - SECOND)) return false;
  // The libraries also name a generation that is held, for which no attempt is made.
  if (isUnplanned && !record.editHeld) return true;
  // An open attempt's own steps write to status, and a killed pod never reports them.
  if (last && !last.parked && last.outcome !== "failed") return false;
  const editedAt = latest(({ fieldsV1 }) =>
    Object.keys(fieldsV1 ?? {}).some((key) => key !== "f:status" && key !== "f:metadata"),
  );
  const doneAt = (record.completed ?? []).map(({ at }) => at);
  return (
    statusAt >= editedAt && statusAt > Math.max(record.applied?.at ?? 0, last?.updatedAt ?? 0, ...doneAt)
  );
}
