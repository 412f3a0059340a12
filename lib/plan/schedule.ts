import { sha256 } from "../diff/hash.ts";
import type { Attempt, RecordState } from "../record/record.ts";
import type { LocalState, Replica } from "./replica.ts";

/**
 * The object's next slot. Slots are fixed by uid, so that a fleet spreads over the period whenever it was
 * applied. One within half a period of the last success is skipped.
 */
export function dueAt(record: RecordState, localState: LocalState, replica: Replica): number {
  if (!record.applied) return Infinity;
  const period = replica.rules.resyncAfterMs;
  const phase = Number.parseInt(sha256(record.subject.uid).slice(0, 12), 16) % period;
  const lastSuccess = Math.max(record.applied.at, localState.success?.at ?? 0);
  const earliest = Math.max(lastSuccess + period / 2, replica.servingSince);
  return phase + Math.ceil((earliest - phase) / period) * period;
}

/** When the attempt can no longer be running on the replica that began it. */
export function graceEnd(attempt: Attempt, { graceMs }: Replica): number {
  return (attempt.supersededAt ?? Infinity) + graceMs;
}

/** The next time, after now, at which time alone makes work. */
export function nextWorkAt(record: RecordState, localState: LocalState, replica: Replica): number {
  const times = [
    dueAt(record, localState, replica),
    ...record.attempts.map((attempt) => graceEnd(attempt, replica)),
  ];
  return Math.min(...times.filter((time) => time > replica.now));
}

export function secondsUntil(time: number, { now }: Replica): number {
  return Number.isFinite(time) ? Math.max(1, Math.ceil((time - now) / 1000)) : 0;
}
