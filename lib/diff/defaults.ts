// A field that appears with its schema's default is no edit: had the default existed when the old view was
// read, the API server would have put the field there too.

import { getOrCreate } from "../json/get-or-create.ts";
import { equalJson, field, isObject, type Json } from "../json/json.ts";
import { parsePath } from "../json/path.ts";
import { changedChildren } from "./children.ts";
import type { Change } from "./diff.ts";
import { Equality } from "./equality.ts";
import { type Schema, schemaAt } from "./schema.ts";

export function isNewDefault({ op, path, new: value }: Change, schema: Schema | undefined): boolean {
  if (op !== "add" || !hasDefaults(schema)) return false;
  const segments = parsePath(path);
  return isDefault(schemaAt(schema, segments.slice(0, -1)), segments.at(-1), value);
}

/** Whether new defaults are all that `after` differs in. */
export function equalButForDefaults(
  before: Json | undefined,
  after: Json | undefined,
  schema: Schema | undefined,
): boolean {
  if (!hasDefaults(schema)) return equalJson(before, after);
  if (Array.isArray(before) && Array.isArray(after)) {
    return (
      before.length === after.length &&
      before.every((item, index) => equalButForDefaults(item, after[index], schema.items))
    );
  }
  if (!isObject(before) || !isObject(after)) return before === after;
  return (
    Object.keys(before).every((key) =>
      equalButForDefaults(before[key], field(after, key), schemaAt(schema, [key])),
    ) && Object.keys(after).every((key) => Object.hasOwn(before, key) || isDefault(schema, key, after[key]))
  );
}

/** Whether `after` has a new default, whatever else changed. It looks only where the schema has defaults. */
export function gainsDefault(
  before: Json | undefined,
  after: Json | undefined,
  schema: Schema | undefined,
  equality = new Equality(),
): boolean {
  if (!hasDefaults(schema)) return false;
  const children = changedChildren(before, after, { keys: schema["x-kubernetes-list-map-keys"], equality });
  return (children ?? []).some((child) =>
    child.before === undefined
      ? isDefault(schema, child.segment, child.after)
      : gainsDefault(child.before, child.after, schemaAt(schema, [child.from ?? 0]), equality),
  );
}

function isDefault(parent: Schema | undefined, name: unknown, value: Json | undefined): boolean {
  return typeof name === "string" && equalJson(field(parent?.properties, name, "default"), value);
}

const withDefaults = new WeakMap<Schema, boolean>();

/** Whether any field within has a default. */
function hasDefaults(schema: Schema | boolean | undefined): schema is Schema {
  if (typeof schema !== "object") return false;
  return getOrCreate(withDefaults, schema, () => {
    const fields = Object.values(schema.properties ?? {});
    return (
      fields.some((child) => child.default !== undefined) ||
      [...fields, schema.items, schema.additionalProperties].some(hasDefaults)
    );
  });
}
