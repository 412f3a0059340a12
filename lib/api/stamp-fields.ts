// The stamp's `fields`. They let whoever may read an object tell which fields wait, with no record and no call.
import { canonicalJson, hashOf, sha256 } from "../diff/hash.ts";
import { viewOf } from "../diff/view.ts";
import { DEFAULT_VIEW_RULES, type ViewRules } from "../diff/view-rules.ts";
import { equalJson, field, isObject, type Json, type JsonObject } from "../json/json.ts";
import type { KubeObject } from "../json/object.ts";
import { covers, overlaps, parsePath } from "../json/path.ts";
import { maskChild, maskValue } from "../secrets/mask.ts";
import { enter, type MaskRules, rootScope } from "../secrets/scope.ts";
import type { Stamp } from "./stamp.ts";

/** An entry for a label or an annotation that a step names, such as `metadata.labels.example.com/tier`. */
const METADATA_ENTRY = /^metadata\.(labels|annotations)\.(.+)$/;

/** A spec with more fields is a map, and hashing each key could double the object's size. */
const MAX_FIELDS = 200;

/** Clients in other languages compute the same, so the result for a given value must never change. */
export function fieldHash(value: Json): string {
  return sha256(canonicalJson(value)).slice(0, 16);
}

/**
 * Leaves out each field that the rules hide in whole or in part, as a reader without the rules could not match it.
 * It also leaves out a field that holds a credential, as a guess could be tested against its hash.
 */
export function fieldHashes(view: JsonObject, rules: ViewRules, masking: MaskRules = {}): Stamp["fields"] {
  const spec = isObject(view.spec) ? view.spec : {};
  const entries = Object.entries(spec);
  const scope = enter(rootScope(masking), view, "spec");
  if (entries.length > MAX_FIELDS) return undefined;
  const hidden = [...rules.ignore, ...rules.redact].map(parsePath);
  const included = rules.include.map(parsePath);
  const whole = entries.filter(
    ([name, value]) =>
      equalJson(maskChild(scope, spec, name), value) &&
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
  const names = Object.keys(applied ?? {}).filter((name) => !METADATA_ENTRY.test(name));
  if (!stamp || names.length === 0) return undefined;
  const edited = stamp.generation === undefined || stamp.generation !== object.metadata.generation;
  const added = edited && isObject(object.spec) ? Object.keys(object.spec) : [];
  return [...new Set([...names, ...added])].sort().filter((name) => {
    const value = field(object.spec, name);
    return value === undefined || fieldHash(value) !== field(applied, name);
  });
}

type Keys = Pick<ViewRules, "labels" | "annotations">;

/**
 * Entries for these labels and annotations, set or not. An edit of one raises no generation, and while the operator's
 * pod is down no sidecar changes the stamp. So the stamp must let its reader see that edit unaided.
 */
export function metadataHashes(view: JsonObject, keys: Keys): Record<string, string> {
  const entries = (["labels", "annotations"] as const).flatMap((map) =>
    keys[map].flatMap((key) => {
      const values = valuesAt(view, map, key);
      return equalJson(maskValue(values), values) ? [[`metadata.${map}.${key}`, fieldHash(values)]] : [];
    }),
  );
  return Object.fromEntries(entries);
}

/** Only those entries. Undefined if there are none. */
export function metadataEntries(fields: Stamp["fields"]): Stamp["fields"] {
  const entries = Object.entries(fields ?? {}).filter(([name]) => METADATA_ENTRY.test(name));
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** The labels and annotations that the stamp has entries for. */
export function stampedKeys({ fields = {} }: Stamp): Keys {
  const keys: Keys = { labels: [], annotations: [] };
  for (const name of Object.keys(fields)) {
    const [, map, key] = METADATA_ENTRY.exec(name) ?? [];
    if (key) keys[map as keyof Keys].push(key);
  }
  return keys;
}

/** Those of them that have changed since the stamp, in words such as `label example.com/tier`. */
export function waitingMetadata(object: Pick<KubeObject, "metadata">, stamp: Stamp): string[] {
  const keys = stampedKeys(stamp);
  return (["labels", "annotations"] as const).flatMap((map) =>
    keys[map].flatMap((key) => {
      const values = valuesAt(object, map, key);
      // Under a `redact` rule, a view has an annotation's hash in place of its value.
      const hashed = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, hashOf(value)]));
      const isSame = [values, hashed].some(
        (form) => fieldHash(form) === field(stamp.fields, `metadata.${map}.${key}`),
      );
      return isSame ? [] : `${map.slice(0, -1)} ${key}`;
    }),
  );
}

/** `key` may end in `*`, so the result is a map. */
function valuesAt({ metadata }: { metadata?: unknown }, map: keyof Keys, key: string): JsonObject {
  const { view } = viewOf({ metadata }, { ...DEFAULT_VIEW_RULES, [map]: [key] });
  return (field(view, "metadata", map) ?? {}) as JsonObject;
}
