// Which format a record is written in. A sidecar refuses a later format than it knows, and leaves that record alone.
import type { RecordState } from "./record.ts";

export const FORMATS = [1, 2, 3] as const;
export const NEWEST_FORMAT = 3;

/**
 * A reader of format 2 knows nothing of holds. It would run a held step, or forget one that is no longer declared.
 * So a record has format 3 while it holds any such thing, and format 2 otherwise, which a rollback can still open.
 */
export function formatOf({ deferred, editHeld, uncleaned, completed, attempts }: RecordState): number {
  const isNew =
    editHeld ||
    deferred !== undefined ||
    uncleaned !== undefined ||
    completed?.some(({ on }) => on !== undefined) ||
    attempts.some(({ parked, steps }) => parked || steps?.some(({ check, doubt }) => check || doubt));
  return isNew ? NEWEST_FORMAT : 2;
}
