// A list of similar values is stored as deltas, each against the value before it.
import { field, type Json, type JsonObject } from "../diff/json.ts";
import { applyDelta, type Delta, deltaOf } from "./delta.ts";

/** In format 2 a link may name another base: 0 is the value before the first item, and 1 that of the first item. */
export type Link = Delta & { base?: number };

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
    const link: Link = deltaOf(values[base], values[index + 1] as Json);
    return { ...item, [key]: base === index ? link : { ...link, base } };
  });
}

export function unchain(items: Json | undefined, key: string, first: Json | undefined): JsonObject[] {
  const values = [first];
  return (items as JsonObject[]).map((item, index) => {
    const link = item[key] as Link;
    const value = applyDelta(values[link.base ?? index], link);
    values.push(value);
    return { ...item, [key]: value };
  });
}
