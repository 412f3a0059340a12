// The stamp's `fields`. They let whoever may read an object tell which fields wait, with no record and no call.
import { canonicalJson, sha256 } from "../diff/hash.ts";
import type { ViewRules } from "../diff/view-rules.ts";
import { field, isObject, type Json, type JsonObject } from "../json/json.ts";
import type { KubeObject } from "../json/object.ts";
import { covers, overlaps, parsePath } from "../json/path.ts";
import type { Stamp } from "./stamp.ts";

/** A spec with more fields is a map, and hashing each key could double the object's size. */
const MAX_FIELDS = 200;

/** Clients in other languages compute the same, so the result for a given value must never change. */
export function fieldHash(value: Json): string {
  return sha256(canonicalJson(value)).slice(0, 16);
}

/** Leaves out each field that the rules hide in whole or in part, as a reader without the rules could not match it. */
export function fieldHashes(view: JsonObject, rules: ViewRules): Stamp["fields"] {
  const entries = isObject(view.spec) ? Object.entries(view.spec) : [];
  if (entries.length > MAX_FIELDS) return undefined;
  const hidden = [...rules.ignore, ...rules.redact].map(parsePath);
  const included = rules.include.map(parsePath);
  const whole = entries.filter(
    ([name]) =>
      !hidden.some((path) => overlaps(path, ["spec", name])) &&
      (included.length === 0 || included.some((path) => covers(path, ["spec", name]))),
  );
  if (whole.length === 0) return undefined;
  return Object.fromEntries(whole.map(([name, value]) => [name, fieldHash(value)]));
}

/**
 * The names of the top-level fields of `spec` that were changed, added or removed since the stamp, sorted.
 * Undefined if the stamp has no `fields`, when any field may wait.
 * A field that the stamp leaves out, such as a redacted one, counts as changed while the generations differ.
 */
export function waitingFields(
  object: Pick<KubeObject, "metadata" | "spec">,
  stamp: Stamp | undefined,
): string[] | undefined {
  const applied = stamp?.fields;
  if (!applied) return undefined;
  const edited = stamp.generation === undefined || stamp.generation !== object.metadata.generation;
  const added = edited && isObject(object.spec) ? Object.keys(object.spec) : [];
  return [...new Set([...Object.keys(applied), ...added])].sort().filter((name) => {
    const value = field(object.spec, name);
    return value === undefined || fieldHash(value) !== field(applied, name);
  });
}
