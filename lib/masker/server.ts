// What the API server says is masked as it arrives, so no error or warning in the plugin ever holds its raw words.
import { maskText } from "../secrets/mask.ts";
import { type Masker, unmasked } from "./masker.ts";

/** Gives what may be shown of a refusal or a warning. */
export type Scrub = (said: string) => string;

/** For a write. Validation and admission quote both the stored object and the new one, so give a masker for each. */
export function scrubbedBy(...maskers: Masker[]): Scrub {
  return (said) => maskers.reduce((text, mask) => mask.text(unmasked(text)), said);
}

/** The API server's own wordings for a missing right, a missing object, a conflict and an old API. None has a value. */
const NAMES_ONLY = [
  /^\S+( "[^"]*")? is forbidden: User "[^"]*" cannot \w+ resource /,
  /^\S+ "[^"]*" not found$/,
  /^Operation cannot be fulfilled on \S+ "[^"]*": the object has been modified/,
  /^\S+ \w+ is deprecated\b/,
  /^$/,
];

/** For a request that brings no `Scrub`. The answer to a write may then quote values of which nothing here knows. */
export function scrubByDefault(method: string): Scrub {
  return (said) =>
    method === "GET" || NAMES_ONLY.some((wording) => wording.test(said))
      ? maskText(said)
      : "the API server's message is not shown, as it may quote the object";
}
