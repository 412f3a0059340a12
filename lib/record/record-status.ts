import { type CompareOptions, type Comparison, compareSnapshots, sameContent } from "./compare.ts";
import { type Observed, observedFor } from "./observe.ts";
import type { Attempt, RecordState } from "./record.ts";

/** What a record says of an object. Plans, the plugin's states and the sidecar's metrics all start from it. */
export type RecordStatus = {
  state: "Applied" | "Pending" | "Applying" | "Failed";
  /** Against the baseline, if there is one. */
  comparison?: Comparison;
  /** The open attempt that works on the object as it is now. */
  current?: Attempt;
  /** The other open attempts, which may be half applied. */
  others: Attempt[];
  /** A trigger waits for its success. */
  triggered: boolean;
};

/** `record` must be of the object's own uid: one of an earlier object with that name says nothing about it. */
export function recordStatusOf(
  record: RecordState,
  object: Observed,
  options?: CompareOptions,
): RecordStatus {
  const observed = observedFor(record, object);
  const comparison = record.applied && compareSnapshots(record.applied, observed.snapshot, options);
  const newest = newestOpen(record);
  const current = newest && worksOn(newest, observed) ? newest : undefined;
  const others = record.attempts.filter((attempt) => attempt !== current);
  const triggered = observed.trigger !== undefined && observed.trigger !== record.trigger;

  let state: RecordStatus["state"] = "Applied";
  if (current) state = current.outcome === "failed" ? "Failed" : "Applying";
  else if (
    !comparison ||
    comparison.edited ||
    record.editHeld ||
    others.some((other) => !isCovered(record, other))
  )
    state = "Pending";
  else if (mayHideEdit(record, observed, comparison)) state = "Pending";
  return { state, comparison, current, others, triggered };
}

/** The one attempt that may still be resumed or finished. */
export function newestOpen(record: RecordState): Attempt | undefined {
  const last = record.attempts.at(-1);
  return last && last.begun > record.confirmed && last.acted === last.begun && !last.parked
    ? last
    : undefined;
}

function worksOn(attempt: Attempt, observed: Observed): boolean {
  return (
    sameContent(attempt.snapshot, observed.snapshot) && (attempt.action === "delete") === observed.deleting
  );
}

/** Whether a later success has cleaned up after all that this attempt is known to have done. record.ts has an example. */
export function isCovered(record: RecordState, attempt: Attempt): boolean {
  return attempt.acted < record.confirmed;
}

/** Across shapes or rules an edit cannot always be seen, so a new generation is not known to be applied. */
function mayHideEdit(
  { applied }: RecordState,
  { snapshot }: Observed,
  { rulesChanged, hidesEdit }: Comparison,
): boolean {
  return hidesEdit || (rulesChanged && applied?.snapshot.generation !== snapshot.generation);
}
