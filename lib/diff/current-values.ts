import { field, isObject, type Json } from "../json/json.ts";
import { type Path, pathsWithin } from "../json/path.ts";
import { mapChildren, omit } from "../json/select.ts";
import { identity } from "./children.ts";
import { canonicalJson } from "./hash.ts";
import { type Schema, schemaAt } from "./schema.ts";

/**
 * `old`, with what `current` has at the paths. A field that `current` lacks is removed. An item of a list or a map that
 * `current` no longer has keeps its old values, as those are the last that it had.
 */
export function withCurrentValues(
  old: Json | undefined,
  current: Json | undefined,
  paths: readonly Path[],
  schema?: Schema,
): Json | undefined {
  if (paths.length === 0) return old;
  if (paths.some((path) => path.length === 0)) return current;
  if (Array.isArray(old)) return withCurrentItems(old, Array.isArray(current) ? current : [], paths, schema);
  if (old !== undefined && !isObject(old)) return old;
  const keys = new Set([...Object.keys(old ?? {}), ...Object.keys(isObject(current) ? current : {})]);
  const entries = [...keys].flatMap((key) => {
    const [before, now] = [field(old, key), field(current, key)];
    // A wildcard leads only into the entries that both have.
    const leading =
      before === undefined || now === undefined
        ? paths.filter((path) => path[0] === key || path.length === 1)
        : paths;
    const value = withCurrentValues(
      before,
      now,
      pathsWithin(leading, key, null),
      schema && schemaAt(schema, [key]),
    );
    return value === undefined ? [] : [[key, value]];
  });
  return old === undefined && entries.length === 0 ? undefined : Object.fromEntries(entries);
}

/** Items are matched by the schema's map keys or their `name`, and otherwise by all that the paths leave of them. */
function withCurrentItems(
  old: Json[],
  current: Json[],
  paths: readonly Path[],
  schema?: Schema,
): Json | undefined {
  const keys = schema?.["x-kubernetes-list-map-keys"] ?? ["name"];
  const keyOf = (item: Json, index: number): string =>
    identity(item, keys) ??
    canonicalJson(
      omit(
        item,
        pathsWithin(paths, index, item).filter((path) => path.length > 0),
      ),
    );
  const items = new Map(current.map((item, index) => [keyOf(item, index), item]));
  return mapChildren(old, (index, item) => {
    const now = items.get(keyOf(item, index as number));
    return now === undefined
      ? item
      : withCurrentValues(item, now, pathsWithin(paths, index, item), schema?.items);
  });
}
