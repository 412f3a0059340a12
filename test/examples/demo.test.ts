import { existsSync } from "node:fs";
import test from "ava";
import { execa } from "execa";
import { eventually } from "../harness/eventually.ts";
import { inRepo } from "./rig.ts";

// One run with --keep, which does all that the plain run does first.
const demo = execa(process.execPath, ["--import=tsx", "scripts/demo.ts", "--keep"], {
  cwd: inRepo(""),
  env: { FORCE_COLOR: "0" },
  all: true,
  reject: false,
});
let output = "";
demo.all.setEncoding("utf8").on("data", (text) => {
  output += text;
});
test.before(async (t) => {
  await eventually(() => output.includes("Ctrl-C") || demo.exitCode !== null, { timeoutMs: 280_000 });
  t.is(demo.exitCode, null, output);
});
test.after.always(() => demo.kill());

const step = (number) => output.split(/^(?=\d\. |Still running)/m)[number];
const cloudAfter = (number) => /^Buckets in the cloud: (.*)$/m.exec(step(number))[1];

test.serial("it shows a Bucket applied, with the hash in its status", (t) => {
  t.regex(step(1), /^photos +Applied /m);
  t.regex(step(1), /"hash":"sha256:[0-9a-f]{64}"/);
  t.is(cloudAfter(1), "photos-v1");
});

test.serial("it shows an edit waiting in diff", (t) => {
  t.regex(step(2), /^photos +Pending /m);
  t.regex(step(2), /spec\.name +"photos-v1" → "photos-v2"/);
});

test.serial("it shows a rename cleaning up the old bucket", (t) => {
  t.regex(step(3), /^photos +Applied /m);
  t.is(cloudAfter(3), "photos-v2");
});

test.serial("it shows a failed edit reverted and still repaired", (t) => {
  t.regex(step(4), /^photos +Failed .*platinum/m);
  t.is(cloudAfter(4), "photos-tmp, photos-v2");
  t.regex(step(5), /^photos +Applied /m);
  t.is(cloudAfter(5), "photos-v2");
});

test.serial("--keep prints what another shell needs, and Ctrl-C removes everything", async (t) => {
  const exports = output.match(/^export .*$/gm).join("\n");
  const { stdout } = await execa("sh", [
    "-ec",
    `${exports}\nkubectl reconcile history bucket/photos\necho "$KUBECONFIG"`,
  ]);
  t.regex(stdout, /failed.*\n?.*photos-tmp/);
  demo.kill("SIGINT");
  t.is((await demo).exitCode, 0);
  t.false(existsSync(stdout.split("\n").at(-1)));
});
