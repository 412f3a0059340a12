import { isObject, type Json } from "./json.ts";
import { type Path, selects } from "./path.ts";

/**
 * Keeps only what the paths name, or gives undefined if none of it is there.
 * A list item on the way keeps its place, and the keys by which a path named it.
 */
export function pick(value: Json, paths: readonly Path[], depth = 0): Json | undefined {
  for (const path of paths) if (path.length === depth) return value;
  const kept = mapChildren(value, (place, child) => {
    const entered = entering(paths, depth, place, child);
    if (!entered) return undefined;
    for (const path of typeof place === "number" ? [...entered] : []) {
      const segment = path[depth];
      if (typeof segment === "object" && "match" in segment)
        for (const [key] of segment.match) entered.push([...path.slice(0, depth + 1), key]);
    }
    const picked = pick(child, entered, depth + 1);
    return picked === undefined && typeof place === "number" ? {} : picked;
  });
  return kept !== undefined && Object.keys(kept).length > 0 ? kept : undefined;
}

/** The paths that lead through this child, or undefined if none does, as for most. */
function entering(
  paths: readonly Path[],
  depth: number,
  place: string | number,
  child: Json,
): Path[] | undefined {
  let entered: Path[] | undefined;
  for (const path of paths) {
    const segment = path[depth];
    if (segment === undefined || !selects(segment, place, child)) continue;
    if (entered) entered.push(path);
    else entered = [path];
  }
  return entered;
}

/**
 * Removes what the paths name, and reports each path that found something.
 * An emptied parent stays: `tls: {}` can mean something that its absence does not.
 */
export function omit(value: Json, paths: readonly Path[], found?: (path: Path) => void, depth = 0): Json {
  if (paths.length === 0) return value;
  const kept = mapChildren(value, (place, child) => {
    const entered = entering(paths, depth, place, child);
    if (!entered) return child;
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
  const kept: Record<string, Json> = {};
  for (const key of Object.keys(value)) {
    const mapped = map(key, value[key] as Json);
    if (mapped === undefined) continue;
    // An assignment to this one name would set the prototype.
    if (key === "__proto__") Object.defineProperty(kept, key, { value: mapped, ...ORDINARY_FIELD });
    else kept[key] = mapped;
  }
  return kept;
}

const ORDINARY_FIELD = { enumerable: true, writable: true, configurable: true };
