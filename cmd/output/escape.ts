import { printable } from "./printable.ts";

/** JSON and YAML leave some control characters as they are. Inside double quotes our escapes mean the same. */
export function escapeLines(text: string): string {
  return text.replace(/[^\n -~]+/g, printable);
}
