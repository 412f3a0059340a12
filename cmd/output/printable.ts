// Control characters, line separators, and the marks that reorder text.
const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
const NAMED: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Text from a cluster or a file, as one line that cannot move the cursor, change colours or forge output. */
export function printable(text: string): string {
  return text.replace(
    UNSAFE,
    (character) => NAMED[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** JSON and YAML leave some control characters as they are. Inside double quotes our escapes mean the same. */
export function escapeLines(text: string): string {
  return text.replace(/[^\n -~]+/g, printable);
}
