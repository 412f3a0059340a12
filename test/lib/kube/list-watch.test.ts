import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import test, { type ExecutionContext } from "ava";
import { connect } from "../../../lib/kube/connect.ts";
import { listWatch, type WatchStep } from "../../../lib/kube/list-watch.ts";
import { startControlPlane } from "../../harness/control-plane.ts";
import { eventually } from "../../harness/eventually.ts";
import { startProxy } from "../../harness/proxy.ts";
import { configMaps, crdOf, crds, crdVersion, customType, namespaceOf, objectOf } from "./fixtures.ts";

// ConfigMaps are served straight from etcd, so that compaction expires their watches and lists.
const cluster = await startControlPlane({ apiServerArgs: ["--watch-cache-sizes=configmaps#0"] });
const widgets = customType("Widget");
test.before(() => cluster.apply(crdOf(widgets)));
test.after.always(() => cluster.stop());
let namespaces = 0;

/** A loop that the test pulls step by step, through a proxy of its own, over the objects a, b and c. */
async function start(
  t: ExecutionContext,
  { type = configMaps, user = { token: cluster.token } as object, ...options } = {},
) {
  const namespace = `watched-${++namespaces}`;
  const put = (name: string, rest = {}) => cluster.apply(objectOf(type, name, { namespace }, rest));
  await cluster.apply(namespaceOf(namespace));
  for (const name of ["a", "b", "c"]) await put(name);
  const proxy = await startProxy(cluster);
  const client = await connect(
    { kubeconfig: cluster.writeKubeconfig(user, { server: proxy.url }) },
    { userAgent: "test" },
  );
  const controller = new AbortController();
  const steps = listWatch(client, type, { namespace, signal: controller.signal, ...options })[
    Symbol.asyncIterator
  ]();
  t.teardown(async () => {
    controller.abort();
    await proxy.stop();
  });
  const next = async (): Promise<WatchStep> => (await steps.next()).value;
  const until = async (last: string): Promise<string[]> => {
    const seen = [];
    do seen.push(summarize(await next()));
    while (!seen.at(-1)?.startsWith(last));
    return seen;
  };
  const remove = (name: string) => cluster.client.delete(type, { namespace, name });
  const watches = () => proxy.requests.filter(({ watch }) => watch);
  return { namespace, proxy, controller, steps, next, until, put, remove, watches };
}

function summarize(step: WatchStep): string {
  if (step.type === "page") return `page ${step.items.map(({ metadata }) => metadata.name)}`;
  if (step.type === "failed") return `failed ${step.error.status || step.error.reason}`;
  return "object" in step ? `${step.type} ${step.object.metadata.name}` : step.type;
}

test("it lists in pages, no faster than they are taken, and then reports each change", async (t) => {
  const { proxy, until, next, put, remove } = await start(t, { type: widgets, pageSize: 2 });
  t.deepEqual(await until("page"), ["listing", "page a,b"]);
  await remove("a");
  t.is(proxy.requests.length, 1);
  t.deepEqual(await until("deleted"), ["page c", "listed", "watching", "deleted a"]);
  const spec = { size: 9007199254740993n, text: "é✓".repeat(100_000) };
  await put("d", { spec });
  t.like(await next(), { type: "changed", object: { kind: "Widget", spec } });
});

test("an object that leaves the selector is deleted", async (t) => {
  const { namespace, until } = await start(t, { labelSelector: "!hidden" });
  await until("watching");
  await cluster.apply(objectOf(configMaps, "b", { namespace, labels: { hidden: "yes" } }));
  t.deepEqual(await until("deleted"), ["deleted b"]);
});

test("after a reset it resumes, with no list and no event lost or repeated", async (t) => {
  const { proxy, until, put } = await start(t);
  await until("watching");
  await put("d");
  await until("changed d");
  proxy.resetWatches();
  await put("e");
  t.deepEqual(await until("changed"), ["failed Unreachable", "watching", "changed e"]);
});

test("a silent stall is noticed, and what it hid is delivered", async (t) => {
  const { proxy, until, put } = await start(t, { stallMs: 4000 });
  await until("watching");
  proxy.stallWatches();
  await put("d");
  const steps = await until("changed");
  t.deepEqual([steps[0], steps.at(-1)], ["failed Timeout", "changed d"]);
});

test("a quiet watch is ended by the server before it counts as stalled, and a bookmark moves it on", async (t) => {
  const { until, watches } = await start(t, { type: widgets, stallMs: 10_000 });
  await until("watching");
  const [elsewhere] = await cluster.apply(objectOf(widgets, "elsewhere"));
  t.deepEqual(await until("watching"), ["ended", "watching"]);
  t.true(Number(watches()[1]?.query.get("resourceVersion")) >= Number(elsewhere?.metadata.resourceVersion));
});

test("a slow consumer is not a stall", async (t) => {
  const { until, put } = await start(t, { stallMs: 4000 });
  await until("watching");
  await put("d");
  await sleep(4500);
  t.deepEqual(await until("watching"), ["changed d", "ended", "watching"]);
});

test("429 and 5xx are reported and outlasted, and Retry-After is not cut short", async (t) => {
  const { proxy, until, next, watches } = await start(t);
  proxy.fault({ action: { status: 500 }, times: 1 });
  proxy.fault({ action: { status: 429, retryAfter: 30 }, when: ({ watch }) => watch, times: 1 });
  t.deepEqual(await until("failed 429"), [
    "listing",
    "failed 500",
    "listing",
    "page a,b,c",
    "listed",
    "failed 429",
  ]);
  t.is(await Promise.race([next(), sleep(1500, "still waiting")]), "still waiting");
  t.is(watches().length, 1);
});

test("watches that end at once are retried ever more slowly", async (t) => {
  const { proxy, until, watches, put } = await start(t);
  const lift = proxy.fault({ action: { status: 200, body: "" }, when: ({ watch }) => watch });
  const delivered = until("changed");
  await eventually(() => watches().length > 0);
  await sleep(1000);
  // The pauses are at least 100, 200, 400, 800 ms and so on. A spinning loop makes hundreds of requests.
  t.true(watches().length < 9);
  lift();
  await put("d");
  t.is((await delivered).at(-1), "changed d");
});

test("a rotated token file is read again when the old token is refused", async (t) => {
  const tokenFile = join(cluster.dir, "rotating-token");
  await writeFile(tokenFile, "expired\n");
  const { until } = await start(t, { user: { tokenFile } });
  t.deepEqual(await until("failed"), ["listing", "failed 401"]);
  await writeFile(tokenFile, `${cluster.token}\n`);
  t.deepEqual(await until("watching"), ["listing", "page a,b,c", "listed", "watching"]);
});

test("aborting ends the loop, whether it watches or backs off", async (t) => {
  for (const backingOff of [false, true]) {
    const { proxy, until, steps, controller } = await start(t);
    if (backingOff) proxy.fault({ action: { status: 429, retryAfter: 3600 } });
    await until(backingOff ? "failed" : "watching");
    const pending = steps.next();
    controller.abort();
    t.true((await pending).done);
  }
});

test("a changed CRD ends the watch, and a deleted one is listed again once it is back", async (t) => {
  const type = customType("Phoenix", "reborn.example.com");
  await cluster.apply(crdOf(type));
  const { until, put } = await start(t, { type });
  await until("watching");
  await cluster.apply(
    crdOf(type, [crdVersion("v1", {}, { properties: { size: { type: "integer", default: 1 } } })]),
  );
  t.deepEqual(await until("ended"), ["ended"]);
  await cluster.client.delete(crds, { name: "phoenixs.reborn.example.com" });
  await until("failed 404");
  await cluster.apply(crdOf(type));
  await put("z");
  t.deepEqual(await until("watching"), ["listing", "page z", "listed", "watching"]);
});

test.serial("a compacted position leads to a new list, and to no failure", async (t) => {
  const { proxy, until, put, remove } = await start(t);
  await until("watching");
  proxy.endWatches();
  await until("ended");
  await remove("a");
  await put("d");
  await cluster.etcd.compact();
  const steps = await until("listed");
  t.deepEqual(steps.slice(steps.indexOf("listing")), ["listing", "page b,c,d", "listed"]);
  t.false(steps.includes("deleted a"));
});

test.serial("an expired continue token starts the list over", async (t) => {
  const { until, remove } = await start(t, { pageSize: 2 });
  await until("page a,b");
  await remove("a");
  await cluster.etcd.compact();
  t.deepEqual(await until("listed"), ["listing", "page b,c", "listed"]);
});

test.serial("it outlasts a restart of the API server", async (t) => {
  const { until, next, put } = await start(t, { type: widgets });
  await until("watching");
  await cluster.restartApiServer(async () => t.deepEqual(await until("failed"), ["failed Unreachable"]));
  await eventually(() => put("d"));
  let step = await next();
  while (!["changed d", "page a,b,c,d"].includes(summarize(step))) step = await next();
});
