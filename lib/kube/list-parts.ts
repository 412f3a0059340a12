// A page of 500 pods is 3 MB of text and 10 MB of objects. Held at once, they outlive the garbage collector's young
// generation, and a long list then fills the heap. So a page stays compressed, and is read a few objects at a time.
import type { JsonObject } from "../json/json.ts";

/** `list` is the page without its items. It comes before them, as far as it is known by then, and again at the end. */
export type ListPart = { items: object[] } | { list: JsonObject };

const QUOTE = 0x22;
const COMMA = 0x2c;
const OPEN_LIST = 0x5b;
const BACKSLASH = 0x5c;
const CLOSE_LIST = 0x5d;
const OPEN = 0x7b;
const CLOSE = 0x7d;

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
    let depth = this.#depth;
    let comma = -1;
    let at = this.#inString ? closingQuote(chunk, this.#skip) + 1 : 0;
    for (; at < length; at++) {
      const byte = chunk[at];
      if (byte === QUOTE) at = closingQuote(chunk, at + 1);
      else if (byte === COMMA && depth === 2 && this.#inItems) comma = at;
      else if (byte === OPEN) depth++;
      else if (byte === CLOSE) depth--;
      else if ((byte === OPEN_LIST && ++depth === 2) || (byte === CLOSE_LIST && depth-- === 2)) {
        this.#inItems = byte === OPEN_LIST;
        cuts.push(at);
        comma = -1;
      }
    }
    this.#depth = depth;
    this.#inString = at > length;
    this.#skip = at - length - 1;
    return comma < 0 ? cuts : [...cuts, comma];
  }
}

/** Where a JSON string ends. If it goes on past the bytes, their length, or one more if they end in a backslash. */
export function closingQuote(bytes: Buffer, start: number): number {
  const { length } = bytes;
  let at = start;
  // Written with a branch, and not as a sum, the next byte's place does not wait for this byte.
  for (; at < length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) break;
    if (byte === BACKSLASH) at++;
  }
  return at;
}
