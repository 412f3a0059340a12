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
    tableOf("explain.md", "| Label |").map(([, name]) => name),
    FINDING_NAMES.map((name) => `\`${name}\``),
  );
});

test("the table of profiles has each one's pauses and trigger", (t) => {
  const rows = tableOf("profiles.md", "| Profile |");
  t.deepEqual(
    rows.map(([name]) => name),
    [...PROFILES.map(({ name }) => name), "Any other"],
  );
  for (const [index, { name, paused = [], trigger, triggerHarm, triggerIgnored }] of PROFILES.entries()) {
    const [pauses, request] = rows[index].slice(-2);
    const named = [...pauses.matchAll(/`([^`=]+)[^`]*`/g)].map(([, key]) => key);
    t.deepEqual(
      named,
      paused.map((pause) => ("spec" in pause ? `spec.${pause.spec}` : pause.annotation)),
      name,
    );
    const guarded = Boolean(triggerHarm ?? triggerIgnored);
    t.is(request.includes("--force"), guarded, name);
    t.true(request.includes(trigger?.annotation ?? (trigger ? "Any" : guarded ? "" : "Not known")), name);
  }
});
