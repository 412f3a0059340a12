import { createHash } from "node:crypto";
import type { Json } from "./json.ts";

/** Users store these hashes, so the result for a given view must never change. */
export function hashOf(view: Json): string {
  return `sha256:${sha256(canonicalJson(view))}`;
}

export function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

/** RFC 8785, except that integers beyond 2^53 keep their digits. */
export function canonicalJson(value: Json): string {
  if (typeof value === "bigint") return value.toString();
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(",")}]`;
  // The default order compares UTF-16 code units, as the RFC asks.
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key] as Json)}`).join(",")}}`;
}

/** The seven digits that screens show. */
export function shortHash(hash: string): string {
  return hash.replace("sha256:", "").slice(0, 7);
}
