// How stored values are read. During a rolling update an older replica rewrites a newer one's records,
// so a reader keeps what it does not know.
import * as v from "valibot";
import type { Reason } from "../api/protocol.ts";

/** Keeps unknown fields. The type lists only the known ones, so that a misspelt name does not compile. */
export const storedObject = v.looseObject as unknown as typeof v.object;

/** A later release may add a reason, so code that looks one up needs a fallback. */
export const storedReasons = v.array(v.string() as v.GenericSchema<Reason>);

/** One of a list of words, to which a later release may add. */
export function storedWord<Word extends string>(): v.GenericSchema<Word> {
  return v.string() as unknown as v.GenericSchema<Word>;
}

/** Whether the two would be stored alike. A field that is undefined is not stored, and the order of fields is free. */
export function storedAlike(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  const [left, right] = [a, b] as [Record<string, unknown>, Record<string, unknown>];
  for (const key in left) if (!storedAlike(left[key], right[key])) return false;
  for (const key in right) if (right[key] !== undefined && !Object.hasOwn(left, key)) return false;
  return true;
}
