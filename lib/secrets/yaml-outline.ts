// The keys and items of block-style YAML, by indentation alone. A YAML parser would refuse templates and
// fragments, and takes seconds and some 100 MB for the largest value that the API server accepts.
import { MAX_DEPTH } from "../json/json.ts";
import { matchAt, matches } from "./patterns.ts";

/** A key, or an item of a list if it has no `key`. */
export type Entry = {
  key?: string;
  /** The offset at which the key ends. */
  keyEnd: number;
  /** The offsets of the rest of its first line. */
  start: number;
  lineEnd: number;
  /** The end of the last line that is indented under it. */
  end: number;
  indent: number;
  children?: Entry[];
};

/** Reading this many takes some 20 MB and a fifth of a second. A megabyte of real YAML has about 30,000. */
const MAX_ENTRIES = 50_000;
const LINE = /[^\r\n]+/g;
const KEY = /("[^"\n]{1,256}"|'[^'\n]{1,256}'|[\w.][\w./-]{0,255})[ \t]{0,8}:(?:[ \t]+|$)/my;
const SPACES = /[ \t\ufeff]*/y;

/** One entry for each document, whose children are its top-level entries. Undefined past the limit. */
export function outlineOf(text: string): Entry[] | undefined {
  let count = 0;
  const documents: Entry[] = [];
  let open: Entry[] = [];
  const close = (): void => {
    const { end } = open.pop() as Entry;
    (open.at(-1) as Entry).end = end;
  };
  const closeWhile = (ends: (entry: Entry) => boolean): void => {
    while (open.length > 1 && ends(open.at(-1) as Entry)) close();
  };
  const add = (entry: Entry): void => {
    const parent = open.at(-1) as Entry;
    parent.children ??= [];
    parent.children.push(entry);
    open.push(entry);
    count++;
  };

  for (const { 0: line, index } of matches(text, LINE)) {
    if (count + documents.length > MAX_ENTRIES) return undefined;
    const lineEnd = index + line.trimEnd().length;
    let at = index + matchAt(SPACES, text, index).length;
    if (at >= lineEnd || (text[at] === "#" && at - index <= (open.at(-1)?.indent ?? 0))) continue;
    if (open.length === 0 || (line.startsWith("---") && !line.startsWith("----"))) {
      closeWhile(() => true);
      open = [{ keyEnd: -1, start: index, lineEnd: index, end: index, indent: -1 }];
      documents.push(open[0] as Entry);
    }
    const isDash = (): boolean => text[at] === "-" && (at + 1 === lineEnd || text[at + 1] === " ");
    // A list's items may stand at the indentation of its key.
    const [indent, isItem] = [at - index, isDash()];
    closeWhile(
      (entry) => entry.indent > indent || (entry.indent === indent && !(isItem && entry.key !== undefined)),
    );
    while (isDash() && open.length < MAX_DEPTH) {
      const start = Math.min(at + 1 + matchAt(SPACES, text, at + 1).length, lineEnd);
      add({ keyEnd: -1, start, lineEnd, end: lineEnd, indent: at - index });
      at = start;
    }
    KEY.lastIndex = at;
    const [whole, key] = (open.length < MAX_DEPTH && KEY.exec(text)) || [];
    if (whole !== undefined && key !== undefined) {
      const start = Math.min(at + whole.length, lineEnd);
      add({ key: unquoted(key), keyEnd: at + key.length, start, lineEnd, end: lineEnd, indent: at - index });
    }
    (open.at(-1) as Entry).end = lineEnd;
  }
  closeWhile(() => true);
  return documents;
}

export function unquoted(text: string): string {
  return text.length > 1 && /^["']/.test(text) && text.at(-1) === text[0] ? text.slice(1, -1) : text;
}
