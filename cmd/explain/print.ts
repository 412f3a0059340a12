import chalk from "chalk";
import type { NamedFinding } from "../../lib/explain/findings/catalogue.ts";
import type { Explanation } from "../../lib/explain/findings/explain.ts";
import type { Finding } from "../../lib/explain/findings/finding.ts";
import type { Assessed } from "../../lib/status/assess.ts";
import { changesWithin } from "../output/embedded.ts";
import { paragraphs } from "../output/print.ts";
import { printable } from "../output/printable.ts";
import { table } from "../output/table.ts";
import { signedText, writerCells } from "../output/values.ts";
import { timestamp } from "../render/diff.ts";
import { operatorOf, statusItem } from "../render/status.ts";

const LABEL_WIDTH = 11;
const VALUE_LIMIT = 40;
const MAX_CHANGES = 8;

/** The verdict first, one next step last. */
export function explanationLines({ verdict, findings, next }: Explanation, now: number): string[] {
  return paragraphs([
    [chalk.bold(printable(verdict))],
    findings.flatMap((finding) => labelled(finding.label, linesOf(finding, now))),
    next ? labelled("Next", [printable(next)]) : [],
  ]);
}

export function linesOf({ heading, lines, changes: edits = [] }: Finding, now: number): string[] {
  const changes = edits.flatMap((edit) =>
    changesWithin(edit).map((change) => ({ ...change, manager: edit.manager, at: edit.at })),
  );
  const rows = changes
    .slice(0, MAX_CHANGES)
    .map((change) => [change.path, signedText(change, VALUE_LIMIT), ...writerCells(change, now)]);
  const more = changes.length - rows.length;
  return [
    ...(heading ? [printable(heading)] : []),
    ...table(rows),
    ...(more > 0 ? [`and ${more} more, which diff shows`] : []),
    ...lines.map(printable),
  ];
}

export function labelled(label: string, lines: string[]): string[] {
  const padding = (text: string): string => " ".repeat(Math.max(LABEL_WIDTH - text.length, 1));
  return lines.map((line, index) => (index === 0 ? chalk.dim(label) + padding(label) : padding("")) + line);
}

export function explanationItem(item: Assessed, { verdict, findings, causes, next }: Explanation): object {
  return {
    ...statusItem(item),
    operator: operatorOf(item) ?? null,
    verdict,
    findings: findings.map(findingItem),
    causes: causes.map(({ apiVersion, kind, namespace, name, message, log }) => ({
      apiVersion,
      kind,
      namespace: namespace ?? null,
      name,
      message,
      log,
    })),
    next: next ?? null,
  };
}

export function findingItem({ name, evidence, heading, lines, changes }: NamedFinding): object {
  return {
    name,
    evidence,
    message: [...(heading ? [heading] : []), ...lines].join("\n"),
    changes: changes?.map(({ at, ...change }) => ({ ...change, time: timestamp(at) })),
  };
}
