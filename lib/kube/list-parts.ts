// A page of 500 pods is 3 MB of text and 10 MB of objects. Held at once, they outlive the garbage collector's young
// generation, and a long list then fills the heap. So a page stays compressed, and is read a few objects at a time.
import type { JsonObject } from "../json/json.ts";

/** `list` is the page without its items. It comes before them, as far as it is known by then, and again at the end. */
export type ListPart = { items: object[] } | { list: JsonObject };

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN, CLOSE] = Buffer.from('"\\,[]{}');

/** `chunks` are a list's JSON, cut anywhere. The items that end in one chunk make one part. */
export async function* listParts(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  parse: (text: string) => JsonObject,
): AsyncGenerator<ListPart> {
  const scanner = new Scanner();
  let held: Buffer[] = [];
  let envelope = "";
  for await (const chunk of chunks) {
    let from = 0;
    for (const at of scanner.cuts(chunk)) {
      const text =
        held.length > 0
          ? Buffer.concat([...held, chunk.subarray(from, at)]).toString()
          : chunk.toString("utf8", from, at);
      [held, from] = [[], at + 1];
      if (chunk[at] === OPEN_LIST) {
        envelope += `${text}[]`;
        yield { list: parse(`${envelope}}`) };
      } else yield parse(`{"items":[${text}]}`) as { items: object[] };
    }
    held.push(chunk.subarray(from));
  }
  yield { list: parse(envelope + Buffer.concat(held).toString()) };
}

/** Follows the nesting of JSON. It checks nothing, as every byte is parsed afterwards. */
class Scanner {
  #depth = 0;
  #inString = false;
  #inItems = false;
  /** 1 if the last chunk ended in a backslash. */
  #skip = 0;

  /** Where `items`, the only array of a list's own, opens and closes, or else the last comma between two items. */
  cuts(chunk: Buffer): number[] {
    const cuts: number[] = [];
    const { length } = chunk;
    let [depth, inString, at, comma] = [this.#depth, this.#inString, this.#skip, -1];
    while (at < length) {
      if (inString) {
        while (at < length && chunk[at] !== QUOTE) at += chunk[at] === BACKSLASH ? 2 : 1;
        if (at >= length) break;
        inString = false;
      } else {
        const byte = chunk[at];
        if (byte === QUOTE) inString = true;
        else if (byte === COMMA && depth === 2 && this.#inItems) comma = at;
        else if (byte === OPEN) depth++;
        else if (byte === CLOSE) depth--;
        else if ((byte === OPEN_LIST && ++depth === 2) || (byte === CLOSE_LIST && depth-- === 2)) {
          this.#inItems = byte === OPEN_LIST;
          cuts.push(at);
          comma = -1;
        }
      }
      at++;
    }
    [this.#depth, this.#inString, this.#skip] = [depth, inString, at - length];
    return comma < 0 ? cuts : [...cuts, comma];
  }
}
