import chalk from "chalk";
import { counted } from "../../lib/text/words.ts";
import { paragraphs } from "../output/print.ts";
import { printable } from "../output/printable.ts";
import type { NamedResult } from "./result.ts";

const PAINTS = { ok: chalk.green, skipped: chalk.dim, warning: chalk.yellow, failed: chalk.red.bold };
const RESULT_WIDTH = 9;
const CHECK_WIDTH = 16;
const INDENT = " ".repeat(2 + RESULT_WIDTH + CHECK_WIDTH);

export function doctorView(results: NamedResult[]): string[] {
  const sections = [...new Set(results.map(({ subject }) => subject))].map((subject) => [
    chalk.bold(printable(subject)),
    ...results.filter((result) => result.subject === subject).flatMap(linesOf),
  ]);
  const count = (wanted: NamedResult["result"]): number =>
    results.filter(({ result }) => result === wanted).length;
  const summary = `${count("failed")} failed, ${counted(count("warning"), "warning")}, ${count("skipped")} skipped, ${count("ok")} ok`;
  return paragraphs([...sections, [summary]]);
}

function linesOf(found: NamedResult): string[] {
  const { result, check, message } = found;
  const first = `  ${PAINTS[result](result.padEnd(RESULT_WIDTH))}${check.padEnd(CHECK_WIDTH)}${printable(message)}`;
  if (!("fix" in found)) return [first];
  const schema = found.addToStatusProperties?.trimEnd().split("\n") ?? [];
  return [first, `${INDENT}Fix: ${printable(found.fix)}`, ...schema.map((line) => `${INDENT}  ${line}`)];
}
