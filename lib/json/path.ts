import { field, type Json } from "./json.ts";

/** A field, a list position, the list items with these key values, or every item or value. */
export type Segment = string | number | { match: [key: string, value: string][] } | { any: true };
export type Path = readonly Segment[];

const NAME = "[A-Za-z_][\\w-]*";
const BARE = "[\\w.:/@-]+";
const QUOTED = '"[^"\\\\]*(?:\\\\.[^"\\\\]*)*"';
const WHOLE_NAME = new RegExp(`^${NAME}$`);
const WHOLE_BARE = new RegExp(`^${BARE}$`);
const TOKENS = {
  first: new RegExp(`(${NAME})`, "y"),
  field: new RegExp(`\\.(${NAME})`, "y"),
  quoted: new RegExp(`\\[(${QUOTED})\\]`, "y"),
  index: /\[(\d{1,9})\]/y,
  any: /\[\*\]/y,
  firstPair: new RegExp(`\\[(${NAME}|${QUOTED})=(${BARE}|${QUOTED})`, "y"),
  nextPair: new RegExp(`,(${NAME}|${QUOTED})=(${BARE}|${QUOTED})`, "y"),
  close: /\]/y,
};

export function formatPath(path: Path): string {
  return path.map(formatSegment).join("");
}

/** `position` is 0 for the first segment, which has no dot before it. */
export function formatSegment(segment: Segment, position: number): string {
  if (typeof segment === "number") return `[${segment}]`;
  if (typeof segment === "string") {
    if (!WHOLE_NAME.test(segment)) return `[${JSON.stringify(segment)}]`;
    return position === 0 ? segment : `.${segment}`;
  }
  if ("any" in segment) return "[*]";
  const quote = (text: string, plain: RegExp): string => (plain.test(text) ? text : JSON.stringify(text));
  return `[${segment.match.map(([key, value]) => `${quote(key, WHOLE_NAME)}=${quote(value, WHOLE_BARE)}`).join(",")}]`;
}

/** The paths of rules and steps are parsed for every decision. Those of diffs are not, so the map is emptied when full. */
const parsed = new Map<string, Path>();
const MAX_PARSED = { paths: 2048, length: 256 };

/** The inverse of `formatPath`. Callers share the result. */
export function parsePath(text: string): Path {
  const known = parsed.get(text);
  if (known) return known;
  const path = readPath(text);
  if (parsed.size >= MAX_PARSED.paths) parsed.clear();
  if (text.length <= MAX_PARSED.length) parsed.set(text, path);
  return path;
}

function readPath(text: string): Path {
  let at = 0;
  const fail = (): never => {
    throw new SyntaxError(
      `cannot read the path ${JSON.stringify(text.slice(0, 200))} at character ${at + 1}; ` +
        'write it like spec.users[name=alice].role, spec.ports[*] or spec.data["a.b"]',
    );
  };
  const take = (token: RegExp): string[] | undefined => {
    token.lastIndex = at;
    const found = token.exec(text);
    if (found) at = token.lastIndex;
    return found?.slice(1);
  };
  const unquote = (word = ""): string => {
    try {
      return word.startsWith('"') ? JSON.parse(word) : word;
    } catch {
      return fail();
    }
  };
  const segment = (): Segment => {
    const name = take(at === 0 ? TOKENS.first : TOKENS.field) ?? take(TOKENS.quoted);
    if (name) return unquote(name[0]);
    const index = take(TOKENS.index);
    if (index) return Number(index[0]);
    if (take(TOKENS.any)) return { any: true };
    const match: [string, string][] = [];
    for (let pair = take(TOKENS.firstPair); pair; pair = take(TOKENS.nextPair)) {
      match.push([unquote(pair[0]), unquote(pair[1])]);
    }
    return match.length > 0 && take(TOKENS.close) ? { match } : fail();
  };

  const path = [segment()];
  while (at < text.length) path.push(segment());
  return path;
}

/** The text by which a path names a list item's key, or undefined if the key is not a scalar. */
export function keyText(item: Json, key: string): string | undefined {
  const value = field(item, key);
  return value === undefined || typeof value === "object" ? undefined : String(value);
}

/** Whether `segment` selects the child `value`, found under a field name or at a list position. */
export function selects(segment: Segment, place: string | number, value: Json): boolean {
  if (typeof segment !== "object") return segment === place;
  if ("any" in segment) return true;
  return typeof place === "number" && segment.match.every(([key, text]) => keyText(value, key) === text);
}

/** What remains of each path that leads through this child. */
export function pathsWithin(paths: readonly Path[], place: string | number, child: Json): Path[] {
  return paths
    .filter(([head]) => head !== undefined && selects(head, place, child))
    .map((path) => path.slice(1));
}

/** Whether everything at `path` is certain to lie within `pattern`. */
export function covers(pattern: Path, path: Path): boolean {
  return pattern.every((outer, position) => {
    const inner = path[position];
    if (inner === undefined) return false;
    if (typeof outer !== "object") return outer === inner;
    if ("any" in outer) return true;
    if (typeof inner !== "object" || "any" in inner) return false;
    return outer.match.every(([key, text]) => inner.match.some(([k, t]) => k === key && t === text));
  });
}

/** Whether the two may name some of the same content. List items that cannot be told apart overlap. */
export function overlaps(a: Path, b: Path): boolean {
  return a.slice(0, b.length).every((left, position) => {
    const right = b[position];
    if (typeof left === "string" && typeof right === "string") return left === right;
    if (typeof left !== "object" || typeof right !== "object" || "any" in left || "any" in right) return true;
    return left.match.every(([key, text]) => right.match.every(([k, t]) => k !== key || t === text));
  });
}
