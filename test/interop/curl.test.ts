import { readFileSync } from "node:fs";
import test from "ava";
import { execa } from "execa";
import { inRepo } from "../examples/rig.ts";
import { startControlPlane } from "../harness/control-plane.ts";

test("the curl guide's commands run, and print what it shows", async (t) => {
  const cluster = await startControlPlane();
  t.teardown(() => cluster.stop());
  const guide = readFileSync(inRepo("docs/guides/curl.md"), "utf8");
  const blocks = (language) =>
    [...guide.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\`$`, "gms"))]
      .map(([, text]) => text)
      .join("");
  // If a command fails, the sidecar would outlive the shell.
  const script = `trap 'kill "$sidecar" 2>/dev/null || true' EXIT\n${blocks("sh")}`;
  const { stdout } = await execa("sh", ["-ec", script], {
    cwd: inRepo(""),
    env: { ...cluster.env, TMPDIR: cluster.dir },
  });
  const json = (text) => text.split("\n").filter((line) => line.startsWith("{"));
  t.is(json(stdout).length, 9);
  t.deepEqual(json(stdout), json(blocks("json")));
});
