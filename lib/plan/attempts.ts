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

/** Whether `later` began after all that `earlier` can have done, so that its success settles both. */
export function settles(later: Attempt, earlier: Attempt, record: RecordState, replica: Replica): boolean {
  return (
    earlier.acted < later.begun &&
    (earlier.replica === later.replica || later.begunAt >= graceEnd(earlier, record, replica))
  );
}

/** Drops what a success would have settled, had it known by then that the other replica had stopped cleanly. */
export function withoutStopped<State extends RecordState>(record: State, replica: Replica): State {
  const attempts = record.attempts.filter(
    (attempt) => !(isCovered(record, attempt) && replica.hasStopped?.(attempt.replica, record.subject.uid)),
  );
  return attempts.length < record.attempts.length ? { ...record, attempts } : record;
}

/**
 * The attempts that call for work now: those that acted after the last plan, and those whose grace period is over.
 * `own` adds this replica's others, which any success of a new attempt here would settle.
 */
export function toTakeOver(record: RecordState, replica: Replica, { own = false } = {}): Attempt[] {
  const { attempts } = record;
  return unplannedAttempts(record).concat(
    attempts.filter(
      (attempt) =>
        !isUnplanned(record, attempt) &&
        (replica.now >= graceEnd(attempt, record, replica) || (own && attempt.replica === replica.id)) &&
        !attempts.some((later) => settles(later, attempt, record, replica)),
    ),
  );
}

/** The attempts that no plan has followed since they last acted: the newest, and any that finished late. */
export function unplannedAttempts(record: RecordState): Attempt[] {
  return record.attempts.filter((attempt) => isUnplanned(record, attempt));
}

function isUnplanned(record: RecordState, attempt: Attempt): boolean {
  return !isCovered(record, attempt) && attempt.acted >= (record.attempts.at(-1)?.begun ?? 0);
}

/**
 * Keeps a record small while a failing spec goes back and forth, or passes from pod to pod.
 * A later attempt with the same view says all that an earlier one that it settles did.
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
