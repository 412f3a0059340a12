import { readFileSync } from "node:fs";
import test from "ava";
import { execa } from "execa";
import { inRepo } from "../examples/rig.ts";
import { startControlPlane } from "../harness/control-plane.ts";

const cluster = await startControlPlane();
test.after.always(() => cluster.stop());

for (const [which, file] of [
  ["today's", "docs/guides/curl.md"],
  ["the 0.1.0", "test/interop/curl-released.md"],
]) {
  test.serial(`the commands of ${which} curl guide run, and print what it shows`, async (t) => {
    t.teardown(() => cluster.kubectl(["delete", "crd", "--all"]));
    const guide = readFileSync(inRepo(file), "utf8");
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
    t.true(json(stdout).length >= 9);
    t.deepEqual(json(stdout), json(blocks("json")));
  });
}
