import { commonEnds } from "../diff/align.ts";
import { equalJson, field, isObject, type Json, type JsonObject } from "../diff/json.ts";

/**
 * The stored form of a difference; `{}` is none. It holds new values only.
 * It is apart from the diff that people read, so that the diff can improve while stored records stay readable.
 */
export type Delta = {
  set?: Json;
  /** Changed and added fields, or changed list positions. */
  within?: Record<string, Delta>;
  drop?: string[];
  splice?: [start: number, removed: number, inserted: Json[]];
};

export function deltaOf(before: Json | undefined, after: Json): Delta {
  if (equalJson(before, after)) return {};
  if (isObject(before) && isObject(after)) {
    const drop = Object.keys(before).filter(
      (key) => before[key] !== undefined && field(after, key) === undefined,
    );
    return { within: changed(after, (key) => field(before, key)), ...(drop.length > 0 && { drop }) };
  }
  if (!Array.isArray(before) || !Array.isArray(after)) return { set: after };
  if (before.length === after.length) return { within: changed(after, (key) => before[Number(key)]) };
  const { head, tail } = commonEnds(before, after);
  return { splice: [head, before.length - head - tail, after.slice(head, after.length - tail)] };
}

function changed(after: object, old: (key: string) => Json | undefined): Record<string, Delta> {
  return Object.fromEntries(
    Object.entries(after)
      .filter(([key, value]) => value !== undefined && !equalJson(old(key), value))
      .map(([key, value]) => [key, deltaOf(old(key), value)]),
  );
}

/** The result shares what did not change with `before`, so a long chain costs little memory. */
export function applyDelta(before: Json | undefined, { set, within, drop = [], splice }: Delta): Json {
  if (set !== undefined) return set;
  if (before === undefined) throw new Error("a patch changes a value that is not there");
  if (splice) {
    const [start, removed, inserted] = splice;
    return (before as Json[]).slice(0, start).concat(inserted, (before as Json[]).slice(start + removed));
  }
  if (!within) return before;
  if (Array.isArray(before)) return before.map((item, index) => applyDelta(item, within[index] ?? {}));
  const fields = { ...(before as JsonObject) };
  for (const key of drop) delete fields[key];
  for (const key in within) {
    const value = applyDelta(field(fields, key), within[key] as Delta);
    // Assigning to a new `__proto__` would set the prototype.
    if (Object.hasOwn(fields, key)) fields[key] = value;
    else Object.defineProperty(fields, key, { value, enumerable: true, writable: true, configurable: true });
  }
  return fields;
}
