import { stringifyJson } from "../../lib/json/json.ts";
import { capitalised } from "../../lib/text/words.ts";
import { escapeLines, printable } from "./printable.ts";
import { writeErr, writeOut } from "./streams.ts";

export function print(lines: string[]): void {
  if (lines.length > 0) writeOut(`${lines.join("\n")}\n`);
}

/** One line, which may hold text from a cluster. */
export function printLine(text: string): void {
  print([printable(text)]);
}

/** For the reader, and not for a pipe. */
export function note(text: string): void {
  writeErr(`${printable(text)}\n`);
}

/** Each clause once, as a sentence. */
export function noteClauses(clauses: string[]): void {
  for (const clause of new Set(clauses)) note(`${capitalised(clause)}.`);
}

export function isData(format: string | undefined): format is "json" | "yaml" {
  return format === "json" || format === "yaml";
}

export async function printData(value: unknown, format: "json" | "yaml"): Promise<void> {
  if (format === "yaml") writeOut((await import("./yaml.ts")).toYaml(value));
  else print([escapeLines(stringifyJson(value, 2))]);
}

/** Blocks of lines, with an empty line between them. */
export function paragraphs(blocks: string[][]): string[] {
  return blocks
    .filter((block) => block.length > 0)
    .flatMap((block, index) => (index > 0 ? ["", ...block] : block));
}
