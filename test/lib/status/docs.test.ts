import { readFileSync } from "node:fs";
import test from "ava";
import { FINDING_NAMES } from "../../../lib/explain/findings/catalogue.ts";
import { PROFILES } from "../../../lib/status/profiles/catalogue.ts";

/** The rows of the table whose header starts so, as cells. */
function tableOf(page: string, header: string): string[][] {
  const text = readFileSync(new URL(`../../../docs/${page}`, import.meta.url), "utf8");
  const [table] = text.slice(text.indexOf(header)).split("\n\n");
  return table
    .trimEnd()
    .split("\n")
    .slice(2)
    .map((line) =>
      line
        .split("|")
        .slice(1, -1)
        .map((cell) => cell.trim()),
    );
}

test("the page on explain lists every finding, in the order of the screen", (t) => {
  t.deepEqual(
    tableOf("reference/explain.md", "| Label |").map(([, name]) => name),
    FINDING_NAMES.map((name) => `\`${name}\``),
  );
});

test("the table of profiles lists each one, in the catalogue's order", (t) => {
  const rows = tableOf("reference/profiles.md", "| Profile |");
  t.deepEqual(
    rows.map(([name]) => name),
    [...PROFILES.map(({ name }) => name), "Any other"],
  );
});
