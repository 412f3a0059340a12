import type { Json } from "../../json/json.ts";

/** One document, and where in the text it starts. */
export type Parsed = { value: Json; at: number };

/** `at` is an offset in the text. The message quotes no value, as one may be a secret. */
export class TextError extends Error {
  readonly at: number;

  constructor(at: number, message: string, options?: ErrorOptions) {
    super(message, options);
    this.at = at;
  }
}

/** Where the next line starts, or else the text's end. */
export function nextLine(text: string, at: number): number {
  return text.indexOf("\n", at) + 1 || text.length;
}

export function newlinesBefore(text: string | Buffer, end: number): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0 && at < end; at = text.indexOf("\n", at + 1)) count++;
  return count;
}
