import { equalJson, field, type Json, type JsonObject } from "../json/json.ts";
import { formatSegment } from "../json/path.ts";
import { type MaskRun, maskChange, maskChild, maskIn, maskKey } from "../secrets/mask.ts";
import { enter, type MaskRules, rootScope, type Scope } from "../secrets/scope.ts";
import { type Child, changedChildren } from "./children.ts";
import { Equality } from "./equality.ts";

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

export type DiffOptions = MaskRules & {
  listKeys?: ListKeys;
  /** Hide credentials, in paths too. Their changes are still found. */
  mask?: boolean;
};

/**
 * Values add up to no more than the two sides, but paths repeat: a 30 KB key over 10,000 numbers makes 300 MB.
 * A list or object whose changes would pass either limit is one `replace`.
 */
export const DIFF_LIMITS = { changes: 20_000, pathCharacters: 2_000_000 };

/** The longest path in a schema that is looked up in `ListKeys`. Real ones stay below 300 characters. */
const MAX_PATTERN_LENGTH = 2048;

/** A place where the sides differ. It is one change, unless it has `children`. */
type Place = Child & {
  path: string;
  pattern: string;
  parent?: Place;
  scopes?: [Scope, Scope];
  children?: Place[];
};

export function diff(before: Json, after: Json, options: DiffOptions = {}): Change[] {
  const scope = rootScope(options);
  const root: Place = { segment: "", path: "", pattern: "", scopes: [scope, scope], before, after };
  const equality = new Equality();
  const room = { ...DIFF_LIMITS };
  // Level by level, so that the limits cost the deepest detail and no whole field.
  for (let level = [root]; level.length > 0; level = level.flatMap(({ children }) => children ?? [])) {
    for (const place of level) {
      // No path names the root, so it is always split. Its fields' paths repeat nothing.
      const limit = place === root ? Infinity : Math.max(1, room.changes + 1);
      const children = childrenOf(place, limit, equality, options);
      if (!children) continue;
      const characters = children.reduce((sum, { path }) => sum + path.length, -place.path.length);
      if (place !== root && characters > room.pathCharacters) continue;
      place.children = children;
      room.changes -= children.length - (place === root ? 0 : 1);
      room.pathCharacters -= characters;
    }
  }
  const changes: Change[] = [];
  const collect = (place: Place): void => {
    if (place.children) place.children.forEach(collect);
    else changes.push(changeAt(place, options));
  };
  if (root.children || !equalJson(before, after)) collect(root);
  return changes;
}

/** Like `diff`, but the first tracked label or annotation is an `add` of that key, and not of all `metadata`. */
export function diffViews(before: JsonObject, after: JsonObject, options: DiffOptions = {}): Change[] {
  const padded = (view: JsonObject): JsonObject => ({
    ...view,
    metadata: { annotations: {}, labels: {}, ...(view.metadata as JsonObject | undefined) },
  });
  return diff(padded(before), padded(after), options);
}

function childrenOf(
  parent: Place,
  limit: number,
  equality: Equality,
  { listKeys, mask }: DiffOptions,
): Place[] | undefined {
  const { path, pattern, before, after } = parent;
  if (typeof before !== "object" || typeof after !== "object") return undefined;
  const isKnown = Array.isArray(before) && pattern.length <= MAX_PATTERN_LENGTH;
  const keys = isKnown ? (field(listKeys, pattern) as string[] | undefined) : undefined;
  const scopes = mask ? scopesOf(parent) : undefined;
  // A list whose keys would show a credential in a path goes by positions.
  const mayName =
    scopes &&
    ((item: Json, key: string): boolean =>
      scopes.every((scope) => maskChild(enter(scope, [item], 0), item, key) === field(item, key)));
  return changedChildren(before, after, { keys, mayName, limit, equality })?.map((child) => {
    const { segment } = child;
    const isField = typeof segment === "string";
    const shown = isField && scopes ? scopes.reduce((key, scope) => maskKey(scope, key), segment) : segment;
    const text = formatSegment(shown, path.length);
    return Object.assign(child, { parent, path: path + text, pattern: pattern + (isField ? text : "[*]") });
  });
}

/** Those of the old and the new side of a place that has both. */
function scopesOf(place: Place): [Scope, Scope] {
  const { parent, from = 0, to = 0 } = place;
  if (!place.scopes && parent) {
    const [old, current] = scopesOf(parent);
    place.scopes = [enter(old, parent.before ?? null, from), enter(current, parent.after ?? null, to)];
  }
  return place.scopes as [Scope, Scope];
}

function changeAt(place: Place, { mask }: DiffOptions): Change {
  const { path, parent, before, after, from, to, moved } = place;
  if (moved) return { path, op: "move", old: from, new: to };
  const masked =
    (side: 0 | 1) =>
    (run: MaskRun): Json => {
      const [value, container = null, key = 0] =
        side === 0 ? [before, parent?.before, from] : [after, parent?.after, to];
      if (value === undefined) return null;
      return parent
        ? maskChild(scopesOf(parent)[side], container, key, run)
        : maskIn(scopesOf(place)[side], value, run);
    };
  const [old, value] = mask ? maskChange(masked(0), masked(1)) : [before, after];
  return {
    path,
    op: before === undefined ? "add" : after === undefined ? "remove" : "replace",
    ...(before !== undefined && { old }),
    ...(after !== undefined && { new: value }),
    ...(before === undefined && typeof to === "number" && { index: to }),
  };
}
