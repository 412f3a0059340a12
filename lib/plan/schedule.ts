import { sha256 } from "../diff/hash.ts";
import { NEVER } from "../json/duration.ts";
import type { RecordState } from "../record/record.ts";
import { named, type Step } from "../record/steps.ts";
import { graceEnd } from "./attempts.ts";
import { declarationOfGroups } from "./declaration.ts";
import type { LocalState, Replica } from "./replica.ts";

/** The next periodic resync of an operator without steps. */
export function dueAt(record: RecordState, local: LocalState, replica: Replica): number {
  if (!record.applied) return Infinity;
  const { rules } = replica;
  const groups = rules.groupResyncAfterMs ? declarationOfGroups(rules).steps : [];
  return Math.min(
    nextSlot(record, rules.resyncAfterMs, Math.max(record.applied.at, local.success?.at ?? 0), replica),
    ...groups.map((group) => stepDueAt(group, record, local, replica, record.applied)),
  );
}

/** `done` is the step's completion. A group has none, and counts as done with the applied view. */
export function stepDueAt(
  step: Step,
  record: RecordState,
  local: LocalState,
  replica: Replica,
  done: { at: number } | undefined,
): number {
  if (!done) return Infinity;
  const lastDone = Math.max(done.at, named(local.resynced, step.name)?.at ?? 0);
  return nextSlot(record, step.resyncAfterMs ?? replica.rules.resyncAfterMs, lastDone, replica);
}

/**
 * Slots are fixed by uid, so that objects spread over the period even if they were all applied at once.
 * One within half a period of the last success is skipped.
 */
function nextSlot({ subject }: RecordState, period: number, lastSuccess: number, replica: Replica): number {
  if (period === NEVER) return Infinity;
  const phase = Number.parseInt(sha256(subject.uid).slice(0, 12), 16) % period;
  const earliest = Math.max(lastSuccess + period / 2, replica.servingSince);
  return phase + Math.ceil((earliest - phase) / period) * period;
}

/** The next time, after now, at which time alone makes work. */
export function nextWorkAt(record: RecordState, localState: LocalState, replica: Replica): number {
  const slots = record.declared?.steps.map((step) =>
    stepDueAt(step, record, localState, replica, named(record.completed, step.name)),
  );
  const times = [
    ...(slots ?? [dueAt(record, localState, replica)]),
    ...record.attempts.map((attempt) => graceEnd(attempt, record, replica)),
  ];
  return Math.min(...times.filter((time) => time > replica.now));
}

export function secondsUntil(time: number, { now }: Replica): number {
  return Number.isFinite(time) ? Math.max(1, Math.ceil((time - now) / 1000)) : 0;
}
