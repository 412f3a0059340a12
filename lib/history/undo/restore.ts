// Puts an earlier view back into a value of which a view shows only a part.
import { changedChildren, identity } from "../../diff/children.ts";
import type { ListKeys } from "../../diff/diff.ts";
import { equalJson, field, isObject, type Json, type JsonObject } from "../../json/json.ts";
import { formatPath, type Path, type Segment } from "../../json/path.ts";
import { HIDDEN } from "../../secrets/shapes.ts";
import { listOf } from "../../status/signals.ts";

/** `live` is the whole value, `seen` what a view shows of it, and `wanted` what the view should show. */
type Sides<T = Json | undefined> = { live: T; seen: T; wanted: T };

type RestoreOptions = {
  listKeys?: ListKeys;
  /** `seen` and `wanted` are masked, and no masked value may reach the result. */
  masked?: boolean;
  /** A string that is masked in part takes the hidden parts of the live one. Only a hash can confirm the result. */
  fillIn?: boolean;
  /** The view has only some fields of a list's items, so it can neither make an item nor tell that one may go. */
  partialItems?: boolean;
};

type Restored = {
  value: JsonObject;
  /** The lists and maps that had to stay as they are. */
  unrestored: string[];
  /** The masked values that have no live value to take their place. */
  absent: string[];
};

/** What the view does not show keeps its value. */
export function restore(sides: Sides<JsonObject>, options: RestoreOptions = {}): Restored {
  const restorer = new Restorer(options);
  const { unrestored, absent } = restorer;
  return { value: restorer.value(sides, []) as JsonObject, unrestored, absent };
}

/** Where a masked view hides a value, a part of one, or a key. */
export function maskedPaths(value: Json, path: Path = []): string[] {
  if (isMasked(value)) return [formatPath(path)];
  if (Array.isArray(value))
    return value.flatMap((item, index) => maskedPaths(item, [...path, placeOf(item, index)]));
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([key, child]) =>
    maskedPaths(isMasked(key) ? key : child, [...path, key]),
  );
}

function placeOf(item: Json, index: number): Segment {
  const name = field(item, "name");
  return typeof name === "string" ? { match: [["name", name]] } : index;
}

/** As a schema names the place. It quotes no item's name, which may not be masked. */
function forAnyItem(path: Path): string {
  return formatPath(path.map((segment): Segment => (typeof segment === "string" ? segment : { any: true })));
}

function isMasked(value: Json | undefined): boolean {
  return typeof value === "string" && value.includes(HIDDEN);
}

/** `wanted`, with each hidden part replaced by what `seen` hides of `live` at the same turn. */
function filledIn({ live, seen, wanted }: Sides): Json | undefined {
  if (typeof live !== "string" || typeof seen !== "string" || typeof wanted !== "string") return live;
  const [first = "", ...shown] = seen.split(HIDDEN);
  let start = first.length;
  const hidden = shown.map((text, index) => {
    const end = index === shown.length - 1 ? live.length - text.length : live.indexOf(text, start);
    const part = live.slice(start, end);
    start = end + text.length;
    return part;
  });
  return wanted.replaceAll(HIDDEN, () => hidden.shift() ?? "");
}

class Restorer {
  readonly unrestored: string[] = [];
  readonly absent: string[] = [];
  readonly #options: RestoreOptions;

  constructor(options: RestoreOptions) {
    this.#options = options;
  }

  value({ live, seen, wanted }: Sides, path: Path): Json | undefined {
    if (equalJson(seen, wanted)) return live;
    if (this.#options.masked && isMasked(wanted)) {
      if (live === undefined) this.absent.push(formatPath(path));
      return this.#options.fillIn ? filledIn({ live, seen, wanted }) : live;
    }
    const fields = (side: Json | undefined): JsonObject => (isObject(side) ? side : {});
    if (isObject(wanted) || (wanted === undefined && isObject(live))) {
      const result = this.#fields({ live: fields(live), seen: fields(seen), wanted: fields(wanted) }, path);
      if (!result) return live;
      return wanted === undefined && Object.keys(result).length === 0 ? undefined : result;
    }
    if (Array.isArray(wanted) || (wanted === undefined && Array.isArray(live))) {
      const result = this.#items({ live: listOf(live), seen: listOf(seen), wanted: listOf(wanted) }, path);
      if (!result) return live;
      return wanted === undefined && result.length === 0 ? undefined : result;
    }
    return wanted;
  }

  #fields({ live, seen, wanted }: Sides<JsonObject>, path: Path): JsonObject | undefined {
    const keys = [...new Set([live, seen, wanted].flatMap((side) => Object.keys(side)))];
    if (this.#options.masked && keys.some(isMasked)) return this.#giveUp(path);
    return Object.fromEntries(
      keys.flatMap((key) => {
        const sides = { live: field(live, key), seen: field(seen, key), wanted: field(wanted, key) };
        const value = this.value(sides, [...path, key]);
        return value === undefined ? [] : [[key, value]];
      }),
    );
  }

  #items({ live, seen, wanted }: Sides<Json[]>, path: Path): Json[] | undefined {
    const keys = field(this.#options.listKeys, forAnyItem(path)) as string[] | undefined;
    // A rule may hide whole items. They stay, at their positions.
    const names = new Set(seen.map((item) => identity(item, keys ?? ["name"])));
    const isShown = (item: Json): boolean =>
      live.length === seen.length || names.has(identity(item, keys ?? ["name"]));
    const shown = live.filter(isShown);
    const sources = sourcesOf(seen, wanted, keys);
    if (!sources || shown.length !== seen.length) return this.#giveUp(path);
    const addsOrRemoves = seen.length !== wanted.length || sources.includes(undefined);
    if (this.#options.partialItems && addsOrRemoves && !equalJson(shown, seen)) return this.#giveUp(path);

    const result = wanted.flatMap((item, index): Json[] => {
      const from = sources[index] ?? -1;
      const sides = { live: shown[from], seen: seen[from], wanted: item };
      const value = this.value(sides, [...path, placeOf(item, index)]);
      return value === undefined ? [] : [value];
    });
    for (const [index, item] of live.entries()) if (!isShown(item)) result.splice(index, 0, item);
    return result;
  }

  #giveUp(path: Path): undefined {
    this.unrestored.push(forAnyItem(path));
    return undefined;
  }
}

/** For each wanted item, the position of the item that it is an earlier form of. Undefined for too long a list. */
function sourcesOf(seen: Json[], wanted: Json[], keys?: string[]): (number | undefined)[] | undefined {
  const changed = changedChildren(seen, wanted, { keys });
  if (!changed) return undefined;
  const known = new Map(changed.map(({ from, to }) => [to, from as number | undefined]));
  const taken = new Set(changed.map(({ from }) => from));
  // The items that are not listed as changed are equal, and in the same order on both sides.
  const rest = [...seen.keys()].filter((index) => !taken.has(index)).values();
  return wanted.map((_, index) => (known.has(index) ? known.get(index) : rest.next().value));
}
