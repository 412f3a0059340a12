import { field, isObject, type Json, type JsonObject, parseJson } from "./json.ts";
import type { ManagedFieldsEntry } from "./object.ts";
import { parsePath, type Segment, selects } from "./path.ts";

export type Writer = { manager: string; time?: string };

/**
 * The field manager that owns a path, the latest if several do. Kubernetes keeps no owner for a removed field
 * or for most defaults. `time` is that of the manager's last write to any of its fields.
 */
export function writerOf(managedFields: ManagedFieldsEntry[] | undefined, path: string): Writer | undefined {
  let owners = (managedFields ?? []).map((entry) => ({ entry, fields: entry.fieldsV1 ?? {} }));
  for (const [depth, segment] of parsePath(path).entries()) {
    // Where no one owns anything further down, this is an atomic list or map, which is owned whole.
    if (depth > 0 && owners.every(({ fields }) => Object.keys(fields).length === 0)) break;
    owners = owners.flatMap(({ entry, fields }) =>
      below(fields, segment)
        .filter(isObject)
        .map((child) => ({ entry, fields: child })),
    );
  }
  const latest = owners
    .map(({ entry }) => entry)
    .sort((a, b) => (a.time ?? "").localeCompare(b.time ?? ""))
    .at(-1);
  return latest?.manager === undefined ? undefined : { manager: latest.manager, time: latest.time };
}

/** managedFields has no positions, so a position stands for every item. */
function below(fields: JsonObject, segment: Segment): (Json | undefined)[] {
  if (typeof segment === "string") return [field(fields, `f:${segment}`)];
  const isItem = (key: string): boolean =>
    typeof segment === "number"
      ? /^[kv]:/.test(key)
      : key.startsWith("k:") && selects(segment, 0, parseJson(key.slice(2)));
  return Object.keys(fields)
    .filter(isItem)
    .map((key) => fields[key]);
}
