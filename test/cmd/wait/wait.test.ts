import test from "ava";
import { type ControlPlane, startControlPlane } from "../../harness/control-plane.ts";
import { eventually } from "../../harness/eventually.ts";
import { startProxy } from "../../harness/proxy.ts";
import { applied, viewRole } from "../buckets.ts";
import { lastLine, running } from "../running.ts";
import { golden } from "../screens/golden.ts";
import { BUCKET_CRD, stage } from "../screens/stage.ts";

let cluster: ControlPlane;
test.before(async () => {
  cluster = await startControlPlane();
  await cluster.apply(BUCKET_CRD);
  await cluster.apply(viewRole());
});
test.after.always(() => cluster?.stop());

test.serial("wait does not pass on an old generation, nor on work that an edit overtook", async (t) => {
  const { s, sidecar } = await applied(t, cluster, "old", "photos");
  t.is((await s.run("wait bucket/photos --timeout 0")).exitCode, 0);
  await s.edit("photos", { tier: "a" });
  t.is((await s.run("wait bucket/photos --timeout 0")).exitCode, 6);

  const command = running(s.run("wait bucket/photos"));
  await command.says(/not picked up generation 2/);
  const second = await sidecar.begin("photos");
  await command.says(/at work/);
  await s.edit("photos", { tier: "b" });
  await command.says(/not finished generation 2/);
  await sidecar.finish(second);
  await command.says(/not picked up generation 3/);
  await sidecar.reconcile("photos", "failed", { message: "quota \u001b[31mexceeded" });
  await command.says(/failing/);
  await sidecar.reconcile("photos");
  const { exitCode, stdout, stderr } = await command.done;
  t.is(exitCode, 0);
  golden(t, "wait-progress", `${stderr}\n${stdout}`);
});

test.serial(
  "wait does not pass on the record of an earlier object with the same name and spec",
  async (t) => {
    const { s, sidecar } = await applied(t, cluster, "again", "photos");
    await sidecar.stop();
    const { spec } = await s.get("photos");
    await cluster.kubectl(["delete", "bucket", "photos", "-n", "again"]);
    await s.create("photos", spec);
    const result = await s.run("wait bucket/photos --timeout 0");
    t.like(result, { exitCode: 6, stdout: "" });
    t.regex(result.stderr, /has not picked it up; its sidecar is down/);
  },
);

test.serial("each way of not being applied has its own message and exit code", async (t) => {
  const { s, sidecar } = await applied(t, cluster, "ways", "failed", "paused", "late", "held", "fine");
  await s.edit("failed", { tier: "a" });
  await sidecar.reconcile("failed", "failed", { message: "AccessDenied" });
  await s.edit("paused", { suspend: true });
  await s.edit("late", { tier: "a" });
  await s.patch("held", { metadata: { finalizers: ["demo.example.com/bucket"] } }, "bucket-operator");
  await cluster.kubectl(["delete", "bucket", "held", "-n", "ways", "--wait=false"]);
  await cluster.apply({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: "plain", namespace: "ways" },
  });

  const lines = [];
  for (const words of [
    "bucket/failed",
    "bucket/paused",
    "bucket/late",
    "cm/plain",
    "bucket/held",
    "bucket/nope",
  ]) {
    const result = await s.run(`wait ${words} --timeout 100ms`);
    lines.push(`${result.exitCode} ${result.stdout || lastLine(result)}`);
  }
  golden(t, "wait-outcomes", lines.join("\n"));
  t.like(await s.run("wait --all --timeout 0"), {
    exitCode: 3,
    stdout: "bucket/fine applied: generation 1, reported by the operator",
  });
  const fast = await s.run("wait buckets failed late --fail-fast --timeout 1h");
  t.is(fast.exitCode, 3);
  t.is(lastLine(fast), "Did not wait for 1 other object.");
  t.is((await s.run("wait buckets -l app=none")).exitCode, 1);
  t.is((await s.run("wait")).exitCode, 2);
});

test.serial("without a sidecar the status decides, once it has held for a moment", async (t) => {
  const s = await stage(t, cluster, "bare");
  await s.create("photos", { name: "photos" });
  await s.setReady("photos");
  await s.edit("photos", { tier: "a" });
  const command = running(s.run("wait bucket/photos"));
  await command.says(/not picked up generation 2/);
  await s.setReady("photos");
  await s.setReady("photos", "False", { reason: "Provisioning" });
  await command.says(/Provisioning/);
  await s.setReady("photos");
  t.like(await command.done, {
    exitCode: 0,
    stdout: "bucket/photos applied: generation 2, inferred from its status",
  });

  await s.setStatus("photos", { observedGeneration: 7 });
  t.is((await s.run("wait bucket/photos --timeout 0")).exitCode, 7);
});

test.serial("with only the view role, the stamp decides", async (t) => {
  const { s, sidecar } = await applied(t, cluster, "viewer", "photos");
  await eventually(async () => (await s.get("photos")).status.lastApplied);
  await s.edit("photos", { tier: "a" });
  const command = running(
    s.run("wait bucket/photos", { env: { KUBECONFIG: await cluster.viewerKubeconfig() } }),
  );
  await command.says(/generation 2/);
  await sidecar.reconcile("photos");
  t.like(await command.done, {
    exitCode: 0,
    stdout: "bucket/photos applied: generation 2, reported by the operator",
  });
});

test.serial("wait -f follows many objects on one watch, and outlasts a lost connection", async (t) => {
  const s = await stage(t, cluster, "many");
  const proxy = await startProxy(cluster);
  t.teardown(() => proxy.stop());
  const names = Array.from({ length: 12 }, (_, index) => `b${index}`);
  const manifests = [];
  for (const name of names) manifests.push(await s.create(name, { name }));
  await s.create("other", { name: "other" });
  const input = manifests.map((manifest) => JSON.stringify(manifest)).join("\n---\n");
  const command = running(s.run("wait -f -", { input, env: { KUBECONFIG: proxy.kubeconfig } }));
  await command.says(/Waiting for 12 of 12/);
  await eventually(() => proxy.requests.some(({ watch, status }) => watch && status));
  t.is(proxy.requests.filter(({ watch, path }) => watch && path.includes("/buckets")).length, 1);

  const lift = proxy.fault({ action: "reset" });
  proxy.resetWatches();
  await command.says(/retrying/);
  for (const name of names.slice(1)) await s.setReady(name);
  await cluster.kubectl(["delete", "bucket", "b0", "-n", "many"]);
  proxy.fault({ action: { status: 410 }, when: ({ watch }) => watch, times: 1 });
  lift();
  const { exitCode, stdout, stderr } = await command.done;
  t.is(exitCode, 8);
  t.is(stdout.split("\n").length, 11);
  t.regex(stderr, /bucket\/b0: deleted/);
});

test.serial("an object that two operators track is applied when both say so", async (t) => {
  const { s } = await applied(t, cluster, "pair", "photos");
  const backup = await s.sidecar({ operator: "backup" });
  await backup.reconcile("photos", "pending");
  t.is((await s.run("wait bucket/photos --timeout 0")).exitCode, 6);
  t.is((await s.run("wait bucket/photos --timeout 0 --operator pair-operator")).exitCode, 0);
  await backup.reconcile("photos");
  const { exitCode, stdout } = await s.run("wait bucket/photos");
  t.is(exitCode, 0);
  t.is(stdout.split("\n").length, 2);
});

test.serial("the Lease of a renamed sidecar does not hold wait up", async (t) => {
  const { s, sidecar } = await applied(t, cluster, "renamed", "photos");
  await sidecar.stop();
  const renamed = await s.sidecar({ operator: "new-name" });
  await s.edit("photos", { tier: "a" });
  t.is((await s.run("wait bucket/photos --timeout 0")).exitCode, 6);
  await renamed.reconcile("photos");
  t.like(await s.run("wait bucket/photos --timeout 0"), {
    exitCode: 0,
    stdout: "bucket/photos applied: generation 2, reported by the operator",
  });
});

test.serial("nor does that of one which was renamed before its operator ever called", async (t) => {
  const s = await stage(t, cluster, "uncalled");
  await (await s.sidecar()).stop();
  const renamed = await s.sidecar({ operator: "next-name" });
  await s.create("photos", { name: "photos" });
  await renamed.reconcile("photos");
  t.like(await s.run("wait bucket/photos --timeout 0"), { exitCode: 0, stderr: "" });
});

test.serial("once a sidecar is removed, the status answers for later generations", async (t) => {
  const { s, sidecar } = await applied(t, cluster, "removed", "photos");
  await sidecar.stop();
  await s.edit("photos", { tier: "a" });
  t.is((await s.run("wait bucket/photos --timeout 0")).exitCode, 6);
  await s.setReady("photos");
  t.regex((await s.run("wait bucket/photos")).stdout, /applied: generation 2, inferred from its status/);
});

test.serial("wait notices a sidecar that starts after it", async (t) => {
  const s = await stage(t, cluster, "later");
  await s.create("photos", { name: "photos" });
  const command = running(s.run("wait bucket/photos --timeout 2m"));
  await command.says(/it has no status/);
  const sidecar = await s.sidecar({ args: ["--status", "off"] });
  await sidecar.reconcile("photos");
  t.like(await command.done, {
    exitCode: 0,
    stdout: "bucket/photos applied: generation 1, reported by the operator",
  });
});

test.serial("a clock that is minutes fast does not make a live sidecar seem down", async (t) => {
  const { s } = await applied(t, cluster, "skewed", "photos");
  await s.edit("photos", { tier: "a" });
  const fast = "const { now } = Date; Date.now = () => now() + 300000";
  const env = { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(fast)}` };
  for (const words of ["wait bucket/photos --timeout 0", "status buckets", "explain bucket/photos"]) {
    const { stdout, stderr } = await s.run(words, { env });
    t.regex(stdout + stderr, /has not picked up generation 2/);
    t.notRegex(stdout + stderr, /is down|\b5m\b/);
  }
});

test.serial("a tenant's diff lists the waiting fields from the stamp", async (t) => {
  const { s } = await applied(t, cluster, "stamped", "photos");
  await eventually(async () => (await s.get("photos")).status.lastApplied?.fields);
  const env = { KUBECONFIG: await cluster.viewerKubeconfig() };
  t.is((await s.run("diff bucket/photos", { env })).exitCode, 0);
  await s.edit("photos", { name: "videos", retentionDays: null });
  const { exitCode, stdout } = await s.run("diff bucket/photos", { env });
  t.is(exitCode, 1);
  t.regex(stdout, /^~ spec.name +\(unknown\) → "videos"/m);
  t.regex(stdout, /^- spec.retentionDays +\(removed\)/m);
  t.notRegex(stdout, /hunter2/);
});
