// What a `finish` says of single steps.
import type { FinishRequest } from "../api/protocol.ts";
import type { Attempt, RecordState } from "../record/record.ts";
import { type Declaration, isCostly, named, remainingSteps, type StepEntry } from "../record/steps.ts";
import { completionOf } from "./completions.ts";
import { unlessEmpty } from "./deferred.ts";
import { inOrder } from "./owed.ts";

export type FinishReport = Omit<FinishRequest, "attempt">;

/** A report from the middle of a run: it only says which steps are done, or owed. */
export function isCheckpoint({
  outcome,
  step,
  progress,
  waiting,
  done = [],
  redo = [],
}: FinishReport): boolean {
  return (
    outcome === "pending" && !step && !waiting && progress === undefined && done.length + redo.length > 0
  );
}

/** The attempt's steps after the report. `step` is owed even if the plan did not list it, as it has run in part. */
export function reportedSteps(steps: StepEntry[], report: FinishReport, declared?: Declaration): StepEntry[] {
  const { step: current, redo = [], done = [] } = report;
  const added = [...new Set([...redo, ...(current ? [current] : [])])].filter((name) => !named(steps, name));
  return [...steps, ...added.map((name): StepEntry => ({ name, reasons: ["unfinished"] }))].map((stored) => {
    const { done: wasDone, progress, ...rest } = stored;
    const { name } = stored;
    // After a `redo` the step runs, and a check could no longer tell done from half done.
    const entry = redo.includes(name)
      ? {
          ...rest,
          reasons: inOrder([...rest.reasons, "unfinished"]),
          asked: true,
          check: undefined,
          doubt: undefined,
        }
      : rest;
    if (name === current) {
      const step = named(declared?.steps, name);
      const kept = report.terminal || report.waiting ? undefined : (report.progress ?? progress);
      return {
        ...entry,
        ...(kept && { progress: kept }),
        ...(step && isCostly(step) && !entry.check && { begun: "yes" }),
      };
    }
    if (redo.includes(name)) return entry;
    return wasDone || done.includes(name) ? { ...rest, done: true } : stored;
  });
}

/** The names of the steps that were owed in `before` and are not in `after`. */
export function newlyDone(before: Attempt, after: Pick<Attempt, "steps">): string[] {
  return remainingSteps(before)
    .map(({ name }) => name)
    .filter((name) => !named(remainingSteps(after), name));
}

/**
 * The record's lists once the attempt has done these steps. `declared` is what the newest attempt was planned with, and
 * only that attempt completes any. A held step that a `redo` has brought into the attempt is no longer deferred.
 */
export function completedBy(
  { declared, completed, deferred }: RecordState,
  { snapshot, steps }: Attempt,
  names: string[],
  now: number,
): Pick<RecordState, "completed" | "deferred"> {
  const rest = deferred && unlessEmpty(deferred.filter(({ name }) => !named(steps, name)));
  if (names.length === 0 || !declared) return { completed, deferred: rest };
  const current = declared.steps.flatMap((step) =>
    names.includes(step.name) ? completionOf(step, snapshot, now) : (named(completed, step.name) ?? []),
  );
  const dropped = (completed ?? []).filter(({ name }) => !named(declared.steps, name));
  return { completed: [...current, ...dropped], deferred: rest };
}
