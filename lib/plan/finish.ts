// The answer to `finish`, and the record that must be stored before the operator sees it.
import type { FinishReply } from "../api/protocol.ts";
import type { KubeObject } from "../json/object.ts";
import { storedMessage } from "../masker/message.ts";
import { secretPathsOf } from "../masker/schema.ts";
import { closeRevision } from "../record/history.ts";
import type { Attempt, ObjectRecord } from "../record/record.ts";
import { newestOpen } from "../record/record-status.ts";
import { appliedStamp } from "../record/stamp-of.ts";
import { remainingSteps } from "../record/steps.ts";
import { storedAlike } from "../record/stored.ts";
import { settles } from "./attempts.ts";
import { ownRecord } from "./begin.ts";
import { checkRedo } from "./declaration.ts";
import { uncleanedAfter } from "./earlier-views.ts";
import { betweenAttempts, type LocalState, type Replica, withUnwritten } from "./replica.ts";
import { finishLate, reported } from "./reported.ts";
import { withRevisionSteps } from "./revision-steps.ts";
import { nextWorkAt, secondsUntil } from "./schedule.ts";
import { completedBy, type FinishReport, isCheckpoint, newlyDone } from "./step-report.ts";
import type { Ticket } from "./ticket.ts";

const FAILURE_WRITE_INTERVAL_MS = 60_000;
const REMEMBERED_SUCCESSES = 4;
const WITHHELD = "(not kept: the object has changed since, and the message may quote an old redacted value)";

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
  const known = withUnwritten(ownRecord(input.record, input.ticket.subject, replica), input.localState);
  const message = messageOf(input, known, replica);
  const finished = takeReport({ ...input, report: { ...input.report, message } }, replica);
  return finished.reply && message ? { ...finished, reply: { ...finished.reply, message } } : finished;
}

/** The report's message is masked by now. */
function takeReport(input: FinishInput, replica: Replica): Finished {
  const { record: found, localState, ticket, report } = input;
  const stored = ownRecord(found, ticket.subject, replica);
  // A record of another uid may be that of a newer object, which an old attempt must not replace.
  if (found && found !== stored && localState.unwritten?.id !== ticket.attempt) return { localState };
  if (stored.succeeded.includes(ticket.attempt) || localState.success?.attempt === ticket.attempt) {
    return { reply: successReply(stored, localState, replica), localState };
  }
  if (localState.run?.attempt === ticket.attempt && ticket.run < localState.run.number)
    return { reply: ACCEPTED, localState };

  const record = withUnwritten(stored, localState);
  const attempt = newestOpen(record);
  if (attempt?.id !== ticket.attempt) {
    const write = finishLate(stored, localState, ticket, report, replica);
    const { run } = localState;
    return {
      write,
      localState:
        run?.attempt === ticket.attempt
          ? { ...localState, run: { ...run, outcome: report.outcome } }
          : localState,
    };
  }
  if (attempt.steps && record.declared) checkRedo(report.redo ?? [], record.declared);

  const remembered = localState.run?.attempt === attempt.id ? localState.run : undefined;
  const run = remembered ?? { attempt: attempt.id, number: ticket.run, trigger: attempt.trigger };
  const work = { stored, record, attempt, ticket, localState: { ...localState, run } };
  return report.outcome === "succeeded" ? succeed(work, report, replica) : stayOpen(work, report, replica);
}

/** `record` is `stored`, plus `attempt` if that is unwritten. */
type OpenAttempt = {
  stored: ObjectRecord;
  record: ObjectRecord;
  attempt: Attempt;
  ticket: Ticket;
  localState: LocalState & Required<Pick<LocalState, "run">>;
};

function succeed(
  { stored, record, attempt, ticket, localState }: OpenAttempt,
  report: FinishReport,
  replica: Replica,
): Finished {
  const deleted = attempt.action === "delete";
  const done = newlyDone(attempt, {});
  if (record.editHeld && !deleted) return park(record, attempt, localState, replica);
  const uncleaned = deleted ? record.uncleaned : uncleanedAfter(record, attempt, report.uncleaned);
  if (record !== stored && storedAlike(uncleaned, record.uncleaned)) {
    const success = { attempt: attempt.id, clock: stored.clock, deleted };
    const next = { success, resynced: resyncedNow(localState, ticket.groups ?? done, replica) };
    return { reply: deleted ? ACCEPTED : successReply(stored, next, replica), localState: next };
  }
  const { snapshot, inputs } = attempt;
  const failures = attempt.failures + (localState.failures ?? 0);
  const closed = closeRevision(
    record,
    { ...attempt, failures, message: report.message },
    "succeeded",
    replica,
  );
  const write: ObjectRecord = {
    ...withRevisionSteps(closed, { steps: attempt.steps }),
    ...completedBy(record, attempt, done, replica.now),
    uncleaned,
    turn: undefined,
    foundInUse: undefined,
    confirmed: attempt.begun,
    applied: deleted ? record.applied : { snapshot, inputs, evidence: "reported", at: replica.now },
    attempts: record.attempts.filter(
      (other) => other !== attempt && !settles(attempt, other, record, replica),
    ),
    trigger: deleted ? record.trigger : (attempt.trigger ?? record.trigger),
    succeeded: [...record.succeeded, attempt.id].slice(-REMEMBERED_SUCCESSES),
    deleted,
  };
  const next = { resynced: localState.resynced };
  return { reply: successReply(write, next, replica), write, localState: next };
}

/**
 * A success while an edit or a doubt is held completes the attempt's steps, and answers its trigger. It applies no
 * view, and has cleaned up after none, so every attempt stays in the record.
 */
function park(record: ObjectRecord, attempt: Attempt, { resynced }: LocalState, replica: Replica): Finished {
  const parked: Attempt = {
    ...attempt,
    parked: true,
    outcome: "pending",
    steps: attempt.steps?.map(({ name, reasons }) => ({ name, reasons, done: true })),
    step: undefined,
    message: undefined,
    progress: undefined,
    updatedAt: replica.now,
  };
  const write: ObjectRecord = {
    ...withRevisionSteps(closeRevision(record, parked, "pending", replica), parked),
    ...completedBy(record, attempt, newlyDone(attempt, parked), replica.now),
    attempts: record.attempts.with(-1, parked),
    turn: undefined,
    trigger: attempt.trigger ?? record.trigger,
    succeeded: [...record.succeeded, attempt.id].slice(-REMEMBERED_SUCCESSES),
  };
  return { reply: ACCEPTED, write, localState: { resynced } };
}

/**
 * Takes a failure, a wait or a checkpoint. It spares the cluster a write in two cases: an attempt that is not written
 * ahead has nothing to keep yet, or the report repeats the last one. Repeated failures are counted locally meanwhile.
 */
function stayOpen(
  { stored, record, attempt, localState }: OpenAttempt,
  report: FinishReport,
  replica: Replica,
): Finished {
  const failed = report.outcome === "failed";
  const unwrittenFailures =
    (localState.failures ?? 0) + (failed && localState.run.outcome !== "failed" ? 1 : 0);
  const run = isCheckpoint(report) ? localState.run : { ...localState.run, outcome: report.outcome };
  const updated: Attempt = {
    ...reported(attempt, report, record, replica),
    failures: attempt.failures + unwrittenFailures,
    failedTrigger: failed ? run.trigger : attempt.failedTrigger,
  };
  const isCleaned = (other: Attempt): boolean =>
    failed && report.cleaned === true && other.replica === attempt.replica && other.acted < attempt.begun;
  const attempts = record.attempts.filter((other) => !isCleaned(other)).with(-1, updated);

  const done = newlyDone(attempt, updated);
  const nothingToKeep =
    keptOf(updated, done) === keptOf(attempt, done) && attempts.length === record.attempts.length;
  if (nothingToKeep && !failed && record !== stored) {
    const resynced = resyncedNow(localState, done, replica);
    return { reply: ACCEPTED, localState: { ...localState, run, resynced, unwritten: updated } };
  }
  const shown = ["outcome", "failedTrigger", "step", "terminal"] as const;
  const isRepeat = done.length === 0 && shown.every((key) => updated[key] === attempt[key]);
  const hasNews = failed || (report.waiting === true && updated.message !== attempt.message);
  const canWait = !hasNews || replica.now < attempt.updatedAt + FAILURE_WRITE_INTERVAL_MS;
  if (nothingToKeep && isRepeat && canWait) {
    return { reply: ACCEPTED, localState: { ...localState, run, failures: unwrittenFailures } };
  }
  const write = {
    ...withRevisionSteps(closeRevision(record, updated, updated.outcome, replica), updated),
    attempts,
    ...completedBy(record, updated, done, replica.now),
  };
  return { reply: ACCEPTED, write, localState: { ...betweenAttempts(localState), run } };
}

/** Text that changes when something must outlast this replica: an operation, or a `redo`. It leaves out the steps in `done`. */
function keptOf(attempt: Attempt, done: string[]): string {
  const owed = remainingSteps(attempt).filter(({ name }) => !done.includes(name));
  return JSON.stringify([attempt.progress, owed.map(({ name, progress, asked }) => [name, progress, asked])]);
}

function resyncedNow({ resynced }: LocalState, names: string[], { now }: Replica): LocalState["resynced"] {
  if (names.length === 0) return resynced;
  const others = resynced?.filter(({ name }) => !names.includes(name)) ?? [];
  return [...others, ...names.map((name) => ({ name, at: now }))];
}

function messageOf(
  { report: { message }, ticket, object }: FinishInput,
  record: ObjectRecord,
  { rules, schema }: Replica,
): string | undefined {
  if (!message) return undefined;
  const snapshot = record.attempts.find(({ id }) => id === ticket.attempt)?.snapshot;
  const redact = snapshot?.redacted ?? rules.view.redact;
  const { uid, generation } = object?.metadata ?? {};
  const unchanged = uid === ticket.subject.uid && generation === snapshot?.generation;
  if (redact.length > 0 && !unchanged) return WITHHELD;
  return storedMessage(message, {
    record,
    object,
    redact: rules.view.redact,
    secretPaths: secretPathsOf(schema),
  });
}

function successReply(record: ObjectRecord, localState: LocalState, replica: Replica): FinishReply {
  if (!record.applied || record.editHeld || record.deleted || localState.success?.deleted) return ACCEPTED;
  return {
    stamp: appliedStamp(record, replica.schema),
    recheckAfterSeconds: secondsUntil(nextWorkAt(record, localState, replica), replica),
  };
}
