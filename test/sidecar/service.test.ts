// The sidecar as a process: its flags, stream, inference, Lease, clean-up and what it keeps to itself.
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "ava";
import { execa } from "execa";
import { STATES } from "../../lib/status/state.ts";
import { eventually } from "../harness/eventually.ts";
import { programs } from "../harness/programs.ts";
import { object, rigs, TEXT, widgetCrd } from "./rig.ts";

const rig = rigs(test);
const [A, B] = [{ name: "a" }, { name: "b" }];
const ready = (observedGeneration, status = "True") => ({
  conditions: [{ type: "Ready", status, observedGeneration }],
});
const subjectReads = (r) =>
  r.proxy.requests.filter(({ path }) => /\/(widgets|reconcilerecords)\/./.test(path)).length;

test("none needs no API request, but only while the watches are healthy", async (t) => {
  const r = await rig(t, { sidecar: { args: ["--status", "off"] } });
  await r.apply(A);
  const current = await r.get();
  const readsFor = async () => {
    r.forgetRequests();
    t.is((await r.sidecar.begin(current)).action, "none");
    return subjectReads(r);
  };
  await eventually(async () => (await readsFor()) === 0);
  const lift = r.proxy.fault({ action: { status: 500 }, when: ({ watch }) => watch });
  r.proxy.resetWatches();
  await eventually(async () => (await r.sidecar.metric("watch_restarts_total")) >= 2);
  t.is(await readsFor(), 2);
  lift();
  await eventually(async () => (await readsFor()) === 0);
});

test("an edit that the watch has shown costs two writes and no read, and history names its writer", async (t) => {
  const r = await rig(t, { sidecar: { args: ["--status", "off"] } });
  await r.apply(A);
  const options = { type: "merge", fieldManager: "editor" };
  const edited = await r.cluster.client.patch(r.type, (await r.get()).metadata, { spec: B }, options);
  await r.settle();
  r.forgetRequests();
  await r.finish(await r.sidecar.begin(edited));
  const sent = r.proxy.requests.filter(({ path }) => /\/(widgets|reconcilerecords)\/./.test(path));
  t.deepEqual(
    sent.map(({ method }) => method),
    ["PUT", "PUT"],
  );
  t.like((await r.record()).history.at(-1), { generation: 2, managers: ["editor"] });
});

test("a restart, with its disk or without, writes only the Lease", async (t) => {
  const r = await rig(t);
  await r.apply(A);
  await r.stamped(1);
  for (const dataDir of [r.sidecar.dataDir, undefined]) {
    t.is(await r.sidecar.stop(), 0);
    t.is((await r.lease()).holder, undefined);
    r.forgetRequests();
    await r.start({ dataDir });
    t.is((await r.begin()).action, "none");
    await r.settle();
    t.deepEqual(r.writes(), []);
  }
});

test("the stream announces every object on connect, and nothing for status writes, failures or pending", async (t) => {
  const r = await rig(t);
  await r.apply(A);
  await r.set(A, "other");
  await r.settle();
  const { announced } = await r.sidecar.changes(r.resource);
  await eventually(() => announced.length === 2);
  t.deepEqual(announced[1], {
    apiVersion: `${r.group}/v1`,
    kind: "Widget",
    namespace: r.namespace,
    name: "other",
    reasons: ["created"],
  });
  await r.set(B);
  await eventually(() => announced.length === 3);
  for (const outcome of ["failed", "failed", "pending", "failed"]) {
    await r.finish(await r.begin(), outcome, { progress: outcome });
    await r.patch({ status: { outcome } });
  }
  await r.finish(await r.sidecar.begin(await r.get(), { secret: "2" }), "failed");
  await r.settle();
  t.is(announced.length, 3);
  await t.throwsAsync(r.sidecar.changes("gadgets"), { message: /404/ });
});

test("inference follows status for each generation, and never a Ready of an older one", async (t) => {
  const r = await rig(t);
  await r.set(A);
  await r.setStatus(ready(1));
  t.like(await r.stamped(1), { evidence: "inferred" });
  await r.set(B);
  await r.settle();
  t.is((await r.record()).applied.snapshot.generation, 1);
  t.is(await r.sidecar.metric("objects", { state: "Pending" }), 1);
  t.true((await r.sidecar.metric("oldest_waiting_seconds")) > 0);
  await r.setStatus(ready(2));
  await r.stamped(2);
  t.like((await r.record()).history[1], {
    evidence: "inferred",
    managers: ["editor"],
    changes: [{ old: "a", new: "b" }],
  });
});

test("appliedWhen decides, until the operator calls for the object", async (t) => {
  const appliedWhen = 'status.phase == "Done" && status.seen == metadata.generation';
  const r = await rig(t, { rules: { appliedWhen } });
  await r.set(A);
  await r.setStatus({ phase: "Done", seen: 1 });
  await r.stamped(1);
  await r.apply(B, "failed");
  await r.setStatus({ phase: "Done", seen: 2 });
  await r.settle();
  t.is((await r.record()).applied.snapshot.generation, 1);
});

test("a cluster-scoped kind is tracked, over a socket", async (t) => {
  const r = await rig(t, { scope: "Cluster", start: false });
  const address = `unix:${join(r.cluster.dir, "api.sock")}`;
  await (await r.start({ args: ["--listen", address] })).stop("SIGKILL");
  t.is((await r.start({ args: ["--listen", address] })).address, address);
  await r.apply(A);
  t.like(await r.apply(B), { action: "update", previous: { spec: A } });
  await r.stamped(2);
});

test("a built-in kind is tracked, with list items named by the schema's keys", async (t) => {
  const r = await rig(t, {
    type: { group: "", version: "v1", kind: "Service", plural: "services", namespaced: true },
  });
  await r.apply({ ports: [{ port: 80, targetPort: 1 }] });
  await r.patch({ spec: { ports: [{ port: 80, targetPort: 2 }] } });
  t.like(await r.begin(), {
    action: "update",
    changes: [{ path: "spec.ports[port=80,protocol=TCP].targetPort" }],
  });
});

test("with --watch-namespace and --selector, a record outlives its object's leaving the selector", async (t) => {
  const r = await rig(t, { start: false });
  await r.start({ watchNamespaces: [r.namespace], args: ["--selector", "shard=a"] });
  const created = await r.create({ spec: A, metadata: { labels: { shard: "a" } } });
  await r.finish(await r.begin());
  await r.stamped(1);
  await t.throwsAsync(
    r.sidecar.begin({ ...created, metadata: { ...created.metadata, namespace: "default" } }),
    { code: "untracked" },
  );
  await r.patch({ metadata: { labels: { shard: "b" } } });
  r.forgetRequests();
  await eventually(() => subjectReads(r) > 0);
  await r.settle();
  t.truthy(await r.stored());
});

test("the replica that the operator calls takes the Lease", async (t) => {
  const r = await rig(t);
  const standby = r.sidecar;
  await eventually(() => standby.metric("lease_held"));
  const leader = await r.start({ env: { POD_NAME: "leader" } });
  await r.apply(A);
  await eventually(async () => (await leader.metric("lease_held")) && !(await standby.metric("lease_held")));
  const lease = await r.lease();
  t.like(lease, {
    pod: "leader",
    problems: { length: 0 },
    kinds: [{ type: r.type, stamp: { place: "field" } }],
  });
  t.true(lease.lastCallAt > 0);
});

test("a redacted value reaches neither the record, the disk nor the log, and no spec value the log or metrics", async (t) => {
  const r = await rig(t, { rules: { redact: ["spec.pin"] }, sidecar: { args: ["--log-level", "debug"] } });
  const spec = { name: "visible-name", pin: "secret-pin" };
  await r.create({
    spec,
    metadata: {
      annotations: { "kubectl.kubernetes.io/last-applied-configuration": JSON.stringify({ spec }) },
    },
  });
  await r.setStatus({ conditions: [{ type: "Ready", status: "False", message: "secret-pin" }] });
  await r.finish(await r.begin());
  t.like(await r.apply({ ...spec, pin: "secret-pin2" }), { action: "update", changes: { length: 0 } });
  await r.stamped(2);
  const { dataDir, logs, metricsUrl } = r.sidecar;
  const disk = readdirSync(dataDir)
    .map((file) => readFileSync(join(dataDir, file), "latin1"))
    .join();
  t.true(disk.includes("visible-name"));
  t.false((disk + JSON.stringify(await r.stored())).includes("secret-pin"));
  t.notRegex(
    JSON.stringify(logs) + (await (await fetch(`${metricsUrl}/metrics`)).text()),
    /visible-name|secret-pin/,
  );
  t.is(statSync(join(dataDir, "cache.sqlite")).mode & 0o077, 0);
});

test("a path that the schema rules out is a 503 with the nearest path, until the schema has it", async (t) => {
  const r = await rig(t, { versions: [{ spec: object({ name: TEXT, tier: TEXT }) }] });
  await r.sidecar.stop();
  await r.start({ rules: { ignore: ["spec.tiers"] }, install: false });
  await r.set(A);
  await t.throwsAsync(r.begin(), {
    code: "unavailable",
    message: /ignore: spec.tiers is not in the schema; the nearest path is spec.tier$/,
  });
  t.is((await fetch(`${r.sidecar.metricsUrl}/healthz`)).status, 200);
  await r.cluster.apply(widgetCrd(r.group, { versions: [{ spec: object({ name: TEXT, tiers: TEXT }) }] }));
  t.is((await eventually(() => r.begin())).action, "initial");
});

test("a bad request is refused with the field's name", async (t) => {
  const r = await rig(t);
  const good = await r.set(A);
  const meta = (change) => ({ object: { ...good, metadata: { ...good.metadata, ...change } } });
  for (const [path, body, status, message] of [
    ["begin", "{", 400, /not JSON/],
    ["begin", {}, 400, /^object: is required/],
    ["begin", { object: { ...good, kind: "" } }, 400, /^object.kind: is required/],
    ["begin", meta({ uid: undefined }), 400, /^object.metadata.uid: is required/],
    ["begin", meta({ generation: undefined }), 400, /^object.metadata.generation: is required/],
    ["begin", meta({ namespace: "" }), 400, /^object.metadata.namespace: is required/],
    ["begin", meta({ name: "../secrets" }), 400, /^object.metadata.name: is not a Kubernetes name/],
    ["begin", { object: good, inputs: { a: 1 } }, 400, /^inputs: expected a map of strings/],
    ["begin", { object: good, input: {} }, 400, /^input: unknown field/],
    ["begin", { object: { ...good, kind: "Gadget" } }, 404, /Gadget in .* is not tracked/],
    ["finish", { attempt: "x", outcome: "succeeded" }, 400, /^attempt: is not an id/],
    ["finish", { attempt: "x", outcome: "done" }, 400, /^outcome: expected/],
    ["start", {}, 404, /no such route/],
  ]) {
    const answer = await r.sidecar.post(`/v1/${path}`, body);
    t.is(answer.status, status, String(message));
    t.regex(answer.body.error.message, message);
  }
});

test("bad flags and rules end the start with one line that names the cause", async (t) => {
  const { cluster } = await rig(t, { start: false });
  const rules = (name, text) => {
    writeFileSync(join(cluster.dir, name), text);
    return ["--config", join(cluster.dir, name)];
  };
  for (const [args, message] of [
    [[], /--track TYPE or --config FILE/],
    [["--track", "a", "--listen", "0.0.0.0:9876"], /only a loopback address/],
    [["--track", "a", "--operator", "Not Valid"], /cannot name an operator/],
    [["--config", join(cluster.dir, "absent.yaml")], /absent.yaml: ENOENT/],
    [
      rules("typo.yaml", "kinds: [{resource: a, ignores: []}]"),
      /typo.yaml: kinds\[0\].ignores: unknown field/,
    ],
    [
      rules("cel.yaml", "kinds: [{resource: a, appliedWhen: 'status.a =='}]"),
      /cel.yaml: kinds\[0\].*appliedWhen/,
    ],
  ]) {
    const { exitCode, stderr } = await execa(
      process.execPath,
      [programs.sidecar, "--operator", "op", ...args],
      { env: cluster.env, reject: false },
    );
    t.is(exitCode, 2);
    t.regex(stderr, message);
    t.false(stderr.includes("\n"), stderr);
  }
});

test("the metrics count the states that status shows, and time each edit until it is applied", async (t) => {
  const r = await rig(t);
  const begin = async (name, more) => r.sidecar.begin(await r.create({ spec: A, ...more }, name));
  await r.applyNew("applied");
  await begin("applying");
  await r.finish(await begin("failed"), "failed");
  await r.create({ spec: A }, "pending");
  await r.create({ spec: { suspend: true } }, "paused");
  await r.create({ spec: A }, "inferred-failed");
  await r.setStatus(ready(1, "False"), "inferred-failed");
  await begin("deleting", { metadata: { finalizers: ["example.com/held"] } });
  await r.delete("deleting");
  await r.settle();
  await eventually(async () => (await r.lease()).lastCallAt);

  const { items } = JSON.parse((await r.plugin("status", r.resource, "-o", "json")).stdout);
  const shown = STATES.map((state) => items.filter((item) => item.state === state).length);
  t.deepEqual(await Promise.all(STATES.map((state) => r.sidecar.metric("objects", { state }))), shown);
  t.deepEqual(shown, [2, 1, 1, 1, 1, 0, 1]);
  t.is(await r.sidecar.metric("edit_to_applied_seconds_count"), 1);
});
