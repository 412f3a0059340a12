// Cuts YAML into documents, and a List into its items, by the lines that are not indented. A parser holds tens of
// bytes for each one that it reads, so it must not get a whole cluster at once.

import { isObject, type Json } from "../../json/json.ts";
import { nextLine, type Parsed, TextError } from "./parsed.ts";
import { refuseForeignLine } from "./pasted.ts";
import { MAX_PIECE, parsePiece } from "./yaml-piece.ts";

/** A top-level field, and where its line starts. */
type Key = { name: string; at: number };
type Span = { start: number; end: number; keys: Key[] };

const KEY = /([A-Za-z][\w-]*):(?=\s|$)/y;
const DOCUMENT_START = /---(?=\s|$)/y;
const FIRST_ITEM = /items:(?: +#.*| *)\n(?: *(?:#.*)?\n){0,100}( *- )/y;
const CONTENT = /(?<![^\n])(?!%|--- *(?:#|\n|$))[ \t]*[^\s#]|$/;
const IDENTITY = ["apiVersion", "kind"];

/** `text` has LF line ends. */
export function parseYamlStream(text: string): Parsed[] {
  return documentsIn(text).flatMap((span) => {
    const own = text.slice(span.start, span.end);
    const at = span.start + own.search(CONTENT);
    const list = parseByItem(text, span);
    return (list ? [list] : parsePiece(own, span.start)).map((value) => ({ value, at }));
  });
}

function documentsIn(text: string): Span[] {
  const spans: Span[] = [];
  let [start, keys, hasDirective]: [number, Key[], boolean] = [0, [], false];
  const cut = (end: number): void => {
    spans.push({ start, end, keys: keys.filter(({ at }) => at < end) });
    [start, keys] = [end, keys.filter(({ at }) => at >= end)];
  };
  for (let at = 0; at < text.length; at = nextLine(text, at)) {
    const first = text.charAt(at);
    if (" \n#".includes(first) || text.startsWith("- ", at)) continue;
    refuseForeignLine(text, at);
    if (first === "%" || matchAt(DOCUMENT_START, text, at)) {
      // A directive belongs to the document after it.
      if (!hasDirective) cut(at);
      hasDirective = first === "%";
    }
    const name = matchAt(KEY, text, at)?.[1];
    if (!name) continue;
    if (IDENTITY.includes(name) && keys.some((key) => key.name === name))
      cut(startOfAppended(keys, { name, at }));
    keys.push({ name, at });
  }
  cut(text.length);
  return spans;
}

/**
 * `kubectl get -o yaml >> file` writes no `---`, and YAML would let the second object's fields replace the first's.
 * kubectl sorts fields, so those that sort before `apiVersion`, such as `addressType`, start the second object.
 */
function startOfAppended(keys: Key[], repeated: Key): number {
  const own = keys.slice(0, keys.findLastIndex(({ name }) => name >= "apiVersion") + 1);
  const names = new Set(own.map(({ name }) => name));
  if (names.size === own.length && IDENTITY.every((name) => names.has(name)))
    return (keys[own.length] ?? repeated).at;
  throw new TextError(
    repeated.at,
    `this is a second ${repeated.name}; put a line of --- between two objects`,
  );
}

/** Undefined where the document has no `items` that can be read one by one. */
function parseByItem(text: string, { start, end, keys }: Span): Json | undefined {
  const [items, another] = keys.filter(({ name }) => name === "items");
  const [opening, dash] = (items && !another && matchAt(FIRST_ITEM, text, items.at)) || [];
  if (!items || !opening || !dash) return undefined;
  const first = items.at + opening.length - dash.length;
  const last = keys[keys.indexOf(items) + 1]?.at ?? end;
  const block = text.slice(first, last);
  const values: Json[] = [];
  try {
    for (let at = 0; at < block.length; ) {
      const next = block.indexOf(`\n${dash}`, at) + 1 || block.length;
      const [item, ...more] = parsePiece(block.slice(at, next), first + at);
      if (!Array.isArray(item) || more.length > 0) return undefined;
      for (const value of item) values.push(value);
      at = next;
    }
    const [head] = parsePiece(text.slice(start, first), start);
    const [tail = {}] = parsePiece(text.slice(last, end), last);
    return isObject(head) && isObject(tail) ? { ...head, ...tail, items: values } : undefined;
  } catch (error) {
    // An item may use another's anchor, and a quoted key may end the items. Only the whole document tells.
    if (end - start <= MAX_PIECE && /(?:^|[:-] +)&\S|\n["'?]/.test(text.slice(start, end))) return undefined;
    throw error;
  }
}

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}
