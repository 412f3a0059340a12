import http from "node:http";
import { join } from "node:path";
import { KubeConfig, KubernetesObjectApi } from "@kubernetes/client-node";
import test from "ava";
import * as v from "valibot";
import {
  AttemptError,
  connect,
  pending,
  Scheme,
  Sidecar,
  SidecarError,
  Steps,
  TerminalError,
} from "../../../lib/operator/index.ts";
import { startControlPlane } from "../../harness/control-plane.ts";
import { freePort } from "../../harness/daemons.ts";
import { eventually } from "../../harness/eventually.ts";
import { startSidecar } from "../../harness/sidecar.ts";

const THING = { apiVersion: "example.com/v1", kind: "Thing" };
const THING_V2 = { ...THING, apiVersion: "example.com/v2" };
const version = (name) => ({
  name,
  served: true,
  storage: name === "v1",
  subresources: { status: {} },
  schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
});

const cluster = await startControlPlane();
await cluster.apply({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "things.example.com" },
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { kind: "Thing", plural: "things" },
    versions: [version("v1"), version("v2")],
  },
});
const address = `127.0.0.1:${await freePort()}`;
const start = (at = "v1") =>
  startSidecar(cluster, {
    operator: "things",
    track: [`things.${at}.example.com`],
    dataDir: join(cluster.dir, "data"),
    args: ["--listen", address],
  });
let server = await start();
const client = await connect({ kubeconfig: cluster.kubeconfig });
const sidecar = new Sidecar({ address });
test.after.always(async () => {
  client.close();
  await server.stop();
  await cluster.stop();
});

const Thing = v.object({
  spec: v.object({
    at: v.pipe(
      v.string(),
      v.transform((text) => new Date(text)),
    ),
  }),
});
const typed = new Sidecar({ address, scheme: new Scheme().register(THING, Thing).register(THING_V2, Thing) });
const create = (name, spec = { n: 1 }) => client.create({ ...THING, metadata: { name }, spec });

/** Edits, and waits out the moment in which the sidecar's cache may still say `none`. */
async function edit(thing, spec) {
  const edited = await client.patch(thing, { spec });
  await eventually(async () => (await sidecar.begin(thing)).action === "stale");
  return edited;
}

function follow(t, options = {}) {
  const stop = new AbortController();
  const seen = { names: [], errors: [] };
  const done = (async () => {
    const onError = (error) => seen.errors.push(error.message);
    for await (const { name } of sidecar.changes({ signal: stop.signal, onError, ...options }))
      seen.names.push(name);
  })();
  t.teardown(() => {
    stop.abort();
    return done;
  });
  return seen;
}

test.serial("the wrapper reports a success, and still runs the function when there is no work", async (t) => {
  const thing = await create("wrapped");
  const actions = [];
  const first = await sidecar.reconcile(thing, ({ action }) => void actions.push(action));
  const second = await sidecar.reconcile(thing, ({ action }) => void actions.push(action));
  t.deepEqual(actions, ["initial", "none"]);
  t.like(first, { outcome: "done", stamp: { generation: 1, evidence: "reported" } });
  t.like(second, { outcome: "done", stamp: undefined });
  t.true(first.requeueAfterSeconds > 0 && second.requeueAfterSeconds > 0);
  t.like(await sidecar.begin(thing, { inputs: { secret: "2" } }), {
    action: "update",
    reasons: ["inputs-changed"],
  });
});

test.serial("the function is not called for a stale copy", async (t) => {
  const thing = await create("stale");
  await edit(thing, { n: 2 });
  t.deepEqual(await sidecar.reconcile(thing, () => t.fail()), { outcome: "stale", requeueAfterSeconds: 1 });
});

test.serial("progress outlives pending and a plain failure, until an AttemptError clears it", async (t) => {
  const thing = await create("slow");
  const pending = await sidecar.reconcile(thing, () => ({ outcome: "pending", progress: "op-1" }));
  t.deepEqual(pending, { outcome: "pending", requeueAfterSeconds: 5 });
  for (const error of [new Error("no network"), new AttemptError("it failed", { progress: "" })]) {
    const work = ({ progress }) => {
      t.is(progress, "op-1");
      throw error;
    };
    await t.throwsAsync(sidecar.reconcile(thing, work), { is: error });
  }
  t.falsy((await sidecar.begin(thing)).progress);
  t.like(await sidecar.begin(await edit(thing, { n: 2 })), {
    unfinished: [{ outcome: "failed", view: { spec: { n: 1 } } }],
  });
});

test.serial("a superseded attempt is a requeue, not a success", async (t) => {
  const thing = await create("overtaken");
  const result = await sidecar.reconcile(thing, async () => {
    await sidecar.reconcile(await edit(thing, { n: 2 }), () => {});
  });
  t.deepEqual(result, { outcome: "superseded", requeueAfterSeconds: 1 });
});

test.serial("a delete is done both when it succeeds and when it already has", async (t) => {
  const thing = await client.patch(await create("doomed"), { metadata: { finalizers: ["example.com/x"] } });
  await client.delete(thing);
  const doomed = await client.get(THING, { name: "doomed" });
  for (const hasWork of [true, false]) {
    const work = ({ action, attempt }) => void t.deepEqual([action, Boolean(attempt)], ["delete", hasWork]);
    t.like(await sidecar.reconcile(doomed, work), { outcome: "done" });
  }
});

test.serial("integers beyond 2^53 are exact in a plan", async (t) => {
  const thing = await create("exact", { n: 9007199254740993n });
  await sidecar.reconcile(thing, () => {});
  const { previous, changes } = await sidecar.begin(await edit(thing, { n: 9007199254740992n }));
  t.deepEqual(previous, { spec: { n: 9007199254740993n } });
  t.deepEqual(changes, [{ path: "spec.n", op: "replace", old: 9007199254740993n, new: 9007199254740992n }]);
});

test.serial(
  "earlier views arrive typed, and one that does not fit throws only when it is read",
  async (t) => {
    let thing = await create("typed", { at: "2020-01-01" });
    await typed.reconcile(thing, ({ previous }) => void t.is(previous, null));
    thing = await edit(thing, { at: 5 });
    await typed.begin(thing);
    const plan = await typed.begin(await edit(thing, { at: "2021-01-01" }));
    t.deepEqual(plan.previous.spec, { at: new Date("2020-01-01") });
    t.deepEqual(plan.unstructured.previous, { spec: { at: "2020-01-01" } });
    t.throws(() => plan.unfinished[0].view, {
      message: /Thing default\/typed .* spec\.at.*plan\.unstructured/,
    });
    t.deepEqual(plan.unstructured.unfinished[0].view, { spec: { at: 5 } });
  },
);

test.serial("with no rules file, work needs every group, whatever its name", async (t) => {
  const thing = await create("ungrouped");
  const needed = [];
  const work = (plan) => void needed.push(plan.needs("access"));
  await sidecar.reconcile(thing, work);
  const edited = await edit(thing, { n: 2 });
  await sidecar.reconcile(edited, work);
  await sidecar.reconcile(edited, work);
  t.deepEqual(needed, [true, true, false]);
});

test.serial("with no sidecar, what is done and what is pending outlast a restart and an edit", async (t) => {
  const running = new Set();
  // Each pass is a new process's, and is given a copy that lacks what earlier passes stored.
  const pass = async (object) => {
    const ran = [];
    const steps = new Steps(THING, { kubeconfig: cluster.kubeconfig, allowNoSidecar: true });
    steps.step("seed", () => void ran.push("seed")).neverResync();
    steps.step("copy", ({ spec }, { progress }) => {
      ran.push(`copy ${progress ?? "starts"}`);
      if (progress) return undefined;
      running.add(`op-${spec.n}`);
      return pending(`op-${spec.n}`);
    });
    steps.poll((_, id) => running.has(id));
    return [(await steps.run(object)).outcome, ...ran];
  };
  const first = await create("alone", { n: 1 });
  t.deepEqual(await pass(first), ["pending", "seed", "copy starts"]);
  t.deepEqual(await pass(first), ["pending"]);
  const second = await client.patch(first, { spec: { n: 2 } });
  t.deepEqual([await pass(first), await pass(second)], [["stale"], ["pending"]]);
  running.clear();
  t.deepEqual(await pass(second), ["pending", "copy starts"]);
  running.clear();
  t.deepEqual(await pass(second), ["done", "copy op-2"]);
  t.deepEqual(await pass(second), ["pending", "copy starts"]);
});

test.serial("an earlier view that does not fit its type does not block a deletion", async (t) => {
  const thing = await client.patch(await create("misfit", { at: 5 }), {
    metadata: { finalizers: ["example.com/x"] },
  });
  await sidecar.reconcile(thing, () => {});
  await sidecar.begin(await edit(thing, { at: 6 }));
  await client.delete(await client.patch(thing, { spec: { at: "2021-01-01" } }));
  const work = ({ previous, unfinished }) => void t.deepEqual([previous, unfinished], [null, []]);
  t.like(await typed.reconcile(await client.get(THING, { name: "misfit" }), work), { outcome: "done" });
});

test.serial("an object read by client-node is accepted, with its Dates", async (t) => {
  const kubeconfig = new KubeConfig();
  kubeconfig.loadFromFile(cluster.kubeconfig);
  await create("listed");
  const api = KubernetesObjectApi.makeApiClient(kubeconfig);
  const listed = await api.read({ ...THING, metadata: { namespace: "default", name: "listed" } });
  t.true(listed.metadata.creationTimestamp instanceof Date);
  t.like(await sidecar.reconcile(listed, () => {}), { outcome: "done" });
});

/** Runs the steps on the live object, and gives the outcome or the error's message. */
async function runSteps(steps, name) {
  return steps.run(await client.get(THING, { name })).then(
    ({ outcome }) => outcome,
    ({ message }) => message,
  );
}
const newSteps = () => new Steps(THING, { address, kubeconfig: cluster.kubeconfig });

test.serial("a step's operation is awaited, also when an edit has abandoned it", async (t) => {
  const running = new Set();
  const ran = [];
  const steps = newSteps();
  steps.step("quick", () => void ran.push("quick")).on("spec.other");
  steps
    .step("slow", ({ spec }, { progress }) => {
      ran.push(`slow ${progress ?? spec.n}`);
      if (progress) return;
      running.add(`op-${spec.n}`);
      return pending(`op-${spec.n}`);
    })
    .on("spec.n");
  steps.poll((_, operation) => running.has(operation));
  const thing = await create("operated");
  t.deepEqual([await runSteps(steps, "operated"), await runSteps(steps, "operated")], ["pending", "pending"]);
  await edit(thing, { n: 2 });
  t.is(await runSteps(steps, "operated"), "pending");
  t.deepEqual(ran, ["quick", "slow 1"]);
  t.like((await client.get(THING, { name: "operated" })).status.conditions, [
    { type: "Ready", status: "False", reason: "Progressing" },
    { type: "Reconciling", status: "True" },
  ]);

  for (const outcome of ["pending", "done"]) {
    running.clear();
    t.is(await runSteps(steps, "operated"), outcome);
  }
  t.deepEqual(ran, ["quick", "slow 1", "slow 2", "slow op-2"]);
});

test.serial(
  "a step that always runs can stall an object that had no work, and a deletion still ends",
  async (t) => {
    let runs = 0;
    const steps = newSteps();
    steps
      .step("check", () => {
        if (++runs > 1) throw new TerminalError("it is gone for good");
      })
      .always();
    steps.cleanUp("example.com/x", () => {});
    const thing = await create("checked");
    for (const outcome of ["done", "stalled", "stalled"]) t.is(await runSteps(steps, "checked"), outcome);
    t.is(runs, 2);
    const { status } = await client.get(THING, { name: "checked" });
    t.like(status.conditions[1], { type: "Stalled", message: "step check: it is gone for good" });
    await client.delete(thing);
    t.is(await runSteps(steps, "checked"), "done");
    t.is(await client.get(THING, { name: "checked" }), undefined);
  },
);

test.serial("a paused object runs no step, and others' conditions outlive a conflicting write", async (t) => {
  const steps = newSteps();
  const foreign = { type: "Audited", status: "True" };
  steps.step("a", async (thing) => {
    await client.patch(thing, { status: { conditions: [foreign] } }, { subresource: "status" });
  });
  const thing = await create("paused");
  const pause = (value) =>
    client.patch(thing, { metadata: { annotations: { "kubectl-reconcile.dev/paused": value } } });
  await pause("true");
  t.is(await runSteps(steps, "paused"), "paused");
  t.is((await client.get(THING, { name: "paused" })).status?.conditions, undefined);
  await pause(null);
  t.is(await runSteps(steps, "paused"), "done");
  t.like((await client.get(THING, { name: "paused" })).status.conditions, [
    { type: "Ready", status: "True" },
    foreign,
  ]);
});

test.serial("a refusal has the sidecar's code, and ends the stream", async (t) => {
  const map = await client.create({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "other" } });
  const refusal = { instanceOf: SidecarError, code: "untracked" };
  await t.throwsAsync(sidecar.begin(map), refusal);
  await t.throwsAsync(sidecar.changes({ resource: "configmaps" })[Symbol.asyncIterator]().next(), refusal);
});

test.serial("the global agent, which may use a proxy, is never used", async (t) => {
  const { globalAgent } = http;
  t.teardown(() => Object.assign(http, { globalAgent }));
  http.globalAgent = Object.assign(new http.Agent(), { addRequest: () => t.fail() });
  t.is((await new Sidecar({ address }).begin(await create("direct"))).action, "initial");
});

test.serial("a malformed address is refused at once", (t) => {
  for (const bad of ["9876", ":9876", "unix:", "localhost", "http://localhost:1", "localhost:70000"]) {
    t.throws(() => new Sidecar({ address: bad }), { message: /use HOST:PORT/ });
  }
  t.notThrows(() => new Sidecar({ address: "[::1]:9876" }));
});

test.serial(
  "with the sidecar down nothing runs; the stream then reconnects and misses nothing",
  async (t) => {
    const seen = follow(t, { resource: "things.example.com" });
    await eventually(() => seen.names.includes("wrapped"));
    await server.stop("SIGKILL");
    const thing = await create("meanwhile");
    await t.throwsAsync(
      sidecar.reconcile(thing, () => t.fail()),
      { code: "unreachable", message: new RegExp(`at ${address} .*check that it runs`) },
    );
    server = await start();
    await eventually(() => seen.names.includes("meanwhile"));
    t.true(seen.errors.length > 0);
    t.false(seen.names.includes(undefined), "heartbeats are not yielded");
  },
);

test.serial("a frozen sidecar is noticed by the stream, and a call to it can be aborted", async (t) => {
  const thing = await create("frozen");
  process.kill(server.pid, "SIGSTOP");
  t.teardown(() => process.kill(server.pid, "SIGCONT"));
  const seen = follow(t, { stallMs: 500 });
  await t.throwsAsync(sidecar.begin(thing, { signal: AbortSignal.timeout(100) }), {
    any: true,
    name: "TimeoutError",
  });
  await eventually(() => seen.errors.some((message) => message.includes("its heartbeat stopped")));
  process.kill(server.pid, "SIGCONT");
  await eventually(() => seen.names.includes("frozen"));
});

test.serial("a view of another API version with the same shape arrives as this one", async (t) => {
  const thing = await create("moved", { at: "2020-01-01" });
  await sidecar.reconcile(thing, () => {});
  await server.stop();
  await client.patch(thing, { spec: { at: "2021-01-01" } });
  server = await start("v2");
  const plan = await typed.begin(await client.get(THING_V2, { name: "moved" }));
  t.like(plan, { action: "update", previous: { ...THING_V2, spec: { at: new Date("2020-01-01") } } });
});
