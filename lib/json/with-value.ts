import { field, isObject, type Json } from "./json.ts";
import type { KubeObject } from "./object.ts";
import { type Path, type Segment, selects } from "./path.ts";

/** The object with each path set, or removed where the value is undefined. */
export function edited(object: KubeObject, edits: [Path, Json | undefined][]): KubeObject {
  return edits.reduce(
    (root, [path, value]) => withValue(root, path, value) ?? root,
    object as Json,
  ) as KubeObject;
}

/**
 * A copy with `value` at `path`, or with nothing there if that is undefined. Missing maps on the way are made. A
 * missing list item on the way is not, as the rest of it is unknown.
 */
export function withValue(root: Json | undefined, path: Path, value: Json | undefined): Json | undefined {
  const [head, ...rest] = path;
  if (head === undefined) return value;
  if (typeof head === "string") {
    const child = withValue(field(root, head), rest, value);
    if (child !== undefined) return { ...(isObject(root) && root), [head]: child };
    return isObject(root) ? Object.fromEntries(Object.entries(root).filter(([key]) => key !== head)) : root;
  }
  const items = Array.isArray(root) ? root : [];
  const at = positionIn(items, head);
  if (at < 0) return rest.length === 0 && value !== undefined ? [...items, value] : root;
  const child = withValue(items[at], rest, value);
  return child === undefined ? items.toSpliced(at, 1) : items.with(at, child);
}

export function valueAt(root: Json | undefined, path: Path): Json | undefined {
  return path.reduce<Json | undefined>((value, segment) => {
    if (typeof segment === "string") return field(value, segment);
    return Array.isArray(value) ? value[positionIn(value, segment)] : undefined;
  }, root);
}

/** A position names another item in another version of the list, so such a list can only be taken whole. */
export function upToPosition(path: Path): Path {
  const at = path.findIndex((segment) => typeof segment === "number");
  return at < 0 ? path : path.slice(0, at);
}

/** A manifest may leave out a key that has a default, as a port does its protocol. */
function positionIn(items: Json[], segment: Exclude<Segment, string>): number {
  const exact = items.findIndex((item, index) => selects(segment, index, item));
  if (exact >= 0 || typeof segment === "number" || "any" in segment) return exact;
  return items.findIndex((item, index) => {
    const match = segment.match.filter(([key]) => field(item, key) !== undefined);
    return match.length > 0 && selects({ match }, index, item);
  });
}
