// Each tutorial's `sh` blocks run as they stand on the demo's cluster, and must print its `text` blocks.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import test from "ava";
import { execa } from "execa";
import { marked } from "marked";
import { run } from "../examples/rig.ts";
import { eventually } from "../harness/eventually.ts";

const FOLDER = "docs/tutorials";
const TMPDIR = mkdtempSync(join(tmpdir(), "tutorials-"));

const demo = run([process.execPath, "--import=tsx", "scripts/demo.ts", "--no-story"], {});
test.after.always(async () => {
  await demo.stop();
  rmSync(TMPDIR, { recursive: true });
});

/** A line without what differs between runs: ages, counts of tries, and the padding that follows from them. */
const steady = (line: string): string =>
  line
    .replace(/\b\d+(\.\d+)?(m?s|m)\b/g, "AGE")
    .replace(/ \(\d+ tries\)/, "")
    .replace(/\s+/g, " ")
    .trim();

for (const page of readdirSync(FOLDER)) {
  test.serial(`the commands of ${page} run, and print what it shows`, async (t) => {
    await eventually(() => demo.log.some((line) => line.startsWith("export PATH")), { timeoutMs: 240_000 });
    const tokens = marked.lexer(readFileSync(join(FOLDER, page), "utf8"));
    const blocks = (language) => tokens.filter(({ lang }) => lang === language).map(({ text }) => text);
    t.deepEqual(blocks("console"), ["$ npm run demo -- --no-story"]);

    const script = [
      "exec 2>&1",
      "trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT",
      ...demo.log.filter((line) => line.startsWith("export ")),
      ...blocks("sh"),
    ].join("\n");
    const env = { TMPDIR, KUBECACHEDIR: TMPDIR, KUBERC: "off", NO_COLOR: "1" };
    const { stdout, exitCode } = await execa("bash", ["-ec", script], { env, reject: false });
    t.is(exitCode, 0, stdout);

    const printed = stdout.split("\n").map(steady);
    let at = 0;
    for (const line of blocks("text").join("\n").split("\n").map(steady).filter(Boolean)) {
      at = printed.indexOf(line, at) + 1;
      t.true(at > 0, `it did not print, in its place: ${line}\n\n${stdout}`);
    }
  });
}
