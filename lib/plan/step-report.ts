// What a `finish` says of single steps.
import type { FinishRequest } from "../api/protocol.ts";
import type { Attempt, ObjectRecord, RecordState } from "../record/record.ts";
import { type AttemptStep, type Completion, named, remainingSteps } from "../record/steps.ts";
import { completionOf } from "./completions.ts";
import { inOrder } from "./owed.ts";

export type FinishReport = Omit<FinishRequest, "attempt">;

/** A report from the middle of a run: it only says which steps are done, or owed. */
export function isCheckpoint({ outcome, step, progress, done = [], redo = [] }: FinishReport): boolean {
  return outcome === "pending" && !step && progress === undefined && done.length + redo.length > 0;
}

/** The attempt's steps after the report. `step` is owed even if the plan did not list it, as it has run in part. */
export function reportedSteps(steps: AttemptStep[], report: FinishReport): AttemptStep[] {
  const { step: current, redo = [], done = [] } = report;
  const added = [...new Set([...redo, ...(current ? [current] : [])])].filter((name) => !named(steps, name));
  return [...steps, ...added.map((name): AttemptStep => ({ name, reasons: ["unfinished"] }))].map((step) => {
    const { done: wasDone, progress, ...rest } = step;
    if (step.name === current) {
      const kept = report.terminal ? undefined : (report.progress ?? progress);
      return { ...rest, ...(kept && { progress: kept }) };
    }
    if (redo.includes(step.name)) return { ...rest, reasons: inOrder([...step.reasons, "unfinished"]) };
    return wasDone || done.includes(step.name) ? { ...rest, done: true } : step;
  });
}

/** The names of the steps that were owed in `before` and are not in `after`. */
export function newlyDone(before: Attempt, after: Pick<Attempt, "steps">): string[] {
  return remainingSteps(before)
    .map(({ name }) => name)
    .filter((name) => !named(remainingSteps(after), name));
}

/** The record's steps are those that its newest attempt was planned with, and only that attempt completes any. */
export function completedBy(
  { declared, completed }: RecordState,
  { snapshot }: Attempt,
  names: string[],
  now: number,
): Completion[] | undefined {
  if (names.length === 0) return completed;
  return declared?.steps.flatMap((step) =>
    names.includes(step.name) ? completionOf(step, snapshot, now) : (named(completed, step.name) ?? []),
  );
}

/** Names the attempt's steps in the newest revision. Where that took the place of one in `before`, it keeps those too. */
export function withRevisionSteps(
  record: ObjectRecord,
  { steps, step }: Pick<Attempt, "steps" | "step">,
  before?: ObjectRecord,
): ObjectRecord {
  const [revision, earlier] = [record.history.at(-1), before?.history.at(-1)];
  if (!steps || !revision) return record;
  const isRetry =
    earlier?.at === revision.at && earlier.hash === revision.hash && earlier.outcome !== "succeeded";
  const ran = [...((isRetry ? earlier : revision).steps ?? []), ...steps.map(({ name }) => name)];
  const names = (record.declared?.steps ?? []).map(({ name }) => name).filter((name) => ran.includes(name));
  return { ...record, history: record.history.with(-1, { ...revision, steps: names, step }) };
}
