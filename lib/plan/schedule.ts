// When steps are resynced, and when time alone next makes work.
import type { Reason } from "../api/protocol.ts";
import { sha256 } from "../diff/hash.ts";
import { NEVER } from "../json/duration.ts";
import type { RecordState } from "../record/record.ts";
import { allowsResync, named, type Step } from "../record/steps.ts";
import { graceEnd } from "./attempts.ts";
import type { DecisionInput } from "./decision.ts";
import { implicitSteps } from "./declaration.ts";
import type { LocalState, Replica } from "./replica.ts";

/** Why a step needs a resync although nothing has changed. */
export function resyncReasons(
  step: Step,
  { record, localState, restored }: Pick<DecisionInput, "record" | "localState" | "restored">,
  replica: Replica,
): Reason[] {
  if (!allowsResync(step)) return [];
  const reasons: Reason[] = restored ? ["restored"] : [];
  if (record.applied?.evidence === "inferred" && !record.declared) reasons.push("unconfirmed");
  const done = named(record.completed, step.name);
  if (stepDueAt(step, record, localState, replica, done) <= replica.now) reasons.push("due");
  return reasons;
}

/** The next periodic resync of a step that was last done at this time. */
function stepDueAt(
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
  const { declared, completed, applied } = record;
  const slots = (declared ?? implicitSteps(replica.rules)).steps.map((step) =>
    stepDueAt(step, record, localState, replica, declared ? named(completed, step.name) : applied),
  );
  const times = [...slots, ...record.attempts.map((attempt) => graceEnd(attempt, record, replica))];
  return Math.min(...times.filter((time) => time > replica.now));
}

export function secondsUntil(time: number, { now }: Replica): number {
  return Number.isFinite(time) ? Math.max(1, Math.ceil((time - now) / 1000)) : 0;
}
