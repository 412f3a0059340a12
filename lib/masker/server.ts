// What the API server says is masked as it arrives, so no error or warning in the plugin ever holds its raw words.
import { maskText } from "../secrets/mask.ts";
import { type Masker, unmasked } from "./masker.ts";

/** Gives what may be shown of a refusal or a warning. */
export type Scrub = (said: string) => string;

/** For a write. Validation and admission quote both the stored object and the new one, so give a masker for each. */
export function scrubbedBy(...maskers: Masker[]): Scrub {
  return (said) => maskers.reduce((text, mask) => mask.text(unmasked(text)), said);
}

/** For a request that brings no `Scrub` of its own. */
export function scrubByDefault(_method: string): Scrub {
  return maskText;
}
