import chalk from "chalk";
import { shortHash } from "../../lib/diff/hash.ts";
import { type HistoryRow, isCut } from "../../lib/history/timeline.ts";
import { age, ago } from "../../lib/text/words.ts";
import { changesWithin } from "../output/embedded.ts";
import { type Cell, type Paint, table } from "../output/table.ts";
import { signedText } from "../output/values.ts";
import { type TrackedObject, timestamp } from "../render/diff.ts";
import { identity, operatorOf } from "../render/status.ts";

const OUTCOME_PAINT: Record<HistoryRow["outcome"], Paint> = {
  applied: chalk.green,
  flapping: chalk.red,
  failed: chalk.red,
  applying: chalk.cyan,
  waiting: chalk.yellow,
  superseded: chalk.dim,
  seen: chalk.reset,
  "not seen": chalk.dim,
  "no change": chalk.dim,
};
const VALUE_LIMIT = 40;
const MAX_CHANGES = 3;
/** Lines or fields of one string. */
const MAX_WITHIN = 10;

export function historyLines(
  entries: HistoryRow[],
  { now, wide }: { now: number; wide?: boolean },
): string[] {
  const rows = entries.flatMap((entry): Cell[][] => {
    const { firstGeneration, generation, at, durationMs, hash } = entry;
    const [first = "", ...rest] = changeLines(entry, wide);
    const cells: Cell[] = [
      firstGeneration === generation ? `${generation ?? "-"}` : `${firstGeneration}-${generation}`,
      at === undefined ? "-" : ago(at, now),
      authorText(entry, wide),
      [outcomeText(entry), OUTCOME_PAINT[entry.outcome]],
      entry.outcome === "applied" && durationMs !== undefined ? age(durationMs) : "-",
      stepsText(entry),
      wide ? shortHash(hash ?? "-") : "",
    ];
    return [[...cells, first], ...rest.map((line) => [...cells.map(() => ""), line])];
  });
  const steps = entries.some((entry) => entry.steps) ? "STEPS" : "";
  return table([["GEN", "WHEN", "BY", "OUTCOME", "TOOK", steps, wide ? "HASH" : "", "CHANGE"], ...rows]);
}

function stepsText({ steps = [], step, outcome }: HistoryRow): string {
  const marked = (name: string): string =>
    name === step && outcome === "failed" ? `${name} (failed)` : name;
  return steps.map(marked).join(", ");
}

function authorText({ managers, reasons }: HistoryRow, wide?: boolean): string {
  if (managers.length > 1 && !wide) return `${managers.length} writers`;
  return managers.join(", ") || (reasons.includes("triggered") ? "trigger" : "-");
}

function outcomeText({ outcome, failures, evidence }: HistoryRow): string {
  const inferred =
    evidence === "inferred" && !["waiting", "superseded", "seen"].includes(outcome) ? " (inferred)" : "";
  return `${outcome}${outcome === "failed" && failures > 1 ? ` ×${failures}` : ""}${inferred}`;
}

function changeLines(entry: HistoryRow, wide?: boolean): string[] {
  const { changes, moreChanges, outcome, count, message, failures } = entry;
  const arrow = outcome === "flapping" ? "⇄" : undefined;
  const listed = changes.slice(0, wide ? undefined : MAX_CHANGES).map((change) => {
    const whole = entry.wholeChanges?.find(({ path }) => path === change.path) ?? change;
    // The lines of a value that history has only the start of would be taken for all that changed.
    return whole === change && isCut(change) ? [change] : changesWithin(whole);
  });
  const shown = listed.flatMap((within) => within.slice(0, wide ? undefined : MAX_WITHIN));
  const more = changes.length - listed.length + listed.flat().length - shown.length + moreChanges;
  const [first = occasion(entry), ...rest] = shown.map(
    (change) => `${change.path} ${signedText(change, wide ? 5 * VALUE_LIMIT : VALUE_LIMIT, arrow)}`,
  );
  return [
    count > 1 ? `${first}, ${count} times` : first,
    ...rest,
    ...(more > 0 ? [`and ${more} more`] : []),
    ...(shown.length > 0 && entry.reverts !== undefined ? [`(reverts generation ${entry.reverts})`] : []),
    ...(message && outcome !== "applied" && outcome !== "flapping" ? [`(${message})`] : []),
    ...(outcome === "applied" && failures > 0 ? [`(after failing ×${failures})`] : []),
  ];
}

/** For work that no visible edit caused. */
function occasion({ action, reasons, outcome, reverts }: HistoryRow): string {
  if (action === "delete") return "(deletion)";
  if (action === "initial") return `(${reasons[0] ?? "first seen"})`;
  if (reverts !== undefined) return `(reverts generation ${reverts})`;
  if (outcome === "not seen") return "";
  if (outcome === "no change") return "(nothing that the rules track)";
  if (reasons.includes("edited")) return "(a redacted value may have changed)";
  const others = reasons.filter((reason) => reason !== "triggered");
  return `(no edit${others.length > 0 ? `: ${others.join(", ")}` : ""})`;
}

export function historyItem(subject: TrackedObject, entries: HistoryRow[]): object {
  return {
    ...identity(subject),
    operator: operatorOf(subject) ?? null,
    revisions: entries.map(({ at, wholeChanges: _, ...entry }) => ({ ...entry, time: timestamp(at) })),
  };
}
