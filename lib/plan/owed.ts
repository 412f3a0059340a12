// Which steps are owed, and why: the table in docs/protocol.md#steps.
import { REASONS, type Reason } from "../api/protocol.ts";
import type { CompareOptions } from "../record/compare.ts";
import type { Attempt, RecordState } from "../record/record.ts";
import { newestOpen } from "../record/record-status.ts";
import { type AttemptStep, type Declaration, named, remainingSteps } from "../record/steps.ts";
import { allowsResync, changedSteps, type StepChanges } from "./step-changes.ts";

type OwedInput = {
  record: RecordState;
  declared: Declaration;
  changes: StepChanges;
  /** The attempts whose remaining steps are owed. */
  takenOver: Attempt[];
  /** Further reasons for a step, such as `due`. */
  extra(name: string): Reason[];
};

/** `isNew`: the newest attempt does not cover it, so resuming that attempt would not do. */
export type OwedStep = AttemptStep & { isNew: boolean };

export function owedSteps({ record, declared, changes, takenOver, extra }: OwedInput): OwedStep[] {
  const newest = newestOpen(record);
  return declared.steps.flatMap((step) => {
    const { name } = step;
    const open = named(remainingSteps(newest), name);
    const owing = takenOver.filter(
      (attempt) =>
        named(remainingSteps(attempt), name) || (attempt !== newest && changes.mayBeUndoneBy(attempt, step)),
    );
    // A step that is about to run anyway has no need of a resync.
    const causes = [
      ...changes.sincePlanned(step),
      ...extra(name).filter((reason) => !open || reason !== "due"),
    ];
    const reasons = inOrder([...changes.sinceDone(step), ...causes, ...(owing.length > 0 ? UNFINISHED : [])]);
    if (reasons.length === 0) return [];
    // An operation that was started before a new cause cannot answer it.
    const goesOn =
      open &&
      causes.length === 0 &&
      owing.every((attempt) => attempt === newest) &&
      changes.isAsPlanned(step);
    const changedInputs = changes.changedInputs(step);
    return {
      name,
      reasons: goesOn ? inOrder([...open.reasons, ...UNFINISHED]) : reasons,
      ...(changedInputs.length > 0 && { changedInputs }),
      ...(goesOn && open.progress !== undefined && { progress: open.progress }),
      isNew: !goesOn,
    };
  });
}

const UNFINISHED: Reason[] = ["unfinished"];

export function inOrder(reasons: Reason[]): Reason[] {
  return REASONS.filter((reason) => reasons.includes(reason));
}

/**
 * Gives each attempt its list of steps. One that was begun without steps has none, so it counts as having run those
 * that its edit touched, and, unless an edit was its only reason, all that allow a resync.
 */
export function withAttemptSteps(
  record: RecordState,
  declared: Declaration,
  options: CompareOptions,
): RecordState {
  const attempts = record.attempts.map((attempt) => {
    if (attempt.action === "delete" || (attempt.steps && record.completed)) return attempt;
    const touched = changedSteps(
      { ...record, attempts: [] },
      declared,
      { snapshot: attempt.snapshot },
      options,
    );
    const isResync = attempt.reasons.some((reason) => reason !== "edited");
    const steps = declared.steps
      .filter(
        (step) =>
          touched.includes(step.name) ||
          named(remainingSteps(attempt), step.name) ||
          (isResync && allowsResync(step)),
      )
      .map(({ name }) => ({ name, reasons: UNFINISHED }));
    return { ...attempt, steps, cleansUp: touched };
  });
  return { ...record, attempts };
}
