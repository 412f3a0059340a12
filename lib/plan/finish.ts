import type { FinishReply, FinishRequest } from "../api/protocol.ts";
import type { KubeObject } from "../diff/object.ts";
import { closeRevision } from "../record/history.ts";
import type { Attempt, ObjectRecord } from "../record/record.ts";
import { stampOf } from "../record/record.ts";
import { newestOpen } from "../record/record-status.ts";
import { storedMessage } from "../secrets/message.ts";
import { ownRecord } from "./begin.ts";
import { type LocalState, type Replica, withUnwritten } from "./replica.ts";
import { graceEnd, nextWorkAt, secondsUntil } from "./schedule.ts";
import type { Ticket } from "./ticket.ts";

const FAILURE_WRITE_INTERVAL_MS = 60_000;
const REMEMBERED_SUCCESSES = 4;
const WITHHELD = "(not kept: the object has changed since, and the message may quote an old redacted value)";

export type FinishReport = Omit<FinishRequest, "attempt">;
export type FinishInput = {
  record: ObjectRecord | undefined;
  localState: LocalState;
  ticket: Ticket;
  report: FinishReport;
  /** The live object, which is needed only to keep redacted values out of a message. */
  object?: KubeObject;
};

/** `write` must be durable, and then `localState` kept, before the operator sees `reply`. No reply means superseded. */
export type Finished = { reply?: FinishReply; write?: ObjectRecord; localState: LocalState };

const ACCEPTED: FinishReply = { recheckAfterSeconds: 0 };

export function finish(input: FinishInput, replica: Replica): Finished {
  const { record: found, localState, ticket } = input;
  const stored = ownRecord(found, ticket.subject, replica);
  // A record of another uid may be that of a newer object, which an old attempt must not replace.
  if (found && found !== stored && localState.unwritten?.id !== ticket.attempt) return { localState };
  if (stored.succeeded.includes(ticket.attempt) || localState.success?.attempt === ticket.attempt) {
    return { reply: successReply(stored, localState, replica), localState };
  }
  if (localState.run?.attempt === ticket.attempt && ticket.run < localState.run.number)
    return { reply: ACCEPTED, localState };

  const record = withUnwritten(stored, localState);
  const report = { ...input.report, message: messageOf(input, record, replica) };
  const attempt = newestOpen(record);
  if (attempt?.id !== ticket.attempt) {
    return { write: finishLate({ record: stored, localState, ticket, report }, replica), localState };
  }

  const remembered = localState.run?.attempt === attempt.id ? localState.run : undefined;
  const run = remembered ?? { attempt: attempt.id, number: ticket.run, trigger: attempt.trigger };
  const work = { stored, record, attempt, localState: { ...localState, run } };
  return report.outcome === "succeeded" ? succeed(work, report, replica) : stayOpen(work, report, replica);
}

/** `record` is `stored`, plus `attempt` if that is unwritten. */
type OpenAttempt = {
  stored: ObjectRecord;
  record: ObjectRecord;
  attempt: Attempt;
  localState: LocalState & Required<Pick<LocalState, "run">>;
};

function succeed(
  { stored, record, attempt, localState }: OpenAttempt,
  report: FinishReport,
  replica: Replica,
): Finished {
  const deleted = attempt.action === "delete";
  if (record !== stored) {
    const next = { success: { attempt: attempt.id, at: replica.now, clock: stored.clock, deleted } };
    return { reply: deleted ? ACCEPTED : successReply(stored, next, replica), localState: next };
  }
  const isSettled = (other: Attempt): boolean =>
    other.acted < attempt.begun &&
    (other.replica === attempt.replica || attempt.begunAt >= graceEnd(other, replica));
  const { snapshot, inputs } = attempt;
  const failures = attempt.failures + (localState.failures ?? 0);
  const write: ObjectRecord = {
    ...closeRevision(record, { ...attempt, failures, message: report.message }, "succeeded", replica),
    confirmed: attempt.begun,
    applied: deleted ? record.applied : { snapshot, inputs, evidence: "reported", at: replica.now },
    attempts: record.attempts.filter((other) => other !== attempt && !isSettled(other)),
    trigger: deleted ? record.trigger : (attempt.trigger ?? record.trigger),
    succeeded: [...record.succeeded, attempt.id].slice(-REMEMBERED_SUCCESSES),
    deleted,
  };
  return { reply: successReply(write, {}, replica), write, localState: {} };
}

function stayOpen(
  { stored, record, attempt, localState }: OpenAttempt,
  report: FinishReport,
  replica: Replica,
): Finished {
  const failed = report.outcome === "failed";
  const unwrittenFailures =
    (localState.failures ?? 0) + (failed && localState.run.outcome !== "failed" ? 1 : 0);
  const run = { ...localState.run, outcome: report.outcome };
  const updated: Attempt = {
    ...reported(attempt, report, replica),
    failures: attempt.failures + unwrittenFailures,
    failedTrigger: failed ? run.trigger : attempt.failedTrigger,
  };
  const isCleaned = (other: Attempt): boolean =>
    failed && report.cleaned === true && other.replica === attempt.replica && other.acted < attempt.begun;
  const attempts = record.attempts.filter((other) => !isCleaned(other)).with(-1, updated);

  const nothingToKeep = updated.progress === attempt.progress && attempts.length === record.attempts.length;
  if (nothingToKeep && !failed && record !== stored) {
    return { reply: ACCEPTED, localState: { ...localState, run, unwritten: updated } };
  }
  const isRepeat = updated.outcome === attempt.outcome && updated.failedTrigger === attempt.failedTrigger;
  const canWait = !failed || replica.now < attempt.updatedAt + FAILURE_WRITE_INTERVAL_MS;
  if (nothingToKeep && isRepeat && canWait) {
    return { reply: ACCEPTED, localState: { ...localState, run, failures: unwrittenFailures } };
  }
  const write = { ...closeRevision(record, updated, updated.outcome, replica), attempts };
  return { reply: ACCEPTED, write, localState: { success: localState.success, run } };
}

/**
 * Superseded work went on after its successor began, and may have undone that successor.
 * Marking it as having acted now keeps it unfinished until an attempt that begins later succeeds.
 */
function finishLate(
  { record, localState, ticket, report }: FinishInput & { record: ObjectRecord },
  replica: Replica,
): ObjectRecord | undefined {
  const clock = record.clock + 1;
  const late = (attempt: Attempt): Attempt => ({ ...reported(attempt, report, replica), acted: clock });
  if (record.attempts.some(({ id }) => id === ticket.attempt)) {
    const attempts = record.attempts.map((other) => (other.id === ticket.attempt ? late(other) : other));
    return { ...record, clock, attempts };
  }
  // With no baseline the next plan is a full one anyway.
  if (!record.applied) return undefined;
  // No success was told of an unwritten attempt, whose view may have ceased to be the baseline's since.
  // Any other's view was cleared by a success that was told of it.
  const { snapshot, inputs } =
    localState.unwritten?.id === ticket.attempt ? localState.unwritten : record.applied;
  const forgotten: Attempt = {
    id: ticket.attempt,
    replica: replica.id,
    begun: 0,
    acted: 0,
    action: "resync",
    reasons: ["unfinished"],
    snapshot,
    inputs,
    outcome: "running",
    failures: 0,
    begunAt: replica.now,
    updatedAt: replica.now,
  };
  return { ...record, clock, attempts: [late(forgotten), ...record.attempts] };
}

function reported(attempt: Attempt, report: FinishReport, { now }: Replica): Attempt {
  return {
    ...attempt,
    outcome: report.outcome === "succeeded" ? attempt.outcome : report.outcome,
    message: report.message,
    progress: (report.progress ?? attempt.progress) || undefined,
    updatedAt: now,
  };
}

function messageOf(
  { report: { message }, ticket, object }: FinishInput,
  record: ObjectRecord,
  { rules }: Replica,
): string | undefined {
  if (!message) return undefined;
  const snapshot = record.attempts.find(({ id }) => id === ticket.attempt)?.snapshot;
  const redact = snapshot?.redacted ?? rules.view.redact;
  const { uid, generation } = object?.metadata ?? {};
  const unchanged = uid === ticket.subject.uid && generation === snapshot?.generation;
  if (redact.length > 0 && !unchanged) return WITHHELD;
  return storedMessage(message, { record, object, redact: rules.view.redact });
}

function successReply(record: ObjectRecord, localState: LocalState, replica: Replica): FinishReply {
  if (!record.applied || record.deleted || localState.success?.deleted) return ACCEPTED;
  return {
    stamp: stampOf(record.applied),
    recheckAfterSeconds: secondsUntil(nextWorkAt(record, localState, replica), replica),
  };
}
