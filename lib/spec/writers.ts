import { field, isObject, type Json, parseJson } from "./json.ts";
import type { ManagedFieldsEntry } from "./object.ts";
import { type Path, parsePath, selects } from "./path.ts";

export type Writer = { manager: string; time?: string };

/**
 * The field manager that owns a path, the latest if several do. Kubernetes keeps no owner for a removed field
 * or for most defaults. `time` is that of the manager's last write to any of its fields.
 */
export function writerOf(managedFields: ManagedFieldsEntry[] | undefined, path: string): Writer | undefined {
  const segments = parsePath(path);
  const latest = managedFields
    ?.filter(({ fieldsV1 }) => owns(fieldsV1, segments))
    .sort((a, b) => (a.time ?? "").localeCompare(b.time ?? ""))
    .at(-1);
  return latest?.manager === undefined ? undefined : { manager: latest.manager, time: latest.time };
}

function owns(fields: Json | undefined, [head, ...rest]: Path): boolean {
  if (!isObject(fields)) return false;
  const keys = Object.keys(fields);
  // A leaf above the path is an atomic list or map, which is owned whole.
  if (head === undefined || keys.length === 0) return true;
  if (typeof head === "string") return owns(field(fields, `f:${head}`), rest);
  return keys.some((key) => {
    if (typeof head === "number") return /^[kv]:/.test(key) && owns(fields[key], rest);
    return key.startsWith("k:") && selects(head, 0, parseJson(key.slice(2))) && owns(fields[key], rest);
  });
}
