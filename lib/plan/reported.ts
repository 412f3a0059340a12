// An attempt after a report that leaves it open.
import type { Attempt, ObjectRecord, RecordState } from "../record/record.ts";
import { allowsResync, named } from "../record/steps.ts";
import type { LocalState, Replica } from "./replica.ts";
import { type FinishReport, isCheckpoint, reportedSteps } from "./step-report.ts";
import type { Ticket } from "./ticket.ts";

export function reported(
  attempt: Attempt,
  report: FinishReport,
  { declared }: RecordState,
  { now }: Replica,
): Attempt {
  // A name that is no step's, such as that of a clean-up, is only shown. Its progress is the attempt's.
  const step = attempt.steps && named(declared?.steps, report.step)?.name;
  const terminal = attempt.steps && report.outcome === "failed" && report.terminal;
  const steps = attempt.steps && reportedSteps(attempt.steps, { ...report, step, terminal }, declared);
  if (isCheckpoint(report)) {
    // A retry's checkpoint leaves the last failure showing, until the step that failed is done.
    const isOver =
      attempt.step === undefined ? attempt.outcome === "pending" : named(steps, attempt.step)?.done;
    const running = { outcome: "running" as const, step: undefined, message: undefined, terminal: undefined };
    return { ...attempt, steps, updatedAt: now, ...(isOver && running) };
  }
  return {
    ...attempt,
    outcome: report.outcome === "succeeded" ? attempt.outcome : report.outcome,
    message: report.message,
    progress: step
      ? attempt.progress
      : (!report.waiting && (report.progress ?? attempt.progress)) || undefined,
    updatedAt: now,
    steps,
    step: (declared && report.step) || undefined,
    terminal: terminal || undefined,
  };
}

/**
 * Superseded work went on after its successor began, and may have undone that successor.
 * Marking it as having acted now keeps it unfinished, and its steps owed, until an attempt that begins later succeeds.
 */
export function finishLate(
  record: ObjectRecord,
  { unwritten }: LocalState,
  ticket: Ticket,
  report: FinishReport,
  replica: Replica,
): ObjectRecord | undefined {
  const clock = record.clock + 1;
  const late = (attempt: Attempt): Attempt => ({
    ...reported(attempt, { ...report, done: [] }, record, replica),
    acted: clock,
  });
  if (record.attempts.some(({ id }) => id === ticket.attempt)) {
    const attempts = record.attempts.map((other) => (other.id === ticket.attempt ? late(other) : other));
    return { ...record, clock, attempts };
  }
  // The record does not have the attempt, so one is made up to stand for it. An unwritten attempt was in no plan, so
  // its own view must be listed. Any other's view has been cleaned up after, or is still listed, and any view will do.
  const source =
    unwritten?.id === ticket.attempt && record.applied
      ? unwritten
      : (record.applied ?? (ticket.steps && record.attempts.at(-1)));
  // With no baseline, the next plan of an operator without steps is a full one anyway.
  if (!source) return undefined;
  const ran = ticket.steps && new Set([...ticket.steps, ...(report.done ?? [])]);
  const isOnce = (name: string): boolean =>
    record.declared?.steps.some((step) => step.name === name && !allowsResync(step)) === true;
  const forgotten: Attempt = {
    id: ticket.attempt,
    replica: replica.id,
    begun: 0,
    acted: 0,
    action: "resync",
    reasons: ["unfinished"],
    snapshot: source.snapshot,
    inputs: source.inputs,
    outcome: "running",
    failures: 0,
    begunAt: replica.now,
    updatedAt: replica.now,
    // The values that it ran with are no longer known.
    steps:
      ran &&
      [...ran].map((name) => ({
        name,
        reasons: ["unfinished"],
        ...(isOnce(name) && { doubt: "overtaken" }),
      })),
  };
  return { ...record, clock, attempts: [late(forgotten), ...record.attempts] };
}
