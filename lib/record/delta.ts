import { commonEnds } from "../diff/align.ts";
import { equalJson, field, isObject, type Json, type JsonObject, stringifyJson } from "../json/json.ts";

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

/** About what one entry of `within` takes as text. In memory it takes far more than the value that it changes. */
const ENTRY_BYTES = 20;
const FEW_ENTRIES = 1000;

/** Never much larger than `after`, which is stored whole when most of it has changed. */
export function deltaOf(before: Json | undefined, after: Json): Delta {
  const entries = entriesOf(before, after);
  const isLarger = entries > FEW_ENTRIES && entries * ENTRY_BYTES > stringifyJson(after).length;
  return isLarger ? { set: after } : patchOf(before, after);
}

/** How many changed values and their parents `patchOf` would list, without building the list. */
function entriesOf(before: Json | undefined, after: Json | undefined): number {
  if (before === after) return 0;
  let count = 0;
  if (Array.isArray(before) && Array.isArray(after) && before.length === after.length) {
    for (let index = 0; index < after.length; index++) count += entriesOf(before[index], after[index]);
  } else if (isObject(before) && isObject(after)) {
    for (const key in after) count += entriesOf(field(before, key), after[key]);
    count ||= Number(Object.keys(before).length > Object.keys(after).length);
  } else return 1;
  return count > 0 ? count + 1 : 0;
}

function patchOf(before: Json | undefined, after: Json): Delta {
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
      .map(([key, value]) => [key, patchOf(old(key), value)]),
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
