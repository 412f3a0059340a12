import chalk from "chalk";
import { shortHash } from "../../lib/diff/hash.ts";
import { type HistoryRow, isCut } from "../../lib/history/timeline.ts";
import { age, ago, listed } from "../../lib/text/words.ts";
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
  replaced: chalk.dim,
  "rolled back": chalk.yellow,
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
  const ofTemplates = entries.some(({ revision }) => revision !== undefined);
  const rows = entries.flatMap((entry): Cell[][] => {
    const { firstGeneration, generation, revision, at, durationMs, hash } = entry;
    const took = entry.outcome === "applied" && durationMs !== undefined ? age(durationMs) : "-";
    const [first = "", ...rest] = changeLines(entry, wide);
    const cells: Cell[] = [
      firstGeneration === generation
        ? `${generation ?? revision ?? "-"}`
        : `${firstGeneration}-${generation}`,
      at === undefined ? "-" : ago(at, now),
      authorText(entry, wide),
      outcomeCell(entry),
      ofTemplates ? "" : took,
      stepsText(entry),
      wide && !ofTemplates ? shortHash(hash ?? "-") : "",
    ];
    return [[...cells, first], ...rest.map((line) => [...cells.map(() => ""), line])];
  });
  const steps = entries.some((entry) => entry.steps ?? entry.held) ? "STEPS" : "";
  const header = ofTemplates
    ? ["REV", "WHEN", "BY", "OUTCOME", "", "", "", "CHANGE"]
    : ["GEN", "WHEN", "BY", "OUTCOME", "TOOK", steps, wide ? "HASH" : "", "CHANGE"];
  return table([header, ...rows]);
}

function stepsText({ steps = [], held = [], step, outcome }: HistoryRow): string {
  const marked = (name: string): string =>
    name === step && outcome === "failed" ? `${name} (failed)` : name;
  return [...steps.map(marked), ...held.map((name) => `${name} (held)`)].join(", ");
}

export function authorText({ managers, reasons, approval }: HistoryRow, wide?: boolean): string {
  if (managers.length > 1 && !wide) return `${managers.length} writers`;
  return managers.join(", ") || approval?.by || (reasons.includes("triggered") ? "trigger" : "-");
}

export function outcomeCell({
  outcome,
  failures,
  evidence,
}: Pick<HistoryRow, "outcome" | "failures" | "evidence">): Cell {
  const inferred =
    evidence === "inferred" && !["waiting", "superseded", "seen"].includes(outcome) ? " (inferred)" : "";
  return [
    `${outcome}${outcome === "failed" && failures > 1 ? ` ×${failures}` : ""}${inferred}`,
    OUTCOME_PAINT[outcome],
  ];
}

export function changeLines(entry: HistoryRow, wide?: boolean): string[] {
  const { changes, moreChanges, outcome, count, message, failures } = entry;
  const arrow = outcome === "flapping" ? "⇄" : undefined;
  const parts = changes.slice(0, wide ? undefined : MAX_CHANGES).map((change) => {
    const whole = entry.wholeChanges?.find(({ path }) => path === change.path) ?? change;
    // The lines of a value that history has only the start of would be taken for all that changed.
    return whole === change && isCut(change) ? [change] : changesWithin(whole);
  });
  const shown = parts.flatMap((within) => within.slice(0, wide ? undefined : MAX_WITHIN));
  const more = changes.length - parts.length + parts.flat().length - shown.length + moreChanges;
  const [first = occasion(entry), ...rest] = shown.map(
    (change) => `${change.path} ${signedText(change, wide ? 5 * VALUE_LIMIT : VALUE_LIMIT, arrow)}`,
  );
  return [
    count > 1 ? `${first}, ${count} times` : first,
    ...rest,
    ...(more > 0 ? [`and ${more} more`] : []),
    ...(shown.length > 0 && entry.switched !== "paused" ? remarks(entry) : []),
    ...(entry.changeCause ? [`(change-cause: ${entry.changeCause})`] : []),
    ...approvalLines(entry),
    ...(message && outcome !== "applied" && outcome !== "flapping" ? [`(${message})`] : []),
    ...(outcome === "applied" && failures > 0 ? [`(after failing ×${failures})`] : []),
  ];
}

function remarks({ reverts, switched, sameAs, action }: HistoryRow): string[] {
  if (switched) return [`(${switched})`];
  if (reverts !== undefined) return [`(reverts generation ${reverts})`];
  if (sameAs !== undefined) return [`(back to revision ${sameAs})`];
  return action === "initial" ? ["(nothing was applied before)"] : [];
}

function approvalLines({ approval }: HistoryRow): string[] {
  if (!approval) return [];
  const steps = listed(approval.steps, approval.steps.length);
  return [approval.skip ? `(${approval.by} counted ${steps} as done)` : `(${approval.by} approved ${steps})`];
}

/** For work that no visible edit caused. */
function occasion(entry: HistoryRow): string {
  const { action, reasons, outcome, firstGeneration = 1, revision = 1 } = entry;
  if (action === "delete") return "(deletion)";
  if (revision > 1 && action === "initial") return "(earlier revisions are not kept)";
  const [origin = "first seen"] = reasons;
  if (action === "initial" && (origin !== "created" || firstGeneration === 1)) return `(${origin})`;
  const [remark] = remarks(entry);
  if (remark) return remark;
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
    revisions: entries.map(rowItem),
  };
}

export function rowItem({ at, wholeChanges: _, ...row }: HistoryRow): object {
  return { ...row, time: timestamp(at) };
}
