import { readFileSync, writeFileSync } from "node:fs";
import type { ExecutionContext } from "ava";

/** Compares a screen with golden/NAME.txt. `UPDATE_GOLDEN=1` rewrites the file instead; review the result. */
export function golden(t: ExecutionContext, name: string, screen: string): void {
  const file = new URL(`golden/${name}.txt`, import.meta.url);
  if (process.env.UPDATE_GOLDEN) writeFileSync(file, `${screen}\n`);
  t.is(`${screen}\n`, readFileSync(file, "utf8"));
}

/** Without what differs between runs on a real cluster: ages, rates, and the padding that follows their length. */
export function timeless(screen: string): string {
  return screen
    .replace(/\b\d+[smhd]\b/g, "<age>")
    .replace(/\d+\.\d writes/g, "<rate> writes")
    .replace(/(\S) {2,}/g, "$1  ")
    .replace(/^ {3,}/gm, "  ");
}
