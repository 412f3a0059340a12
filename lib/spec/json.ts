import { parse, stringify } from "lossless-json";

/** A JSON value. An integer is a `bigint` exactly when it is beyond what a `number` holds safely. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

// 2^53 has 16 digits. The built-in parser is exact for anything shorter, and several times faster.
const LONG_NUMBER = /(?:^|[:,[])\s*-?\d{16}/;

export function parseJson(text: string): Json {
  return (LONG_NUMBER.test(text) ? parse(text, undefined, parseNumber) : JSON.parse(text)) as Json;
}

function parseNumber(digits: string): number | bigint {
  const value = Number(digits);
  return Number.isSafeInteger(value) || !/^-?\d+$/.test(digits) ? value : BigInt(digits);
}

export function stringifyJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, undefined, indent);
  } catch {
    // The built-in printer is the faster one, but it refuses a bigint.
    return stringify(value, undefined, indent) ?? "null";
  }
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
  if (Array.isArray(a)) {
    return Array.isArray(b) && a.length === b.length && a.every((item, index) => equalJson(item, b[index]));
  }
  if (!isObject(a) || !isObject(b)) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => equalJson(a[key], field(b, key)));
}

export function nestsDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((child) => nestsDeeper(child, levels - 1));
}
