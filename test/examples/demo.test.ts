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
const ranIn = (number) => /^Costly steps that ran: (.*)$/m.exec(step(number))[1];

test.serial("it shows the steps, and a Bucket applied, with the hashes in its status", (t) => {
  t.regex(step(1), /^steps\.step\("seed"/m);
  t.regex(step(1), /^photos +Applied /m);
  t.regex(step(1), /"fields":\{.*"hash":"sha256:[0-9a-f]{64}"/);
  t.deepEqual([ranIn(1), cloudAfter(1)], ["storage, seed, access, password", "photos-v1"]);
});

test.serial("it shows an edit and a rotated Secret running one step each", (t) => {
  t.deepEqual([ranIn(2), ranIn(3)], ["password", "password"]);
});

test.serial("it shows a failed edit stopping, and its step running again after a revert", (t) => {
  t.regex(step(4), /^photos +(Stalled|Failed) .*platinum/m);
  t.regex(step(5), /^photos +Applied /m);
  t.deepEqual([ranIn(4), ranIn(5)], ["storage", "storage"]);
});

test.serial("it shows a rename waiting in diff, and then cleaning up the old bucket", (t) => {
  t.regex(step(6), /^photos +Pending /m);
  t.regex(step(6), /spec\.name +"photos-v1" → "photos-v2"/);
  t.regex(step(7), /^photos +Applied /m);
  t.is(cloudAfter(7), "photos-v2");
});

test.serial("it shows a bad release stopping at three Buckets, and its rollback mending those alone", (t) => {
  const reached = (number) => /^The step ran on (\d+) of 12 buckets: (.*)$/m.exec(step(number)).slice(1);
  t.is(reached(8)[0], "3");
  t.regex(step(8), /access, version 3: 0 of 12 done.* 3 failed/);
  t.deepEqual(reached(9), reached(8));
  t.is(step(9).match(/^\S+ +Applied /gm).length, 12);
});

test.serial("--keep prints what another shell needs, and Ctrl-C removes everything", async (t) => {
  const exports = output.match(/^export .*$/gm).join("\n");
  const { stdout } = await execa("sh", [
    "-ec",
    `${exports}\nkubectl reconcile history bucket/photos\necho "$KUBECONFIG"`,
  ]);
  t.regex(stdout, /platinum/);
  demo.kill("SIGINT");
  t.is((await demo).exitCode, 0);
  t.false(existsSync(stdout.split("\n").at(-1)));
});
