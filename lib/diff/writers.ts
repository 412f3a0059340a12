import { getOrCreate } from "../json/get-or-create.ts";
import { isObject, type JsonObject, parseJson } from "../json/json.ts";
import type { ManagedFieldsEntry } from "../json/object.ts";
import { parsePath, type Segment } from "../json/path.ts";
import { identity } from "./children.ts";

export type Writer = { manager: string; time?: string };

/**
 * Finds the field manager that owns a path, the latest if several do. Kubernetes keeps no owner for a removed
 * field or for most defaults. `time` is that of the manager's last write to any of its fields.
 * The result indexes `managedFields` as it goes, so use one for all the paths of an object.
 */
export function writersOf(
  managedFields: ManagedFieldsEntry[] | undefined,
): (path: string) => Writer | undefined {
  const oldestFirst = (managedFields ?? []).toSorted((a, b) => (a.time ?? "").localeCompare(b.time ?? ""));
  const root = new Ownership(oldestFirst.map((entry) => ({ entry, fields: entry.fieldsV1 ?? {} })));
  return (path) => {
    let place: Ownership | undefined = root;
    for (const segment of parsePath(path)) {
      // Where no one owns anything further down, this is an atomic list or map, which is owned whole.
      if (!place || (place !== root && place.isLeaf)) break;
      place = place.child(segment);
    }
    const latest = place?.owners.at(-1)?.entry;
    return latest?.manager === undefined ? undefined : { manager: latest.manager, time: latest.time };
  };
}

/** For a single path. */
export function writerOf(managedFields: ManagedFieldsEntry[] | undefined, path: string): Writer | undefined {
  return writersOf(managedFields)(path);
}

type Owner = { entry: ManagedFieldsEntry; fields: JsonObject };

/** The owners of one place in an object, oldest first, each with its `fieldsV1` from there down. */
class Ownership {
  readonly owners: Owner[];
  readonly isLeaf: boolean;
  readonly #indexes = new Map<string, Map<string, Ownership>>();

  constructor(owners: Owner[]) {
    this.owners = owners;
    this.isLeaf = owners.every(({ fields }) => Object.keys(fields).length === 0);
  }

  child(segment: Segment): Ownership | undefined {
    if (typeof segment === "string") return this.#index("fields", (key) => key).get(`f:${segment}`);
    // managedFields has no positions, so a position stands for every item.
    if (typeof segment === "number" || "any" in segment) {
      return this.#index("items", (key) => (/^[kv]:/.test(key) ? "all" : undefined)).get("all");
    }
    const names = segment.match.map(([name]) => name);
    const items = this.#index(JSON.stringify(names), (key) =>
      key.startsWith("k:") ? identity(parseJson(key.slice(2)), names) : undefined,
    );
    return items.get(identity(Object.fromEntries(segment.match), names) as string);
  }

  #index(name: string, groupOf: (key: string) => string | undefined): Map<string, Ownership> {
    return getOrCreate(this.#indexes, name, () => {
      const groups = new Map<string, Owner[]>();
      for (const { entry, fields } of this.owners) {
        for (const [key, child] of Object.entries(fields)) {
          const group = groupOf(key);
          if (group === undefined || !isObject(child)) continue;
          getOrCreate(groups, group, () => []).push({ entry, fields: child });
        }
      }
      return new Map([...groups].map(([group, owners]) => [group, new Ownership(owners)]));
    });
  }
}
