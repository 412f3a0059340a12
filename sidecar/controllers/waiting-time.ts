// How long changes wait, for the metrics.
import { isCovered, type RecordStatus } from "../../lib/record/record-status.ts";
import type { State } from "../../lib/status/state.ts";
import type { ExistingObject } from "./controller.ts";

const WAITING: State[] = ["Pending", "Applying", "Failed"];
/** The operator's watch may show an edit this much sooner than ours does. */
const WATCH_LAG_MS = 2_000;

type Progress = { state: State; status: RecordStatus | undefined; earlier: number | null };

/** Since when the object has had work to do, with no success in between. Undefined if it has none. */
export function waitingSince(
  { cached, record, replica }: ExistingObject,
  { state, status, earlier }: Progress,
): number | undefined {
  if (!WAITING.includes(state)) return undefined;
  // Work for a trigger or for new inputs has nothing to do with the last edit, which may be months old.
  const editWaits = !status?.comparison || status.comparison.edited;
  const editedAt = editWaits ? (cached.editedAt ?? cached.changedAt) : replica.now;
  const begun = record.attempts
    .filter((attempt) => !isCovered(record, attempt))
    .map(({ begunAt }) => begunAt);
  return Math.max(Math.min(earlier ?? Infinity, editedAt, ...begun), record.applied?.at ?? 0);
}

/** For an applied object. Undefined if its edit needed no work, as when it was reverted in time. */
export function timeToApply({
  cached: { editedAt },
  record: { applied },
}: ExistingObject): number | undefined {
  if (editedAt === undefined || !applied || applied.at < editedAt - WATCH_LAG_MS) return undefined;
  return Math.max(applied.at - editedAt, 0);
}
