/** A JSON value. An integer is a `bigint` exactly when it is beyond what a `number` holds safely. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

// The API server stores objects that nest 10,000 levels deep, and a list has them beside everyone else's.
// So neither parsing nor printing may recurse, as the libraries for large integers do.

// 2^53 has 16 digits. The built-in parser is exact for anything shorter. What follows the digits
// rules out hashes, of which one in 2,000 starts "sha256:" and 16 digits, and so one in most pages of a list.
// Written out, the digits let the search skip ahead, which makes it seven times as fast as with `{16}`.
const LONG_NUMBER = new RegExp(`${"\\d".repeat(16)}\\s*(?:[,\\]}]|$)`);
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/gs;

export function parseJson(text: string): Json {
  const value: Json = JSON.parse(text);
  if (!LONG_NUMBER.test(text)) return value;
  const quoted = text.replace(STRING_OR_NUMBER, (token) => (isLargeInteger(token) ? `"${token}"` : token));
  return quoted.length === text.length ? value : withLargeIntegers(value, JSON.parse(quoted));
}

function isLargeInteger(token: string): boolean {
  return /^-?\d{16,}$/.test(token) && !Number.isSafeInteger(Number(token));
}

/** The two are alike, except that where `rounded` has a large integer, `quoted` has its digits as a string. */
function withLargeIntegers(rounded: Json, quoted: Json): Json {
  const root = { value: rounded };
  const pairs: [JsonObject, JsonObject][] = [[root, { value: quoted }]];
  for (let pair = pairs.pop(); pair; pair = pairs.pop()) {
    const [target, source] = pair;
    for (const [key, child] of Object.entries(target)) {
      const twin = source[key];
      if (typeof child === "number" && typeof twin === "string") target[key] = BigInt(twin);
      else if (typeof child === "object" && child !== null)
        pairs.push([child as JsonObject, twin as JsonObject]);
    }
  }
  return root.value;
}

export function stringifyJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, undefined, indent);
  } catch {
    // The built-in printer is the faster one, but it refuses a bigint, and recurses.
    return print(value, " ".repeat(indent ?? 0));
  }
}

/** Twice what the API server allows, so only a value that contains itself gets there. */
const MAX_PRINTED_DEPTH = 20_000;

function print(root: unknown, indent: string): string {
  const lineAt = (depth: number): string => indent && `\n${indent.repeat(depth)}`;
  const pending: (string | { value: unknown; depth: number })[] = [{ value: root, depth: 0 }];
  let text = "";
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    if (typeof next === "string") {
      text += next;
      continue;
    }
    const { value, depth } = next;
    if (depth > MAX_PRINTED_DEPTH) throw new TypeError("a value that contains itself is not JSON");
    if (typeof value === "bigint") text += value;
    else if (typeof value !== "object" || value === null || value instanceof Date)
      text += JSON.stringify(value) ?? "null";
    else {
      const list = Array.isArray(value);
      const entries = Object.entries(value).filter(([, child]) => list || child !== undefined);
      text += list ? "[" : "{";
      pending.push((entries.length > 0 ? lineAt(depth) : "") + (list ? "]" : "}"));
      for (const [index, [key, child]] of [...entries.entries()].reverse()) {
        const label = list ? "" : `${JSON.stringify(key)}:${indent && " "}`;
        pending.push({ value: child, depth: depth + 1 }, (index > 0 ? "," : "") + lineAt(depth + 1) + label);
      }
    }
  }
  return text;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Reads own fields only, because a spec may have keys such as `constructor`. */
export function field(value: unknown, ...keys: string[]): Json | undefined {
  let found = value;
  for (const key of keys) found = isObject(found) && Object.hasOwn(found, key) ? found[key] : undefined;
  return found as Json | undefined;
}

export function equalJson(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  // Every decision compares views, so this makes no closures and no lists of keys.
  if (Array.isArray(a)) {
    if (!Array.isArray(b) || a.length !== b.length) return false;
    for (let index = 0; index < a.length; index++) if (!equalJson(a[index], b[index])) return false;
    return true;
  }
  if (!isObject(a) || !isObject(b)) return false;
  let surplus = 0;
  for (const key in a) {
    if (!equalJson(a[key], Object.hasOwn(b, key) ? b[key] : undefined)) return false;
    surplus++;
  }
  for (const _ in b) surplus--;
  return surplus === 0;
}

export function nestsDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (levels === 0) return true;
  // Every object of a list comes here, so this makes no copies.
  if (Array.isArray(value)) return value.some((item) => nestsDeeper(item, levels - 1));
  for (const key in value) if (nestsDeeper((value as JsonObject)[key], levels - 1)) return true;
  return false;
}

/** Real objects nest some 15 levels; the API server allows 10,000, which would overflow the stack. */
export const MAX_DEPTH = 200;

/**
 * The sidecar holds several parsed copies of a value, and `{}` takes twenty times as much memory as text. This keeps
 * them within 192Mi. A real spec has a value in every 15 bytes or more, so etcd's own limit comes first.
 */
export const MAX_VALUES = 250_000;
export const CONTAINER_WEIGHT = 3;

/** Whether walking the value would take too much stack, memory or time. */
export function isTooLarge(value: Json): boolean {
  return nestsDeeper(value, MAX_DEPTH) || weightOf(value) > MAX_VALUES;
}

function weightOf(value: Json): number {
  if (typeof value !== "object" || value === null) return 1;
  let weight = CONTAINER_WEIGHT;
  if (Array.isArray(value)) for (const item of value) weight += weightOf(item);
  else for (const key in value) weight += weightOf(value[key] as Json);
  return weight;
}
