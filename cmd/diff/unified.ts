import chalk from "chalk";
import { structuredPatch } from "diff";
import { equalJson, type Json } from "../../lib/diff/json.ts";
import { type Path, parsePath, selects } from "../../lib/diff/path.ts";
import { mapChildren } from "../../lib/diff/select.ts";
import { HIDDEN } from "../../lib/secrets/mask.ts";
import type { Difference } from "../../lib/status/changes/difference.ts";
import { halfAppliedLines, sideText } from "../output/diff.ts";
import { printable } from "../output/printable.ts";
import { toYaml } from "../output/yaml.ts";

// Past this the search for the shortest diff is quadratic, and nobody reads the result line by line.
const MAX_EDITS = 5000;

/** Both views as YAML, masked so that a hidden value that changed still differs. */
export function yamlSides(difference: Difference): [string, string] {
  const { from, to, changes, redacted, halfApplied } = difference;
  const [before, after] = [from?.view ?? {}, to?.view ?? {}];
  // Where both sides of a change, or of a move, were masked alike, the YAML would not differ.
  const paths = changes
    .filter(
      (change) => change.op === "move" || (change.op === "replace" && equalJson(change.old, change.new)),
    )
    .map(({ path }) => parsePath(path));
  const text = (view: Json, word: string): string => {
    const marked = mark(view, paths, word);
    return equalJson(marked, {}) ? "" : toYaml(marked, { sorted: true });
  };
  const comments = [
    ...redacted.map((path) => `${printable(path)} is redacted, and may have changed`),
    ...halfAppliedLines(halfApplied),
  ];
  return [text(before, "before"), text(after, "after") + comments.map((line) => `# ${line}\n`).join("")];
}

export function unifiedLines(name: string, difference: Difference): string[] {
  const [before, after] = yamlSides(difference);
  const options = { context: 3, maxEditLength: MAX_EDITS };
  const hunks = structuredPatch("", "", before, after, "", "", options)?.hunks ?? [rewrite(before, after)];
  const title = (sign: string, side: Difference["from"]): string =>
    chalk.bold(`${sign} ${printable(name)}\t${side ? sideText(side) : ""}`);
  const range = (start: number, count: number): string => `${count === 0 ? start - 1 : start},${count}`;
  const paint = (line: string): string =>
    line[0] === "+" ? chalk.green(line) : line[0] === "-" ? chalk.red(line) : line;
  return [
    title("---", difference.from),
    title("+++", difference.to),
    ...hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      chalk.cyan(`@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`),
      ...lines.map(paint),
    ]),
  ];
}

type Hunk = { oldStart: number; oldLines: number; newStart: number; newLines: number; lines: string[] };

function rewrite(before: string, after: string): Hunk {
  const signed = (sign: string, text: string): string[] =>
    text
      .split("\n")
      .slice(0, -1)
      .map((line) => sign + line);
  const [removed, added] = [signed("-", before), signed("+", after)];
  return {
    oldStart: 1,
    oldLines: removed.length,
    newStart: 1,
    newLines: added.length,
    lines: [...removed, ...added],
  };
}

/** Marks the hidden values at these paths. */
function mark(value: Json, paths: Path[], word: string): Json {
  if (paths.length === 0) return value;
  const here = paths.some(({ length }) => length === 0);
  if (typeof value === "string") return here ? value.replaceAll(HIDDEN, `(hidden, ${word})`) : value;
  const marked = mapChildren(value, (place, child) => {
    const inner = paths.filter(([head]) => head === undefined || selects(head, place, child));
    return mark(
      child,
      inner.map((path) => path.slice(1)),
      word,
    );
  });
  return marked ?? value;
}
