import http from "node:http";
import { join } from "node:path";
import test from "ava";
import * as v from "valibot";
import { AttemptError, connect, Scheme, Sidecar, SidecarError } from "../../../lib/operator/index.ts";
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

test.serial("a view of another API version is never decoded as this one", async (t) => {
  await sidecar.reconcile(await create("moved", { at: "2020-01-01" }), () => {});
  await server.stop();
  server = await start("v2");
  const plan = await typed.begin(await client.get(THING_V2, { name: "moved" }));
  t.is(plan.action, "resync");
  t.is(plan.previousApiVersion, "example.com/v1");
  t.throws(() => plan.previous, { message: /had the shape of example.com\/v1/ });
  t.deepEqual(plan.unstructured.previous, { spec: { at: "2020-01-01" } });
});
