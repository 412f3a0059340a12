import { stripVTControlCharacters } from "node:util";
import chalk from "chalk";
import widthOf from "string-width";
import wrapAnsi from "wrap-ansi";
import { STATES } from "../../../lib/status/state.ts";
import { withoutMiddle } from "../../../lib/text/middle.ts";
import { printable } from "../../output/printable.ts";
import { cut } from "../../output/table.ts";
import { HEALTH_PAINT, STATE_PAINT, sinceText } from "../../render/status.ts";
import type { Column, Listing, Row } from "./board.ts";
import type { OpenPage, Screen } from "./screen.ts";

type Frame = {
  columns: number;
  lines: number;
  now: number;
  /** What is being watched. */
  title: string;
  namespaces: boolean;
  /** Why the rows may be out of date or incomplete. */
  warning?: string;
  rollouts?: string[];
};

type Layout = [column: Column | "for", width: number][];

const MIN_WHY = 28;
// The selected row's details have more of it.
const LEAST_WHY = 12;
// What a name keeps for the sake of WHY, and when even the other columns do not fit.
const KEPT = { namespace: 10, name: 20, operator: 12, least: 9 };
// A label of `explain` with its padding, the padding alone, or the sign of a change.
const LABEL = /^(?:(?:[A-Z][a-z]+(?: [a-z]+)?)? {2,}|[-+~>?] )/;
const FOR_WIDTH = 4;
const DETAIL_LINES = 2;
const WRAP_SLACK = 16;
// Below this, rows are worth more than the selected one's details.
const MIN_LINES_FOR_DETAIL = 12;

/** Exactly `lines` lines, none wider than `columns`. Only the rows on show cost anything. */
export function frameLines(screen: Screen, frame: Frame): string[] {
  const warning = frame.warning ? [chalk.red(printable(frame.warning))] : [];
  const rollouts = (frame.rollouts ?? []).map((line) => chalk.cyan(printable(line)));
  const bottom = [
    ...(screen.open ? [] : [...rollouts, ...details(screen.row, frame)]),
    ...warning,
    ...footer(screen, frame),
  ];
  screen.height = Math.max(frame.lines - bottom.length - 2, 1);
  const top = screen.open ? page(screen, screen.open, frame) : list(screen, frame);
  const filler = Array(Math.max(frame.lines - top.length - bottom.length, 0)).fill("");
  return [...top, ...filler, ...bottom].slice(-frame.lines).map((line) => fit(line, frame.columns));
}

function list(screen: Screen, frame: Frame): string[] {
  const listing = screen.board.list(screen.filter);
  const { rows, counts } = listing;
  const { cursor, height } = screen;
  screen.top = Math.max(Math.min(screen.top, cursor, rows.length - height), cursor - height + 1, 0);
  const layout = layoutOf(listing, frame);
  const tally = STATES.filter((state) => counts.has(state)).map((state) =>
    STATE_PAINT[state](`${counts.get(state)} ${state}`),
  );
  const titled = [chalk.bold(printable(frame.title)), ...tally].join("  ");
  const summary = widthOf(titled) <= frame.columns ? titled : tally.join("  ");
  const header = `  ${layout.map(([column, width]) => cut(column.toUpperCase(), width).padEnd(width)).join("  ")}  WHY`;
  const shown = rows
    .slice(screen.top, screen.top + height)
    .map((row, index) => rowLine(row, layout, screen.top + index === cursor, frame));
  const nothing = screen.board.size > 0 ? "  Nothing matches the filter." : "  Nothing to show yet.";
  return [summary, chalk.dim(header), ...(rows.length > 0 ? shown : [nothing])];
}

/** Where room is short, READY, GEN, "(inferred)" and FOR go in turn, and then WHY. A name is cut last, as it is for pasting. */
function layoutOf({ widths }: Listing, { columns, namespaces }: Frame): Layout {
  const titled = (column: Column): Layout[number] => [column, Math.max(widths[column], column.length)];
  const names = [
    ...(namespaces && widths.namespace > 0 ? [titled("namespace")] : []),
    titled("name"),
    ...(widths.operator > 0 ? [titled("operator")] : []),
  ];
  const state = titled("state");
  const layout: Layout = [
    ...names,
    state,
    titled("health"),
    ["for", FOR_WIDTH],
    titled("gen"),
    titled("ready"),
  ];
  const room = (): number => columns - 2 - layout.reduce((sum, [, width]) => sum + width + 2, 0);
  for (let spare = 2; spare > 0 && room() < MIN_WHY; spare--) layout.pop();
  if (room() < MIN_WHY) state[1] = Math.min(state[1], Math.max(...STATES.map(({ length }) => length)));
  if (room() < MIN_WHY) layout.pop();
  while (room() < LEAST_WHY) {
    const spare = ([column, width]: Layout[number]): number =>
      width - KEPT[room() < "WHY".length ? "least" : (column as keyof typeof KEPT)];
    const longest = names.reduce((a, b) => (spare(b) > spare(a) ? b : a));
    if (spare(longest) <= 0) break;
    longest[1]--;
  }
  return layout;
}

function rowLine(row: Row, layout: Layout, selected: boolean, { now, columns }: Frame): string {
  const { assessment } = row.item;
  const { health } = assessment.health;
  const cells = layout.map(([column, width]) => {
    const text = column === "for" ? sinceText(assessment, now) : row[column] || "-";
    const cell = squeeze(column === "state" && text.length > width ? assessment.state : text, width).padEnd(
      width,
    );
    if (selected) return cell;
    if (column === "health" && health) return HEALTH_PAINT[health](cell);
    return column === "state" ? STATE_PAINT[assessment.state](cell) : cell;
  });
  // WHY starts with the cause, and the selected row's details have its end.
  const line = `${cells.join("  ")}  ${row.why.slice(0, columns)}`;
  // The mark shows the cursor where there is no colour.
  return selected
    ? chalk.inverse(`> ${line}${" ".repeat(Math.max(columns - 2 - widthOf(line), 0))}`)
    : `  ${line}`;
}

/** Generated names differ at their end. */
function squeeze(text: string, width: number): string {
  const tail = Math.floor(width / 2);
  return text.length <= width ? text : cut(text, width - tail) + text.slice(-tail);
}

function details(row: Row | undefined, { columns, lines, namespaces }: Frame): string[] {
  if (lines < MIN_LINES_FOR_DETAIL) return [];
  const name = row ? pastable(row, namespaces) : "";
  // Wrapping between words leaves the end of each line empty.
  const room = Math.max(columns * DETAIL_LINES - WRAP_SLACK - name.length, MIN_WHY);
  const text = row?.why ? `${chalk.bold(name)}: ${withoutMiddle(row.why, room)}` : chalk.bold(name);
  const wrapped = wrapAnsi(text, columns, { hard: true }).split("\n");
  const last = wrapped.slice(DETAIL_LINES - 1).join(" ");
  return [chalk.dim("─".repeat(columns)), ...wrapped.slice(0, DETAIL_LINES - 1), last];
}

/** Whole, and as `explain` takes it. */
function pastable({ item: { object }, typeAndName, operator }: Row, namespaces: boolean): string {
  const { namespace } = object.metadata;
  const where = namespaces && namespace ? ` -n ${namespace}` : "";
  return typeAndName + printable(where) + (operator && ` --operator ${operator}`);
}

function page({ height }: Screen, open: OpenPage, { columns }: Frame): string[] {
  const lines = (open.lines ?? ["Loading…"]).flatMap((line) => hang(line, columns));
  open.top = Math.max(Math.min(open.top, lines.length - height), 0);
  const end = Math.min(open.top + height, lines.length);
  const range = lines.length > height ? chalk.dim(`  lines ${open.top + 1}-${end} of ${lines.length}`) : "";
  const title = `${chalk.bold(`${open.page} ${printable(open.title)}`)}${range}`;
  return [title, chalk.dim("─".repeat(columns)), ...lines.slice(open.top, end)];
}

/** Wraps a line under its own text, past the label or sign that it starts with. A table's padding goes first. */
function hang(line: string, columns: number): string[] {
  if (widthOf(line) <= columns) return [line];
  const lead = LABEL.exec(stripVTControlCharacters(line))?.[0].length ?? 0;
  const indent = lead < columns / 2 ? lead : 0;
  const label = new RegExp(`^(?:(?:\u001b\\[[\\d;]*m)*[^\u001b]){${indent}}`).exec(line)?.[0] ?? "";
  const text = line.slice(label.length).replace(/ {3,}/g, "  ");
  const wrapped = wrapAnsi(text, columns - indent, { hard: true }).split("\n");
  return wrapped.map((part, index) => (index === 0 ? label : " ".repeat(indent)) + part);
}

function footer(screen: Screen, { columns, lines }: Frame): string[] {
  const { asking, message, typing, filter, open } = screen;
  const wrapped = (text: string): string[] => wrapAnsi(text, columns, { hard: true }).split("\n");
  if (asking) return wrapped(chalk.yellow(`${printable(asking.question)} [y/N]`));
  if (message)
    return wrapped((message.bad ? chalk.red : chalk.green)(printable(message.text))).slice(0, lines);
  const actions = `d diff  t trigger  ${screen.row?.item.assessment.pausedBy ? "r resume" : "p pause"}  u undo`;
  if (open) return [chalk.dim(`↑↓ scroll  e explain  ${actions}  esc back`)];

  const { rows } = screen.board.list(filter);
  const position = `${Math.min(screen.cursor + 1, rows.length)}/${rows.length}`;
  let keys = chalk.dim(`/ filter  enter explain  ${actions}  q quit`);
  if (typing) keys = `/${filter}█  ${chalk.dim("enter keep  esc clear")}`;
  else if (filter) keys = `/${filter}  ${chalk.dim(`esc clear  ${actions}  q quit`)}`;
  const gap = columns - widthOf(keys) - position.length;
  return [gap > 0 ? keys + " ".repeat(gap) + position : keys];
}

/** ink's own truncation overruns on double-width characters, and one wrapped row scrolls the whole screen. */
function fit(line: string, columns: number): string {
  if (widthOf(line) <= columns) return line;
  const [start] = wrapAnsi(line, columns - 1, { hard: true, wordWrap: false, trim: false }).split("\n");
  return `${start}…`;
}
