import chalk from "chalk";
import { shortHash } from "../../lib/diff/hash.ts";
import type { Difference, HalfApplied, Side } from "../../lib/history/difference.ts";
import { holdWords } from "../../lib/plan/hold.ts";
import type { Assessed } from "../../lib/status/assess.ts";
import { stepWords } from "../../lib/status/steps.ts";
import { counted, revisionName } from "../../lib/text/words.ts";
import { changesWithin } from "../output/embedded.ts";
import { paragraphs } from "../output/print.ts";
import { printable } from "../output/printable.ts";
import { type Cell, type Paint, table } from "../output/table.ts";
import { changeText, writerCells } from "../output/values.ts";
import { heading, identity, operatorOf } from "./status.ts";

export type TrackedObject = Pick<Assessed, "object" | "tracker" | "missingRecord">;

export type Compared = { subject: TrackedObject; difference: Difference };

type DiffStyle = {
  namespaces?: boolean;
  /** Say which groups are touched. */
  groups?: boolean;
  /** Cut no value. */
  wide?: boolean;
};

const SIGNS: Record<string, [string, Paint]> = {
  add: ["+", chalk.green],
  remove: ["-", chalk.red],
  replace: ["~", chalk.yellow],
  move: [">", chalk.cyan],
};
const VALUE_LIMIT = 100;
const MAX_HALF_APPLIED = 3;

export function diffLines(
  subject: TrackedObject,
  difference: Difference,
  now: number,
  style: DiffStyle = {},
): string[] {
  const { changes, redacted, halfApplied, groups, steps, notes } = difference;
  const limit = style.wide ? Number.POSITIVE_INFINITY : VALUE_LIMIT;
  const rows: Cell[][] = changes.flatMap((edit) =>
    changesWithin(edit).map((change): Cell[] => {
      const [sign, paint] = SIGNS[change.op] as [string, Paint];
      return [[`${sign} ${change.path}`, paint], changeText(change, limit), ...writerCells(edit, now)];
    }),
  );
  const unseen = redacted.map((path): Cell[] => [
    [`? ${path}`, chalk.yellow],
    "(redacted, may have changed)",
  ]);
  const title = chalk.bold(printable(`${heading(subject, style.namespaces)}: ${summary(difference)}`));
  const touched = style.groups && groups.length > 0 ? [`Groups touched: ${groups.join(", ")}`] : [];
  const unheld = steps.filter(({ hold }) => !hold);
  const toRun = unheld.length > 0 ? [`Steps to run: ${unheld.map(stepWords).join(", ")}`] : [];
  const held = steps.flatMap(({ name, hold }) => (hold ? `Held: step ${name} ${holdWords(hold)}.` : []));
  const closing = [...touched, ...toRun, ...held, ...notes].map(printable);
  if (difference.verdict !== "changes") return [title, ...closing];
  return paragraphs([[title], table([...rows, ...unseen]), halfAppliedLines(halfApplied), closing]);
}

function summary({ verdict, from, to, steps }: Difference): string {
  if (verdict === "unknown") return "cannot tell";
  if (verdict === "changes") return [from, to].flatMap((side) => (side ? sideText(side) : [])).join(" → ");
  if (from && to && !to.label.startsWith("current"))
    return `no difference between ${sideText(from)} and ${to.label}`;
  return `${steps.some(({ hold }) => hold) ? "no edit" : "nothing"} waits${to ? ` at ${sideText(to).replace("current ", "")}` : ""}`;
}

export function sideText({ label, hash }: Side): string {
  return hash ? `${label} (${shortHash(hash)})` : label;
}

export function halfAppliedLines(attempts: HalfApplied[]): string[] {
  const rows = attempts
    .slice(-MAX_HALF_APPLIED)
    .reverse()
    .flatMap(({ generation, outcome, changes }) => {
      const source = `${outcome === "failed" ? "failed" : "unfinished"} ${revisionName(generation, "work")}`;
      return changes.map((change, index) => {
        const made = change.op === "replace" ? { ...change, op: "add" as const } : change;
        const text = change.op === "remove" ? "(absent)" : changeText(made, VALUE_LIMIT);
        return [index === 0 ? `May be half applied, from ${source}:` : "", `${change.path} ${text}`];
      });
    });
  const more = attempts.length - MAX_HALF_APPLIED;
  return [
    ...table(rows),
    ...(more > 0 ? [`And ${counted(more, "earlier attempt")}; -o json lists all.`] : []),
  ];
}

export function diffItem(
  subject: TrackedObject,
  { verdict, from, to, changes, ...rest }: Difference,
): object {
  const side = (found?: Side): object | null => {
    if (found?.revision !== undefined) return { revision: found.revision };
    return found?.hash ? { generation: found.generation ?? null, hash: found.hash } : null;
  };
  return {
    ...identity(subject),
    operator: operatorOf(subject) ?? null,
    result: verdict,
    from: side(from),
    to: side(to),
    changes: changes.map(({ at, ...change }) => ({ ...change, time: timestamp(at) })),
    ...rest,
  };
}

export function timestamp(time: number | undefined): string | undefined {
  return time === undefined ? undefined : new Date(time).toISOString();
}
