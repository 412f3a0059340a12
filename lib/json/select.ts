import { isObject, type Json } from "./json.ts";
import { type Path, selects } from "./path.ts";

/**
 * Keeps only what the paths name, or gives undefined if none of it is there.
 * A list item on the way keeps its place, and the keys by which a path named it.
 */
export function pick(value: Json, paths: readonly Path[]): Json | undefined {
  if (paths.some((path) => path.length === 0)) return value;
  const kept = mapChildren(value, (place, child) => {
    const entered = paths.filter(([head]) => head !== undefined && selects(head, place, child));
    if (entered.length === 0) return undefined;
    const keys = entered.flatMap(([head]) =>
      typeof head === "object" && "match" in head ? head.match.map(([key]) => [key]) : [],
    );
    const picked = pick(child, [...entered.map((path) => path.slice(1)), ...keys]);
    return picked === undefined && typeof place === "number" ? {} : picked;
  });
  return kept !== undefined && Object.keys(kept).length > 0 ? kept : undefined;
}

/**
 * Removes what the paths name, and reports each path that found something.
 * An emptied parent stays: `tls: {}` can mean something that its absence does not.
 */
export function omit(value: Json, paths: readonly Path[], found?: (path: Path) => void, depth = 0): Json {
  if (paths.length === 0) return value;
  const kept = mapChildren(value, (place, child) => {
    const entered = paths.filter((path) => {
      const segment = path[depth];
      return segment !== undefined && selects(segment, place, child);
    });
    const ended = entered.filter((path) => path.length === depth + 1);
    for (const path of ended) found?.(path);
    return ended.length > 0 ? undefined : omit(child, entered, found, depth + 1);
  });
  return kept ?? value;
}

/** Maps a list or an object, dropping the children that map to undefined. A scalar gives undefined. */
export function mapChildren(
  value: Json,
  map: (place: string | number, child: Json) => Json | undefined,
): Json[] | Record<string, Json> | undefined {
  if (Array.isArray(value)) {
    return value.map((child, index) => map(index, child)).filter((child) => child !== undefined);
  }
  if (!isObject(value)) return undefined;
  const entries: [string, Json][] = [];
  for (const [key, child] of Object.entries(value)) {
    const mapped = map(key, child);
    if (mapped !== undefined) entries.push([key, mapped]);
  }
  return Object.fromEntries(entries);
}
