// Plans when more than one object's spec changes: the schema, the rules, the replicas, the record's size.
import { createHash } from "node:crypto";
import test from "ava";
import pLimit from "p-limit";
import { eventually } from "../harness/eventually.ts";
import { object, rigs, TEXT, widgetCrd } from "./rig.ts";

const rig = rigs(test);
const [A, B] = [{ name: "a" }, { name: "b" }];
const FINALIZER = { metadata: { finalizers: ["example.com/cleanup"] } };
const tally = (plans) => [
  ...new Set(plans.map(({ action, reasons, changes }) => `${action} ${reasons} ${changes.length}`)),
];

test.serial("a new default, and then a changed one, is one resync for each of 1,000 objects", async (t) => {
  const versions = (tier) => [
    { spec: object({ name: TEXT, ...(tier && { tier: { ...TEXT, default: tier } }) }) },
  ];
  const r = await rig(t, { versions: versions(), sidecar: { args: ["--status", "off"] } });
  const limit = pLimit(8);
  const objects = await limit.map(Array.from({ length: 1000 }), (_, n) => r.create({ spec: A }, `w${n}`));
  const reconcileAll = () =>
    limit.map(objects, async (each) => {
      const plan = await r.sidecar.begin(each);
      if (plan.attempt) await r.finish(plan);
      return plan;
    });
  await reconcileAll();
  const { announced } = await r.sidecar.changes();

  for (const tier of ["hot", "cold"]) {
    announced.length = 0;
    await r.cluster.apply(widgetCrd(r.group, { versions: versions(tier) }));
    await eventually(
      () => announced.filter(({ reasons }) => reasons.includes("schema-changed")).length >= 1000,
      { timeoutMs: 120_000 },
    );
    const { items } = JSON.parse((await r.plugin("status", r.resource, "-o", "json")).stdout);
    t.deepEqual(
      [items.length, ...new Set(items.map(({ state, changes }) => `${state} ${changes.length}`))],
      [1000, "Applied 0"],
    );
    t.deepEqual(tally(await reconcileAll()), ["resync schema-changed 0"]);
    t.deepEqual(tally(await reconcileAll()), ["none  0"]);
  }
});

test("a field that the rules start to include is a resync", async (t) => {
  const r = await rig(t, { rules: { ignore: ["spec.tier"] } });
  await r.apply({ name: "a", tier: "hot" });
  await r.sidecar.stop();
  await r.start({ rules: {}, dataDir: r.sidecar.dataDir });
  const plan = await r.begin();
  t.like(plan, { action: "resync", reasons: ["rules-changed"], changes: { length: 0 } });
  t.deepEqual(plan.previous, { spec: A });
  await r.finish(plan);
  t.like(await r.apply({ name: "a", tier: "cold" }), { action: "update", reasons: ["edited"] });
});

test("an API version of another shape is a resync, and previous keeps its own", async (t) => {
  const r = await rig(t, { versions: [{}, { name: "v2", storage: false, spec: object({ name: TEXT }) }] });
  await r.apply({ name: "a", tier: "hot" });
  await r.sidecar.stop();
  await r.start({ rules: { resource: `widgets.v2.${r.group}` } });
  t.like(await r.begin(), {
    action: "resync",
    changes: { length: 0 },
    previous: { spec: { name: "a", tier: "hot" } },
    previousApiVersion: `${r.group}/v1`,
  });
});

test("an existing fleet is adopted, or unconfirmed where its status was ready, but never created", async (t) => {
  const r = await rig(t, { start: false });
  await r.set(A, "silent");
  await r.set(A, "ready");
  await r.setStatus({ conditions: [{ type: "Ready", status: "True", observedGeneration: 1 }] }, "ready");
  await r.start();
  t.like(await r.stamped(1, "ready"), { evidence: "inferred" });
  t.like(await r.begin("silent"), { action: "initial", reasons: ["adopted"] });
  t.like(await r.begin("ready"), { action: "resync", reasons: ["unconfirmed"], previous: { spec: A } });
});

// test/faults/namespace.test.ts has the namespace controller do the deleting.
test("in a terminating namespace the plan is delete, with previous, and needs no write", async (t) => {
  const r = await rig(t);
  await r.apply(A);
  await r.patch(FINALIZER);
  await r.stamped(1);
  await r.cluster.kubectl(["delete", "namespace", r.namespace, "--wait=false"]);
  await r.delete();
  r.proxy.fault({ action: { status: 403 }, when: ({ method }) => method === "PUT" || method === "POST" });
  const plan = await r.begin();
  t.like(plan, { action: "delete", previous: { spec: A } });
  await r.finish(plan);
  t.like(await r.begin(), { action: "delete", attempt: undefined });
  await r.patch({ metadata: { finalizers: null } });
  await eventually(async () => !(await r.stored()));
});

test("an old leader's attempt stays unfinished through the grace period, and is then announced", async (t) => {
  const r = await rig(t, { sidecar: { args: ["--grace-period", "15s"] } });
  const old = r.sidecar;
  await r.apply(A);
  const leader = await r.start();
  const { announced } = await leader.changes();
  await old.begin(await r.set(B));
  await old.stop("SIGKILL");
  const reverted = await r.set(A);
  const unfinished = { action: "update", unfinished: [{ view: { spec: B } }] };
  for (let pass = 0; pass < 2; pass++) {
    const plan = await leader.begin(reverted);
    t.like(plan, unfinished);
    await leader.finish(plan);
  }
  const [{ supersededAt }] = (await r.record()).attempts;
  await r.settle();
  announced.length = 0;
  await eventually(() => announced.length > 0);
  t.true(Date.now() >= supersededAt + 15_000);
  const plan = await leader.begin(reverted);
  t.like(plan, unfinished);
  await leader.finish(plan);
  t.is((await leader.begin(reverted)).action, "none");
});

test("an old leader that reports its late success gets 409, and the new one is told", async (t) => {
  const r = await rig(t);
  const old = r.sidecar;
  await r.apply(A);
  const leader = await r.start();
  const late = await old.begin(await r.set(B));
  await r.apply(A);
  const { announced } = await leader.changes();
  await r.settle();
  announced.length = 0;
  await t.throwsAsync(old.finish(late), { code: "superseded" });
  await eventually(() => announced.at(-1)?.reasons.includes("unfinished"));
  t.like(await r.begin(), { action: "update", previous: { spec: A }, unfinished: [{ view: { spec: B } }] });
});

test("a revert is not none on a replica that has yet to see the other's attempt", async (t) => {
  const r = await rig(t, { sidecar: { args: ["--status", "off"] } });
  const old = r.sidecar;
  await r.apply(A);
  const leader = await r.start();
  const { announced } = await leader.changes();
  const seen = () => announced.map(({ name }) => name);
  await eventually(() => seen().includes("w"));
  const recordWatches = ({ watch, path }) => watch && path.endsWith("/reconcilerecords");
  await eventually(() => r.proxy.requests.filter((each) => recordWatches(each) && each.status).length >= 2);
  r.proxy.stallWatches(recordWatches);

  await old.begin(await r.set(B));
  const reverted = await r.set(A);
  // Events come in order, so the cache has the revert once it has this.
  await r.set(A, "later");
  await eventually(() => seen().includes("later"));
  t.like(await leader.begin(reverted), { action: "update", unfinished: [{ view: { spec: B } }] });
});

async function deletes(t, r, expected) {
  await r.patch(FINALIZER);
  await r.delete();
  await r.finish(await r.begin(), "pending", { progress: "op-9" });
  const plan = await r.begin();
  t.like(plan, { action: "delete", progress: "op-9", ...expected });
  await r.finish(plan);
  t.is((await r.begin()).attempt, undefined);
}

test.serial("500 different failed edits all fit, and deletion still works", async (t) => {
  const r = await rig(t);
  await r.apply(A);
  for (let n = 0; n < 500; n++) await r.apply({ name: `b${n}` }, "failed", { message: `failure ${n}` });
  await deletes(t, r, { unfinished: { length: 500, 499: { view: { spec: { name: "b499" } } } } });
});

test("a 900 KB spec changes, one that cannot fit is refused, and deletion still works", async (t) => {
  const r = await rig(t);
  const noise = (seed) => createHash("shake256", { outputLength: 675_000 }).update(seed).digest("base64");
  await r.apply({ data: noise("1") });
  const edited = { data: `x${noise("1")}` };
  t.is((await r.apply(edited)).action, "update");
  await t.throwsAsync(r.apply({ data: noise("2") }), { code: "record-too-large", message: /do not fit/ });
  await deletes(t, r, { previous: { spec: edited } });
});

test("two operators keep separate baselines, and do not fight over the stamp", async (t) => {
  const r = await rig(t);
  const first = r.sidecar;
  const second = await r.start({ operator: `${r.operator}-other`, rules: { ignore: ["spec.tier"] } });
  const created = await r.set({ name: "a", tier: "hot" });
  for (const sidecar of [first, second]) await sidecar.finish(await sidecar.begin(created));
  const stamps = () => r.writes().filter((write) => write === "stamp").length;
  await eventually(() => stamps() === 2);
  for (const sidecar of [first, second]) await r.settle(sidecar);
  t.is(stamps(), 2);

  const edited = await r.set({ name: "b", tier: "hot" });
  await first.finish(await first.begin(edited));
  t.is((await first.begin(edited)).action, "none");
  t.like(await second.begin(edited), { action: "update", previous: { spec: A } });
});
