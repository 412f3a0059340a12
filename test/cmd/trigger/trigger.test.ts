import test from "ava";
import { TRIGGER_ANNOTATION } from "../../../lib/api/annotations.ts";
import { type ControlPlane, startControlPlane } from "../../harness/control-plane.ts";
import { eventually } from "../../harness/eventually.ts";
import { annotate, annotation, applied, viewRole } from "../buckets.ts";
import { lastLine, running, triggering } from "../running.ts";
import { golden } from "../screens/golden.ts";
import { BUCKET_CRD, stage } from "../screens/stage.ts";

let cluster: ControlPlane;
test.before(async () => {
  cluster = await startControlPlane();
  await cluster.apply(BUCKET_CRD);
  await cluster.apply(viewRole("patch"));
});
test.after.always(() => cluster?.stop());

test.serial("trigger --wait shows progress, and passes when the requested work has succeeded", async (t) => {
  const { s, sidecar } = await applied(t, cluster, "success", "photos");
  const command = await triggering(s, "bucket/photos");
  const plan = await sidecar.reconcile("photos", "pending", { progress: "op-7f3a" });
  t.deepEqual(plan.reasons, ["triggered"]);
  await command.says(/op-7f3a/);
  await sidecar.reconcile("photos");
  const { exitCode, stdout, stderr } = await command.done;
  t.is(exitCode, 0);
  t.is(stdout, "bucket/photos reconciled: reported by the operator");
  golden(t, "trigger-progress", stderr);
});

test.serial(
  "a paused object, a failing one and an ignored request end in three different ways",
  async (t) => {
    const { s, sidecar } = await applied(t, cluster, "three", "paused", "failing", "ignored");
    await s.edit("paused", { suspend: true });
    const paused = await s.run("trigger bucket/paused --wait");

    await s.edit("failing", { tier: "gold" });
    await sidecar.reconcile("failing", "failed", { message: "an error from before the request" });
    const command = await triggering(s, "bucket/failing");
    await sidecar.reconcile("failing", "failed", { message: "AccessDenied: kms:CreateGrant" });
    const failing = await command.done;

    const ignored = await s.run("trigger bucket/ignored --wait --timeout 1s");
    const results = [paused, failing, ignored];
    t.deepEqual(
      results.map(({ exitCode, stdout }) => [exitCode, stdout]),
      [
        [4, ""],
        [3, ""],
        [5, ""],
      ],
    );
    golden(t, "trigger-outcomes", results.map(lastLine).join("\n"));
  },
);

test.serial("work that began between two requests answers only the first", async (t) => {
  const { s, sidecar } = await applied(t, cluster, "two", "photos");
  const first = await triggering(s, "bucket/photos");
  const plan = await sidecar.begin("photos");
  const second = await triggering(s, "bucket/photos");
  await sidecar.finish(plan);
  await second.says(/must end first[\s\S]*waiting for the operator/);
  t.false(second.ended());
  await sidecar.reconcile("photos", "failed", { message: "quota" });
  const screens = (await Promise.all([first.done, second.done])).map(({ stderr, stdout, exitCode }) =>
    [stderr, stdout, `exit ${exitCode}`].filter(Boolean).join("\n"),
  );
  golden(t, "trigger-two-people", screens.join("\n\n"));
});

test.serial("work that began after two requests answers both, though it saw only the later", async (t) => {
  const { s, sidecar } = await applied(t, cluster, "both", "photos");
  const earlier = await s.edit("photos", { tier: "gold" }).then(() => sidecar.begin("photos"));
  const commands = await Promise.all([triggering(s, "bucket/photos"), triggering(s, "bucket/photos")]);
  await sidecar.finish(earlier);
  for (const command of commands) await command.says(/must end first[\s\S]*waiting for the operator/);
  await sidecar.reconcile("photos");
  for (const command of commands) t.is((await command.done).exitCode, 0);
});

test.serial("an old token that a tool puts back is no answer, though it is acknowledged", async (t) => {
  const { s, sidecar } = await applied(t, cluster, "revert", "photos");
  await annotate(s, "photos", TRIGGER_ANNOTATION, "9999-01-01T00:00:00Z");
  await sidecar.reconcile("photos");
  const command = await triggering(s, "bucket/photos --timeout 10s");
  await annotate(s, "photos", TRIGGER_ANNOTATION, "9999-01-01T00:00:00Z");
  const result = await command.done;
  t.is(result.exitCode, 5);
  t.regex(lastLine(result), /another writer took .* back/);
});

test.serial("unfinished work and a stopped sidecar time out, and a deletion ends the wait", async (t) => {
  const { s, sidecar } = await applied(t, cluster, "late", "slow", "doomed", "alone");
  await s.edit("slow", { tier: "gold" });
  await sidecar.reconcile("slow", "pending", { progress: "op-1" });
  const slow = await s.run("trigger bucket/slow --wait --timeout 1s");
  t.is(slow.exitCode, 6);
  t.regex(lastLine(slow), /timed out: work from before the request must end first: operation op-1/);

  const doomed = await triggering(s, "bucket/doomed");
  await cluster.kubectl(["delete", "bucket", "doomed", "-n", "late"]);
  t.is((await doomed.done).exitCode, 8);

  await sidecar.stop();
  const alone = await s.run("trigger bucket/alone --wait --timeout 1s");
  t.is(alone.exitCode, 6);
  t.regex(lastLine(alone), /its sidecar is down/);
});

test.serial("an error's escape codes and credentials do not reach the terminal", async (t) => {
  const { s, sidecar } = await applied(t, cluster, "escapes", "photos");
  const command = await triggering(s, "bucket/photos");
  await sidecar.reconcile("photos", "failed", { message: "\u001b[2Jbad\nlogin hunter2-hunter2 \u009b" });
  t.is(lastLine(await command.done), "error: bucket/photos: failed: \\u001b[2Jbad\\nlogin (hidden) \\u009b");
});

test.serial(
  "without the right to the records the request is made, and cannot be known until the stamp answers",
  async (t) => {
    const { s } = await applied(t, cluster, "rights", "photos");
    await eventually(async () => (await s.get("photos")).status?.lastApplied);
    const env = { KUBECONFIG: await cluster.viewerKubeconfig() };
    const result = await s.run("trigger bucket/photos --wait --timeout 0", { env });
    t.is(result.exitCode, 7);
    t.regex(lastLine(result), /its stamp has not acknowledged it, and you may not/);
    t.truthy(await annotation(s, "photos"));
  },
);

test.serial(
  "a selector triggers what it matches, a dry run nothing, and a bare type needs --all",
  async (t) => {
    const s = await stage(t, cluster, "select");
    for (const name of ["a", "b", "c"]) await s.create(name, { name }, { labels: { app: name } });
    const tokens = () => Promise.all(["a", "b", "c"].map((name) => annotation(s, name)));
    const dryRuns = {
      "buckets -l app=a --dry-run": "dry run",
      "--dry-run bucket/a": "dry run",
      "bucket a --dry-run=server": "server dry run",
    };
    for (const [words, strategy] of Object.entries(dryRuns)) {
      t.is(
        (await s.run(`trigger ${words}`)).stdout,
        `bucket/a triggered by ${TRIGGER_ANNOTATION} (${strategy})`,
      );
    }
    for (const words of [
      "",
      " buckets",
      " bucket/a --dry-run --wait",
      " bucket/a --timeout 1s",
      " bucket/a --wait --timeout soon",
    ]) {
      t.is((await s.run(`trigger${words}`)).exitCode, 2);
    }
    t.is((await s.run("trigger buckets -l app=none")).exitCode, 1);
    t.deepEqual(await tokens(), [undefined, undefined, undefined]);

    t.is((await s.run("trigger buckets -l app!=b")).exitCode, 0);
    const some = await tokens();
    t.deepEqual(some.map(Boolean), [true, false, true]);
    t.is((await s.run("trigger buckets --all")).exitCode, 0);
    t.is(new Set([...some, ...(await tokens())]).size, 6);

    const missing = await s.run("trigger buckets nope b");
    t.like(missing, { exitCode: 1, stdout: `bucket/b triggered by ${TRIGGER_ANNOTATION}` });
    t.is((await s.get("b")).metadata.generation, 1);
  },
);

test.serial(
  "an operator that acknowledges nothing is not called a success, though it is Ready",
  async (t) => {
    const s = await stage(t, cluster, "silent");
    await s.create("photos", { name: "photos" });
    await s.setReady("photos");
    const result = await s.run("trigger bucket/photos --wait");
    t.is(result.exitCode, 7);
    golden(t, "trigger-unknown", result.stderr);
  },
);

test.serial(
  "with two operators, trigger --wait needs both to succeed, unless --operator picks one",
  async (t) => {
    const { s, sidecar } = await applied(t, cluster, "pair", "photos");
    const backup = await s.sidecar({ operator: "backup" });
    await backup.reconcile("photos");
    const both = running(s.run("trigger bucket/photos --wait"));
    await both.says(/waiting for the operator/);
    await sidecar.reconcile("photos");
    await backup.reconcile("photos", "failed", { message: "vault is full" });
    const { exitCode, stdout, stderr } = await both.done;
    t.is(exitCode, 3);
    t.regex(stdout, /^bucket\/photos \(operator \S*pair-operator\) reconciled[^\n]*$/);
    t.regex(stderr, /backup\): failed: vault is full/);

    const one = await triggering(s, "bucket/photos --operator pair-operator");
    await sidecar.reconcile("photos");
    t.is((await one.done).exitCode, 0);
  },
);

test.serial("trigger -f --wait answers for each object in the file", async (t) => {
  const { s, sidecar } = await applied(t, cluster, "file", "a", "b", "other");
  const input = JSON.stringify({
    apiVersion: "v1",
    kind: "List",
    items: [await s.get("a"), await s.get("b")],
  });
  const command = running(s.run("trigger -f - --wait", { input }));
  await command.says(/waiting for the operator/);
  await sidecar.reconcile("a");
  await command.says(/bucket\/a reconciled/);
  t.false(command.ended());
  await sidecar.reconcile("b");
  t.is((await command.done).exitCode, 0);
  t.is(await annotation(s, "other"), undefined);
});

test.serial("status, diff, history and a preview name steps, and trigger --step runs one", async (t) => {
  const s = await stage(t, cluster, "steps");
  const sidecar = await s.sidecar({ track: ["buckets.demo.example.com"] });
  const declared = (secret) => [
    { name: "seed", on: ["spec.name"], resyncAfter: "never" },
    { name: "retention", on: ["spec.retentionDays"] },
    { name: "password", on: ["spec.name"], inputs: { secret } },
  ];
  const begin = (secret = "1") =>
    eventually(async () => {
      const { body } = await sidecar.post("/v1/begin", {
        object: await s.get("photos"),
        steps: declared(secret),
      });
      return body.attempt && body;
    });
  const out = async (words, options) => (await s.run(words, options)).stdout;
  await s.create("photos", { name: "photos", retentionDays: 1 });
  await sidecar.finish(await begin());

  const { apiVersion, kind } = await s.get("photos");
  const input = JSON.stringify({ apiVersion, kind, metadata: { name: "photos" }, spec: { name: "videos" } });
  t.regex(await out("diff --preview -f -", { input }), /^Steps to run: seed, password$/m);

  await s.edit("photos", { retentionDays: 2 });
  t.regex(await out("status buckets"), /Pending .*not picked up generation 2; to run: retention$/m);
  await sidecar.finish(await begin("2"), "failed", {
    step: "retention",
    message: "too short",
    terminal: true,
  });
  t.regex(
    await out("status buckets"),
    /step retention \(stalled\): too short; to run: password \(input secret changed\)$/m,
  );
  t.regex(
    await out("diff bucket/photos"),
    /^Steps to run: retention \(stalled\), password \(input secret changed\)$/m,
  );
  t.regex(await out("history bucket/photos"), /failed .*retention \(failed\), password /);
  t.is((await s.run("wait bucket/photos --timeout 1h")).exitCode, 3);
  await s.edit("photos", { retentionDays: 30 });
  await sidecar.finish(await begin("2"));

  const mistyped = await s.run("trigger bucket/photos --step sed");
  t.like(mistyped, { exitCode: 1, stdout: "" });
  t.regex(mistyped.stderr, /no step sed; its steps are seed, retention and password/);
  const command = await triggering(s, "bucket/photos --step seed");
  const plan = await begin("2");
  t.deepEqual(
    plan.steps.map(({ name }) => name),
    ["seed"],
  );
  await sidecar.finish(plan);
  t.is((await command.done).exitCode, 0);

  // A second request must not cancel one that is still unanswered.
  await s.run("trigger bucket/photos --step seed");
  await s.run("trigger bucket/photos");
  t.deepEqual(
    (await begin("2")).steps.map(({ name }) => name),
    ["seed", "retention", "password"],
  );
});
