// A list of similar values is stored as deltas, each against the value before it.
import { field, isObject, type Json, type JsonObject } from "../json/json.ts";
import { applyDelta, type Delta, deltaOf } from "./delta.ts";

/** In format 2 a link may name another base: 0 is the value before the first item, and 1 that of the first item. */
type Link = Delta & { base?: number };

/** Each value's base and delta, from when it was last read or written. Most of a record is written back as it was read, and this spares comparing it again. */
const sources = new WeakMap<object, { from: Json | undefined; delta: Delta }>();

/** `baseOf` may give an item another base than the value before it. */
export function chain(
  items: object[],
  key: string,
  first: object | undefined,
  baseOf?: (index: number) => number,
): object[] {
  const values = [first as Json | undefined, ...items.map((item) => field(item, key))];
  return items.map((item, index) => {
    const base = baseOf?.(index) ?? index;
    const [from, value] = [values[base], values[index + 1] as JsonObject];
    const source = sources.get(value);
    const link = source && source.from === from ? source.delta : deltaOf(from, value);
    if (value !== from) sources.set(value, { from, delta: link });
    return { ...item, [key]: base === index ? link : { ...link, base } };
  });
}

/** `check` validates an item. It may copy the value, and `chain` knows a value only by its identity. */
export function unchain<Item extends object>(
  items: Json | undefined,
  key: string,
  first: object | undefined,
  check: (item: JsonObject) => Item,
): Item[] {
  const values = [first as Json | undefined];
  return (items as JsonObject[]).map((item, index) => {
    const { base = index, ...delta } = item[key] as Link;
    const from = values[base];
    const checked = check({ ...item, [key]: applyDelta(from, delta) });
    const value = field(checked, key);
    if (value !== from && isObject(value)) sources.set(value, { from, delta });
    values.push(value);
    return checked;
  });
}
