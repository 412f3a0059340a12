// What a record keeps of the steps that no attempt is to run: those that are held, and those that a release has dropped.
import type { RecordState, Snapshot } from "../record/record.ts";
import { named, remainingSteps, type Step, type StepEntry } from "../record/steps.ts";
import { lastAttempt } from "./begun.ts";
import { hashOfValues } from "./completions.ts";
import type { SortedStep } from "./holds.ts";
import { inOrder } from "./owed.ts";

/** As many as one release can declare. */
const MAX_DROPPED = 64;

/**
 * The entries for the held steps. They leave out the reasons that the next decision can work out for itself, so that
 * a held edit that is taken back leaves nothing owed. `movesOn` says that an attempt is being made for this view.
 */
export function heldEntries(steps: SortedStep[], movesOn: boolean): StepEntry[] {
  return steps.flatMap(({ hold, entry, sinceDone, sincePlanned, lasting, goesOn }) => {
    const { name, reasons, begun, approval } = entry;
    if (!hold || (reasons.join() === "due" && !approval)) return [];
    const planned = goesOn ? reasons.filter((reason) => reason !== "due" && !sinceDone.includes(reason)) : [];
    const kept = inOrder([...lasting, ...planned, ...(movesOn ? sincePlanned : [])]);
    return { name, reasons: kept, begun, doubt: kept.length > 0 ? entry.doubt : undefined, approval };
  });
}

/**
 * Keeps what is known of the steps that are not among `steps`, for the day that a release declares them again: what each
 * was done with, and whether it was owed. `record.declared` is the declaration that the record was written under.
 */
export function droppedSteps(
  record: RecordState,
  steps: Step[],
): Required<Pick<RecordState, "completed" | "deferred">> {
  const isDropped = ({ name }: { name: string }): boolean => !named(steps, name);
  const completed = (record.completed ?? [])
    .filter(isDropped)
    .map((done) => (done.on ? done : { ...done, on: named(record.declared?.steps, done.name)?.on ?? [] }));
  const deferred = (record.deferred ?? []).filter(isDropped);
  const unfinished = remainingSteps(lastAttempt(record))
    .filter((entry) => isDropped(entry) && !named(deferred, entry.name))
    .map(
      ({ name, asked, begun, doubt }): StepEntry => ({ name, reasons: ["unfinished"], asked, begun, doubt }),
    );
  return {
    completed: completed.slice(-MAX_DROPPED),
    deferred: [...deferred, ...unfinished].slice(-MAX_DROPPED),
  };
}

/**
 * Entries for the dropped steps that were done with other values than this view has. Work on the view may clean up
 * what they made, so they are not done even if their old values come back.
 */
export function outdatedBy(snapshot: Snapshot, dropped: ReturnType<typeof droppedSteps>): StepEntry[] {
  return dropped.completed.flatMap(({ name, on = [], values }) =>
    named(dropped.deferred, name) || hashOfValues({ on }, snapshot) === values
      ? []
      : { name, reasons: ["unfinished"], begun: "maybe" },
  );
}

/** A record stores no empty list. */
export function unlessEmpty<Item>(items: Item[]): Item[] | undefined {
  return items.length > 0 ? items : undefined;
}
