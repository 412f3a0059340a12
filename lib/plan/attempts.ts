// When an open attempt can be forgotten. Another replica's may still be running, on a leader that has been replaced.

import { getOrCreate } from "../json/get-or-create.ts";
import type { Attempt, RecordState } from "../record/record.ts";
import { isCovered } from "../record/record-status.ts";
import type { Replica } from "./replica.ts";

/** When the attempt can no longer be running on the replica that began it. */
export function graceEnd(
  attempt: Attempt,
  { subject }: RecordState,
  { graceMs, hasStopped }: Replica,
): number {
  return hasStopped?.(attempt.replica, subject.uid) ? 0 : (attempt.supersededAt ?? Infinity) + graceMs;
}

/** Whether `earlier` had stopped for certain when `later` began. A success of `later` then clears both. */
export function settles(later: Attempt, earlier: Attempt, record: RecordState, replica: Replica): boolean {
  return (
    earlier.acted < later.begun &&
    (earlier.replica === later.replica || later.begunAt >= graceEnd(earlier, record, replica))
  );
}

/**
 * Another replica's attempt is kept in case that replica still works on it. Once the Lease shows that it stopped
 * cleanly, this drops those that a later success has cleaned up after.
 */
export function withoutStopped<State extends RecordState>(record: State, replica: Replica): State {
  const attempts = record.attempts.filter(
    (attempt) => !(isCovered(record, attempt) && replica.hasStopped?.(attempt.replica, record.subject.uid)),
  );
  return attempts.length < record.attempts.length ? { ...record, attempts } : record;
}

/**
 * The attempts whose remaining steps a new attempt must take over: those that acted after the last plan, and those
 * whose grace period is over. `own` adds this replica's other attempts. They are no reason for work, but a success
 * here would clear them, so work that is done anyway must answer for them.
 */
export function toTakeOver(record: RecordState, replica: Replica, { own = false } = {}): Attempt[] {
  const { attempts } = record;
  const isOver = (attempt: Attempt): boolean =>
    replica.now >= graceEnd(attempt, record, replica) || (own && attempt.replica === replica.id);
  const isAnswered = (attempt: Attempt): boolean =>
    attempts.some((later) => settles(later, attempt, record, replica));
  return attempts.filter(
    (attempt) => isUnplanned(record, attempt) || (isOver(attempt) && !isAnswered(attempt)),
  );
}

/** Whether no plan has been made since the attempt last acted. That holds for the newest, and for one that finished late. */
function isUnplanned(record: RecordState, attempt: Attempt): boolean {
  return !isCovered(record, attempt) && attempt.acted >= (record.attempts.at(-1)?.begun ?? 0);
}

/**
 * Keeps a record small while a failing spec goes back and forth, or passes from pod to pod.
 * An attempt is dropped if it has no operation, and a later one with the same view began after it had stopped.
 */
export function withoutRepeats(record: RecordState, replica: Replica): Attempt[] {
  const twins = new Map<string, Attempt[]>();
  const identity = ({ snapshot, inputs, action }: Attempt): string =>
    JSON.stringify([snapshot.apiVersion, snapshot.hash, inputs, action === "delete"]);
  for (const attempt of record.attempts) getOrCreate(twins, identity(attempt), () => []).push(attempt);
  return record.attempts.filter(
    (attempt) =>
      [attempt, ...(attempt.steps ?? [])].some(({ progress }) => progress !== undefined) ||
      !twins.get(identity(attempt))?.some((twin) => settles(twin, attempt, record, replica)),
  );
}
