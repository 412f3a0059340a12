// A restored record passes to the next object of its name, unless its own object turns out to exist still.
import type { KubeObject } from "../lib/json/object.ts";
import type { RecordState } from "../lib/record/record.ts";
import type { Notes } from "./store/notes.ts";

/** The watch may show an object for a moment after its deletion, and so beside the restored record. */
const WATCH_LAG_MS = 5_000;

/** For a record whose own object is in the cache. Returns when to call again. */
export function noteOwner(
  notes: Notes,
  { metadata }: KubeObject,
  { restoredAt }: RecordState,
  now: number,
): number {
  if (restoredAt === undefined) return Infinity;
  if (now < restoredAt + WATCH_LAG_MS) return restoredAt + WATCH_LAG_MS;
  notes.set(metadata.name ?? "", "hadOwner", metadata.uid ?? "", true);
  return Infinity;
}

/** The record, with `restoredAt` only if it still awaits its object. */
export function unlessOwned<State extends RecordState>(
  notes: Notes,
  { metadata }: KubeObject,
  record: State,
): State {
  const hadOwner =
    record.restoredAt !== undefined && notes.get(metadata.name ?? "", "hadOwner", metadata.uid ?? "");
  return hadOwner ? { ...record, restoredAt: undefined } : record;
}
