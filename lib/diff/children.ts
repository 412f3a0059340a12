// One level of a diff: the fields or items in which two objects or two lists differ.

import { field, isObject, type Json, type JsonObject } from "../json/json.ts";
import { keyText, type Segment } from "../json/path.ts";
import { align, commonEnds, pairByPosition } from "./align.ts";
import { Equality } from "./equality.ts";

/** Matching takes some 400 bytes an item. A list with more between its first and last change is not matched. */
const MAX_MATCHED_ITEMS = 50_000;

/** `from` and `to` are the field's name or the item's position on each side that has it. */
export type Child = {
  segment: Segment;
  from?: string | number;
  to?: string | number;
  before?: Json;
  after?: Json;
  /** It only stands for the move. An item that was also edited is listed again. */
  moved?: boolean;
};

type ChildOptions = {
  /** The schema's map keys for this list. */
  keys?: string[];
  /** Whether this key of this item may be shown in a path. */
  mayName?: (item: Json, key: string) => boolean;
  limit?: number;
  equality?: Equality;
};

/** Undefined unless both are objects or both are lists, and at most `limit` children differ. */
export function changedChildren(
  before: Json | undefined,
  after: Json | undefined,
  options: ChildOptions,
): Child[] | undefined {
  const { limit = Infinity, equality = new Equality() } = options;
  if (isObject(before) && isObject(after)) return changedFields(before, after, limit, equality);
  if (!Array.isArray(before) || !Array.isArray(after)) return undefined;
  const children = changedItems(before, after, options, equality);
  return children && children.length <= limit ? children : undefined;
}

function changedFields(
  before: JsonObject,
  after: JsonObject,
  limit: number,
  { equal }: Equality,
): Child[] | undefined {
  const keys = Object.keys(before)
    .filter((key) => !equal(before[key], field(after, key)))
    .concat(Object.keys(after).filter((key) => !Object.hasOwn(before, key) && after[key] !== undefined));
  if (keys.length > limit) return undefined;
  return keys.sort().map((key) => ({
    segment: key,
    from: key,
    to: key,
    before: field(before, key),
    after: field(after, key),
  }));
}

function changedItems(
  before: Json[],
  after: Json[],
  { keys: declared, mayName }: ChildOptions,
  { equal, fingerprint }: Equality,
): Child[] | undefined {
  // The common ends are left out, so that one insertion among repeated items moves nothing.
  const { head, tail } = commonEnds(before, after, equal);
  if (Math.max(before.length, after.length) - head - tail > MAX_MATCHED_ITEMS) return undefined;
  const [gone, come] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];
  const mayShow = (names: string[]): boolean =>
    !mayName || [...gone, ...come].every((item) => names.every((name) => mayName(item, name)));
  const keys = (declared ? [declared, ["name"]] : [["name"]]).find(
    (names) => tellApart(names, before, gone, come) && mayShow(names),
  );
  const segmentOf = (items: Json[], index: number): Segment =>
    keys ? { match: keys.map((key) => [key, keyText(items[index] as Json, key) as string]) } : index;

  // A lone item on each side is known to differ, so neither needs a fingerprint.
  const lone = !keys && gone.length <= 1 && come.length <= 1;
  const identities = (items: Json[], side: string): string[] =>
    items.map((item) => (keys ? (identity(item, keys) as string) : lone ? side : fingerprint(item)));
  const alignment = align(identities(gone, "old"), identities(come, "new"), head);
  const edited = keys ? [...alignment.stayed, ...alignment.moved] : pairByPosition(alignment);
  const paired = (side: 0 | 1): Set<number> => new Set(keys ? [] : edited.map((pair) => pair[side]));
  const [pairedOld, pairedNew] = [paired(0), paired(1)];
  return [
    ...alignment.removed
      .filter((from) => !pairedOld.has(from))
      .map((from) => ({ segment: segmentOf(before, from), from, before: before[from] })),
    ...alignment.moved.map(([from, to]) => ({ segment: segmentOf(after, to), from, to, moved: true })),
    ...alignment.added
      .filter((to) => !pairedNew.has(to))
      .map((to) => ({ segment: segmentOf(after, to), to, after: after[to] })),
    ...edited
      .filter(([from, to]) => !equal(before[from], after[to]))
      .map(([from, to]) => ({
        segment: segmentOf(after, to),
        from,
        to,
        before: before[from],
        after: after[to],
      })),
  ];
}

/** Whether the keys tell all items apart, both as they are and with `come` in the place of `gone`. */
function tellApart(keys: string[], items: Json[], gone: Json[], come: Json[]): boolean {
  const seen = new Set<string | undefined>([undefined]);
  const isNew = (item: Json): boolean => seen.size < seen.add(identity(item, keys)).size;
  if (!items.every(isNew)) return false;
  for (const item of gone) seen.delete(identity(item, keys));
  return come.every(isNew);
}

/** The values of an item's keys as one text, or undefined if it lacks one. */
export function identity(item: Json, keys: string[]): string | undefined {
  if (keys.length === 1) return keyText(item, keys[0] as string);
  const texts = keys.map((key) => keyText(item, key));
  return texts.includes(undefined) ? undefined : JSON.stringify(texts);
}
