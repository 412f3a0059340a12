import { field, isObject, type Json } from "../json/json.ts";
import { sha256 } from "./hash.ts";

/** The length of a digest, so a shorter text gains nothing by being hashed. */
const MAX_PLAIN_LENGTH = 64;

/**
 * Compares the values of one diff. A diff asks again at each level on its way down, which would take
 * size × depth if the answers for lists and objects were not remembered.
 */
export class Equality {
  readonly #unequal = new Map<Json, Json | undefined>();
  readonly #digests = new Map<Json, string>();

  readonly equal = (a: Json | undefined, b: Json | undefined): boolean => this.#equal(a, b, 0);

  /** A short text that equal values share, and no others. */
  readonly fingerprint = (value: Json): string => {
    if (typeof value === "string") return JSON.stringify(value);
    if (typeof value !== "object" || value === null) return String(value);
    const known = this.#digests.get(value);
    if (known) return known;
    const text = Array.isArray(value)
      ? `[${value.map(this.fingerprint)}]`
      : `{${Object.keys(value)
          .sort()
          .map((key) => `${JSON.stringify(key)}:${this.fingerprint(value[key] as Json)}`)}}`;
    if (text.length <= MAX_PLAIN_LENGTH) return text;
    const digest = `#${sha256(text).slice(0, 32)}`;
    this.#digests.set(value, digest);
    return digest;
  };

  #equal(a: Json | undefined, b: Json | undefined, depth: number): boolean {
    if (a === b) return true;
    if (typeof a !== "object" || a === null || b === undefined || this.#unequal.get(a) === b) return false;
    let equal: boolean;
    if (Array.isArray(a)) {
      equal =
        Array.isArray(b) && a.length === b.length && a.every((x, at) => this.#equal(x, b[at], depth + 1));
    } else {
      const keys = Object.keys(a);
      equal =
        isObject(b) &&
        keys.every((key) => this.#equal(a[key], field(b, key), depth + 1)) &&
        keys.length === Object.keys(b).length;
    }
    // Remembering every eighth level bounds the repeats, and stores nothing for a spec of ordinary depth.
    if (!equal && depth % 8 === 7) this.#unequal.set(a, b);
    return equal;
  }
}
