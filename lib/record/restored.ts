// A record that came back from a backup. Its object comes back with a new uid, and is still the same to its users.
import type { Subject } from "../api/subject.ts";
import type { ObjectMeta } from "../json/object.ts";
import type { RecordState, Snapshot } from "./record.ts";

/** More than any pod's clock is likely to lag behind the API server's. */
const CLOCK_SKEW_MS = 600_000;

/**
 * When the record was restored, if no sidecar has written it since. A record that a sidecar has just created holds one
 * attempt or a held doubt, and nothing else. Each later write raises its generation. So a record of generation 1 that
 * holds more came from a backup.
 */
export function restoredAt(
  state: RecordState,
  { generation, creationTimestamp }: ObjectMeta,
): number | undefined {
  const createdAt = Date.parse(creationTimestamp ?? "");
  if (generation !== 1 || state.clock === 0 || Number.isNaN(createdAt)) return undefined;
  const [first] = state.attempts;
  const isAsCreated =
    state.clock === 1 &&
    !state.applied &&
    (first
      ? (first.outcome === "running" || first.action === "delete") &&
        createdAt < first.updatedAt + CLOCK_SKEW_MS
      : state.editHeld === true);
  return isAsCreated ? undefined : createdAt;
}

/** The record as that of a new object. Generations start again there, so the old ones prove nothing. */
export function inheritedBy<State extends RecordState>(record: State, subject: Subject): State {
  const withoutGeneration = <Entry extends { snapshot: Snapshot }>(entry: Entry): Entry => {
    const { generation: _, ...snapshot } = entry.snapshot;
    return { ...entry, snapshot };
  };
  // As after a late finish, no attempt can be resumed, and the next one takes them all over.
  const clock = record.clock + 1;
  return {
    ...record,
    subject,
    clock,
    applied: record.applied && withoutGeneration(record.applied),
    attempts: record.attempts.map((attempt) => ({ ...withoutGeneration(attempt), acted: clock })),
    deleted: false,
  };
}
