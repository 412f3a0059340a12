// The one way in which the plugin shows text or values that may hold a credential.
import { type Change, type DiffOptions, diffViews } from "../diff/diff.ts";
import type { JsonObject } from "../json/json.ts";
import { maskValue } from "../secrets/mask.ts";
import { type Sources, scrubbed } from "./message.ts";

/**
 * Text that may quote a credential, such as an operator's message. It is a string at run time. Its type is a symbol,
 * so that the compiler refuses to print, concatenate or interpolate it until a `Masker` has turned it into a string.
 */
export type Unmasked = symbol & { readonly unmasked: true };

export function unmasked(text: string): Unmasked {
  return text as unknown as Unmasked;
}

export type Masker = {
  /** False under --show-secrets. */
  readonly hides: boolean;
  /** The fields that the schema marks as secret. */
  readonly secretPaths?: readonly string[];
  text(text: Unmasked): string;
  view(view: JsonObject): JsonObject;
  /** A hidden value that differs is still a change. */
  diff(before: JsonObject, after: JsonObject, options?: DiffOptions): Change[];
};

export type MaskOptions = { showSecrets?: boolean };

/** `sources` hold the values of one object that a message about it may quote. */
export function maskerOf(sources: Sources, { showSecrets }: MaskOptions = {}): Masker {
  const hides = !showSecrets;
  const { secretPaths } = sources;
  return {
    hides,
    secretPaths,
    text: (text) => (hides ? scrubbed(String(text), sources) : String(text)),
    view: (view) => (hides ? (maskValue(view, { secretPaths }) as JsonObject) : view),
    diff: (before, after, options) => diffViews(before, after, { ...options, secretPaths, mask: hides }),
  };
}
