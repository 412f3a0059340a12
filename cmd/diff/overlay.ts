import { field, isObject, type Json } from "../../lib/json/json.ts";
import { listOf } from "../../lib/status/signals.ts";

/**
 * An estimate of what applying `next` makes of `live`, for when the server refuses the dry run. What the manifest
 * leaves out is taken for a default and stays, unless the manifest that was applied `last` had it.
 */
export function overlay(next: Json, live: Json | undefined, last: Json | undefined): Json {
  if (Array.isArray(next) && Array.isArray(live)) {
    const [inLive, inLast] = [counterparts(live, next), counterparts(listOf(last), next)];
    return next.map((item, index) => overlay(item, inLive[index], inLast[index]));
  }
  if (!isObject(next) || !isObject(live)) return next;
  const kept = Object.entries(live).filter(
    ([key]) => field(last, key) === undefined && field(next, key) === undefined,
  );
  const given = Object.entries(next).filter(([, value]) => value !== null);
  return Object.fromEntries([
    ...kept,
    ...given.map(([key, value]) => [key, overlay(value, field(live, key), field(last, key))]),
  ]);
}

/** For each wanted item, the one of the same name, or else in the same position. */
function counterparts(items: Json[], wanted: Json[]): (Json | undefined)[] {
  const byName = new Map(items.map((item) => [field(item, "name"), item]));
  return wanted.map((item, index) =>
    field(item, "name") === undefined ? items[index] : byName.get(field(item, "name")),
  );
}
