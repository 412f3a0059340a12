import { isCredential, maskValue } from "../secrets/mask.ts";
import { align, commonEnds, pairByPosition } from "./align.ts";
import { canonicalJson } from "./hash.ts";
import { equalJson, field, isObject, type Json, type JsonObject } from "./json.ts";
import { formatPath, keyText, type Path, type Segment } from "./path.ts";

/**
 * One difference. For a `move`, `old` and `new` are positions; an `add` to a list has its position in `index`.
 * A position in `path` is the item's new one, except that of a removed item.
 */
export type Change = {
  path: string;
  op: "add" | "remove" | "replace" | "move";
  old?: Json;
  new?: Json;
  index?: number;
};

/** The schema's map keys for each list that has some other than `name`, by a path such as `spec.a[*].b`. */
export type ListKeys = Record<string, string[]>;

export type DiffOptions = {
  listKeys?: ListKeys;
  /** Hide credential-like values. Their changes are still found. */
  mask?: boolean;
};

type Place = { path: Path; hidden: boolean };
type Walk = DiffOptions & { changes: Change[] };

export function diff(before: Json, after: Json, options: DiffOptions = {}): Change[] {
  const walk: Walk = { ...options, changes: [] };
  compare(walk, { path: [], hidden: false }, before, after);
  return walk.changes;
}

/** Like `diff`, but the first tracked label or annotation is an `add` of that key, and not of all `metadata`. */
export function diffViews(before: JsonObject, after: JsonObject, options: DiffOptions = {}): Change[] {
  const padded = (view: JsonObject): JsonObject => ({
    ...view,
    metadata: { annotations: {}, labels: {}, ...(view.metadata as JsonObject | undefined) },
  });
  return diff(padded(before), padded(after), options);
}

function compare(walk: Walk, place: Place, before: Json | undefined, after: Json | undefined): void {
  if (equalJson(before, after)) return;
  if (isObject(before) && isObject(after)) {
    for (const key of [...new Set([...Object.keys(before), ...Object.keys(after)])].sort()) {
      const hidden = place.hidden || (!!walk.mask && (isCredential(key, before) || isCredential(key, after)));
      compare(walk, { path: [...place.path, key], hidden }, field(before, key), field(after, key));
    }
  } else if (Array.isArray(before) && Array.isArray(after)) {
    compareLists(walk, place, before, after);
  } else {
    walk.changes.push(change(walk, place, before, after));
  }
}

function change(walk: Walk, place: Place, before: Json | undefined, after: Json | undefined): Change {
  const shown = (value: Json): Json => (walk.mask ? maskValue(value, place.hidden) : value);
  return {
    path: formatPath(place.path),
    op: before === undefined ? "add" : after === undefined ? "remove" : "replace",
    ...(before === undefined ? {} : { old: shown(before) }),
    ...(after === undefined ? {} : { new: shown(after) }),
  };
}

function compareLists(walk: Walk, list: Place, before: Json[], after: Json[]): void {
  // The common ends are left out, so that one insertion among repeated items moves nothing.
  const { head, tail } = commonEnds(before, after);
  const [gone, come] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];
  const keys = candidateKeys(walk, list).find((candidate) => tellApart(candidate, before, gone, come));
  const place = (items: Json[], index: number): Place => {
    const segment: Segment = keys
      ? { match: keys.map((key) => [key, keyText(items[index] as Json, key) as string]) }
      : index;
    return { path: [...list.path, segment], hidden: list.hidden };
  };
  const identify = (item: Json): string => (keys ? (identity(item, keys) as string) : canonicalJson(item));
  const alignment = align(gone.map(identify), come.map(identify), head);
  const edited = keys ? [...alignment.stayed, ...alignment.moved] : pairByPosition(alignment);
  const paired = (side: 0 | 1): Set<number> => new Set(keys ? [] : edited.map((pair) => pair[side]));
  const [pairedOld, pairedNew] = [paired(0), paired(1)];

  for (const old of alignment.removed.filter((index) => !pairedOld.has(index))) {
    walk.changes.push(change(walk, place(before, old), before[old], undefined));
  }
  for (const [old, index] of alignment.moved) {
    walk.changes.push({ path: formatPath(place(after, index).path), op: "move", old, new: index });
  }
  for (const index of alignment.added.filter((index) => !pairedNew.has(index))) {
    walk.changes.push({ ...change(walk, place(after, index), undefined, after[index]), index });
  }
  for (const [old, index] of edited) {
    if (!equalJson(before[old], after[index])) compare(walk, place(after, index), before[old], after[index]);
  }
}

/** The schema's keys, and then `name`. */
function candidateKeys({ listKeys, mask }: Walk, list: Place): string[][] {
  const pattern = formatPath(
    list.path.map((segment) => (typeof segment === "string" ? segment : { any: true })),
  );
  const declared = field(listKeys, pattern) as string[] | undefined;
  // A key's value shows in the path.
  return (declared ? [declared, ["name"]] : [["name"]]).filter(
    (keys) => !(mask && keys.some((key) => isCredential(key))),
  );
}

/** Whether the keys tell all items apart, both as they are and with `come` in the place of `gone`. */
function tellApart(keys: string[], items: Json[], gone: Json[], come: Json[]): boolean {
  const seen = new Set<string | undefined>([undefined]);
  const isNew = (item: Json): boolean => seen.size < seen.add(identity(item, keys)).size;
  if (!items.every(isNew)) return false;
  for (const item of gone) seen.delete(identity(item, keys));
  return come.every(isNew);
}

function identity(item: Json, keys: string[]): string | undefined {
  if (keys.length === 1) return keyText(item, keys[0] as string);
  const texts = keys.map((key) => keyText(item, key));
  return texts.includes(undefined) ? undefined : JSON.stringify(texts);
}
