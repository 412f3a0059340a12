import { hash } from "node:crypto";
import type { Json } from "../json/json.ts";

/** Users store these hashes, so the result for a given view must never change. */
export function hashOf(view: Json): string {
  return `sha256:${sha256(canonicalJson(view))}`;
}

export function sha256(text: string): string {
  return hash("sha256", text, "hex");
}

/** RFC 8785, except that integers beyond 2^53 keep their digits. */
export function canonicalJson(value: Json): string {
  return print(value, 0);
}

function print(value: Json, depth: number): string {
  if (typeof value === "bigint") return value.toString();
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  // The API server sorts a custom resource's keys, so the much faster built-in printer mostly serves for a spec.
  if (depth <= 1 && isInOrder(value)) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map((item) => print(item, depth + 1)).join(",")}]`;
  // The default order compares UTF-16 code units, as the RFC asks.
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${print(value[key] as Json, depth + 1)}`).join(",")}}`;
}

/** Whether every object within has sorted keys, and there is no `bigint`. */
function isInOrder(value: Json): boolean {
  if (typeof value !== "object" || value === null) return typeof value !== "bigint";
  if (Array.isArray(value)) return value.every(isInOrder);
  let previous = "";
  for (const key in value) {
    if (key < previous || !isInOrder(value[key] as Json)) return false;
    previous = key;
  }
  return true;
}

/** The seven digits that screens show. */
export function shortHash(full: string): string {
  return full.replace("sha256:", "").slice(0, 7);
}
