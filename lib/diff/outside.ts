import { equalJson, field, isObject, type Json } from "../json/json.ts";
import { type Path, pathsWithin } from "../json/path.ts";
import { mapChildren } from "../json/select.ts";
import { equalButForDefaults } from "./defaults.ts";
import { type Schema, schemaAt } from "./schema.ts";

/** Whether the two differ anywhere but at the paths. A new default is no difference. */
export function differsOutside(
  before: Json | undefined,
  after: Json | undefined,
  paths: readonly Path[],
  schema?: Schema,
): boolean {
  if (before === after || paths.some((path) => path.length === 0)) return false;
  if (paths.length === 0 || !isObject(before) || !isObject(after)) {
    return !equalButForDefaults(outside(before, paths), outside(after, paths), schema);
  }
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].some((key) => {
    const [old, value] = [field(before, key), field(after, key)];
    if (old === undefined && equalJson(field(schema?.properties, key, "default"), value)) return false;
    return differsOutside(old, value, pathsWithin(paths, key, null), schema && schemaAt(schema, [key]));
  });
}

/** What the paths leave of a value. A parent goes with its last child, but one that was empty already stays. */
function outside(value: Json | undefined, paths: readonly Path[]): Json | undefined {
  if (value === undefined || paths.length === 0) return value;
  if (paths.some((path) => path.length === 0)) return undefined;
  const left = mapChildren(value, (place, child) => outside(child, pathsWithin(paths, place, child)));
  if (left === undefined) return value;
  return Object.keys(left).length === 0 && Object.keys(value as object).length > 0 ? undefined : left;
}
