import chalk from "chalk";
import { type StructuredPatchHunk, structuredPatch } from "diff";
import type { Difference } from "../../lib/history/difference.ts";
import { equalJson, type Json } from "../../lib/json/json.ts";
import { type Path, parsePath, selects } from "../../lib/json/path.ts";
import { mapChildren } from "../../lib/json/select.ts";
import { HIDDEN, isMarkedCopy, marksNew } from "../../lib/secrets/shapes.ts";
import { printable } from "../output/printable.ts";
import { toYaml } from "../output/yaml.ts";
import { halfAppliedLines, sideText } from "../render/diff.ts";

// Past this the search for the shortest diff is quadratic, and nobody reads the result line by line.
const MAX_EDITS = 5000;

/** Both views as YAML, masked so that a hidden value that changed still differs. */
export function yamlSides(difference: Difference): [string, string] {
  const { from, to, changes, redacted, halfApplied } = difference;
  const [before, after] = [from?.view ?? {}, to?.view ?? {}];
  // Where both sides of a change, or of a move, were masked alike, the YAML would not differ.
  const alike = changes
    .filter(
      (change) => change.op === "move" || (change.op === "replace" && equalJson(change.old, change.new)),
    )
    .map(({ path }) => parsePath(path));
  const marksOf = (word: string): Mark[] =>
    alike.map((path) => ({ path, apply: (text) => text.replaceAll(HIDDEN, `(hidden, ${word})`) }));
  // Where a string changed in a hidden part and elsewhere too, only the change says so.
  const partly = changes
    .filter((change) => marksNew(change.new))
    .map(
      ({ path, new: marked }): Mark => ({
        path: parsePath(path),
        apply: (text) => (isMarkedCopy(marked, text) ? String(marked) : text),
      }),
    );
  const text = (view: Json, marks: Mark[]): string => {
    const marked = mark(view, marks);
    return equalJson(marked, {}) ? "" : toYaml(marked, { sorted: true });
  };
  const comments = [
    ...redacted.map((path) => `${printable(path)} is redacted, and may have changed`),
    ...halfAppliedLines(halfApplied),
  ];
  return [
    text(before, marksOf("before")),
    text(after, [...partly, ...marksOf("after")]) + comments.map((line) => `# ${line}\n`).join(""),
  ];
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

function rewrite(before: string, after: string): StructuredPatchHunk {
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

/** Rewrites each string at or under `path`. */
type Mark = { path: Path; apply: (text: string) => string };

function mark(value: Json, marks: Mark[]): Json {
  if (marks.length === 0) return value;
  if (typeof value === "string")
    return marks.reduce((text, { path, apply }) => (path.length === 0 ? apply(text) : text), value);
  const marked = mapChildren(value, (place, child) => {
    const inner = marks.filter(({ path: [head] }) => head === undefined || selects(head, place, child));
    return mark(
      child,
      inner.map(({ path, apply }) => ({ path: path.slice(1), apply })),
    );
  });
  return marked ?? value;
}
