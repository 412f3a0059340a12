import test from "ava";
import { PAUSED_ANNOTATION, TRIGGER_ANNOTATION } from "../../lib/api/annotations.ts";
import { eventually } from "../harness/eventually.ts";
import { object, rigs, TEXT } from "./rig.ts";

const rig = rigs(test);
const [A, B, C] = [{ name: "a" }, { name: "b" }, { name: "c" }];
const CONFIG_MAPS = { group: "", version: "v1", kind: "ConfigMap", plural: "configmaps", namespaced: true };
const FINALIZER = { metadata: { finalizers: ["example.com/cleanup"] } };

test("a rename is an update whose previous holds the old name, and costs three writes", async (t) => {
  const r = await rig(t);
  t.like(await r.apply(A), { action: "initial", reasons: ["created"], previous: null });
  await r.stamped(1);
  await eventually(() => r.writes().length === 3);
  r.forgetRequests();
  const plan = await r.apply(B);
  t.like(plan, { action: "update", reasons: ["edited"], previous: { spec: A } });
  t.deepEqual(plan.changes, [{ path: "spec.name", op: "replace", old: "a", new: "b" }]);
  t.like(await r.stamped(2), { hash: plan.hash, generation: 2, evidence: "reported" });
  await r.settle();
  t.deepEqual(r.writes(), ["record", "record", "stamp"]);
  t.deepEqual((await r.record()).history.at(-1).managers, ["editor"]);
});

test("edits made while everything is down and the disk is lost are one update", async (t) => {
  const r = await rig(t);
  await r.apply(A);
  await r.sidecar.stop("SIGKILL");
  await r.set(B);
  await r.set(C);
  await r.start();
  const plan = await r.begin();
  t.like(plan, {
    action: "update",
    previous: { spec: A },
    changes: [{ old: "a", new: "c" }],
    unfinished: { length: 0 },
  });
  await r.finish(plan);
  t.is((await r.begin()).action, "none");
});

test("what succeeded is the baseline, whatever the object holds by then", async (t) => {
  const r = await rig(t);
  await r.apply(A);
  const plan = await r.sidecar.begin(await r.set(B));
  await r.set(C);
  t.like(await r.finish(plan), { stamp: { hash: plan.hash, generation: 2 } });
  t.like(await r.begin(), { action: "update", previous: { spec: B }, changes: [{ old: "b", new: "c" }] });
});

test("a revert after a failure is an update, with the failed spec and its groups", async (t) => {
  const r = await rig(t, { rules: { groups: { storage: ["spec.name"], access: ["spec.users"] } } });
  await r.apply(A);
  t.deepEqual((await r.apply(B, "failed")).groups, ["storage"]);
  const plan = await r.sidecar.begin(await r.set(A));
  t.like(plan, { action: "update", reasons: ["unfinished"], changes: { length: 0 } });
  const [{ id }] = plan.unfinished;
  t.deepEqual(plan.unfinished, [{ id, view: { spec: B }, apiVersion: `${r.group}/v1`, outcome: "failed" }]);
  t.true(plan.groups.includes("storage"));
});

test("a begun spec survives the loss of both processes and the disk", async (t) => {
  const r = await rig(t);
  await r.apply(A);
  await r.sidecar.begin(await r.set(B));
  await r.sidecar.stop("SIGKILL");
  await r.set(C);
  await r.start();
  t.like(await r.begin(), { previous: { spec: A }, unfinished: [{ view: { spec: B }, outcome: "running" }] });
});

for (const [event, interrupt, action] of [
  ["an edit", (r) => r.set(C), "update"],
  ["a deletion", (r) => r.patch(FINALIZER).then(() => r.delete()), "delete"],
]) {
  test(`a pending operation is resumed, and after ${event} is unfinished`, async (t) => {
    const r = await rig(t);
    await r.apply(A);
    await r.apply(B, "pending", { progress: "op-7" });
    t.like(await r.begin(), { action: "update", progress: "op-7", unfinished: { length: 0 } });
    await interrupt(r);
    t.like(await r.begin(), {
      action,
      progress: undefined,
      unfinished: [{ outcome: "pending", progress: "op-7" }],
    });
  });
}

test("a caller with an older copy is stale, in whatever it lags", async (t) => {
  const r = await rig(t, { rules: { labels: ["tier"] } });
  let old = await r.create({ spec: A, ...FINALIZER });
  for (const change of [
    () => r.apply(B),
    () => r.patch({ metadata: { labels: { tier: "x" } } }),
    () => r.patch({ metadata: { annotations: { [TRIGGER_ANNOTATION]: "t1" } } }),
    () => r.delete(),
    () => r.patch({ metadata: { finalizers: null } }),
  ]) {
    await change();
    // Until the watch brings the change, the cache may still say `none`.
    t.like(
      await eventually(async () => ((plan) => plan.action !== "none" && plan)(await r.sidecar.begin(old))),
      { action: "stale", attempt: undefined },
    );
    old = await r.get();
  }
});

test("a ConfigMap is ordered by resourceVersion, and its content is its view", async (t) => {
  const r = await rig(t, { type: CONFIG_MAPS });
  const old = await r.create({ data: { k: "1" } });
  await r.finish(await r.begin());
  const plan = await r.sidecar.begin(await r.patch({ data: { k: "2" } }));
  t.like(plan, { action: "update", previous: { data: { k: "1" } }, changes: [{ path: "data.k" }] });
  await r.finish(plan);
  t.is((await r.sidecar.begin(old)).action, "stale");
});

test("what is not intent gives none, and only an ignored edit advances the generation, once", async (t) => {
  const r = await rig(t, { rules: { ignore: ["spec.description"] } });
  const { hash } = await r.apply({ name: "a", tier: "x" });
  await r.stamped(1);
  await r.settle();
  r.forgetRequests();
  await r.patch({ metadata: { annotations: { note: "x" } } });
  await r.patch({ status: { phase: "Ready" } });
  await r.set({ tier: "x", name: "a" });
  t.is((await r.begin()).action, "none");
  await r.settle();
  t.deepEqual(r.writes(), []);

  await r.patch({ spec: { description: "new" } });
  t.is((await r.begin()).action, "none");
  t.like(await r.stamped(2), { hash });
  await r.settle();
  t.deepEqual(r.writes(), ["record", "stamp"]);
  t.like(await r.record(), { applied: { snapshot: { generation: 2 } }, history: { length: 1 } });
});

test("a tracked annotation is an update at the same generation, and is announced once", async (t) => {
  const r = await rig(t, { rules: { annotations: ["example.com/*"] } });
  await r.apply(A);
  await r.stamped(1);
  const { announced } = await r.sidecar.changes();
  await eventually(() => announced.length === 1);
  const object = await r.patch({ metadata: { annotations: { "example.com/tier": "hot" } } });
  await eventually(() => announced.length === 2);
  const plan = await r.sidecar.begin(object);
  t.is(object.metadata.generation, 1);
  t.like(plan, {
    action: "update",
    changes: [{ path: 'metadata.annotations["example.com/tier"]', op: "add", new: "hot" }],
  });
  await r.finish(plan);
  await r.settle();
  t.deepEqual(
    announced.map(({ reasons }) => reasons),
    [[], ["edited"]],
  );
});

test("after resyncAfter one resync is announced, and it writes nothing", async (t) => {
  const r = await rig(t, { rules: { resyncAfter: "10s" } });
  await r.apply(A);
  const { announced } = await r.sidecar.changes();
  await r.stamped(1);
  await eventually(() => r.writes().length === 3 && announced.at(-1)?.reasons.includes("due"));
  r.forgetRequests();
  const object = await r.get();
  const plan = await r.sidecar.begin(object);
  t.like(plan, { action: "resync", reasons: ["due"], changes: { length: 0 } });
  await r.finish(plan);
  t.is((await r.sidecar.begin(object)).action, "none");
  await r.settle();
  t.deepEqual(r.writes(), []);
  t.is((await r.record()).history.length, 1);
});

test("integers beyond 2^53 are exact in the plan", async (t) => {
  const r = await rig(t);
  await r.apply({ size: 9007199254740992n });
  const plan = await r.apply({ size: 9007199254740993n });
  t.deepEqual(plan.changes, [
    { path: "spec.size", op: "replace", old: 9007199254740992n, new: 9007199254740993n },
  ]);
});

test("emptiness, order and insertion are each one change", async (t) => {
  const r = await rig(t);
  const users = Array.from({ length: 50 }, (_, n) => ({ name: `u${n}` }));
  await r.apply({ tls: {}, env: [{ name: "X" }, { name: "Y" }], users });
  const { changes } = await r.apply({
    env: [{ name: "Y" }, { name: "X" }],
    users: [{ name: "new" }, ...users],
  });
  t.deepEqual(
    changes.map(({ op, path }) => `${op} ${path}`),
    ["move spec.env[name=Y]", "remove spec.tls", "add spec.users[name=new]"],
  );
});

test("a recreated object starts afresh, and the old attempt's late finish changes nothing", async (t) => {
  const r = await rig(t);
  // Keeps the old record from being removed before the new object comes.
  r.proxy.fault({ action: { status: 500 }, when: ({ method }) => method === "DELETE" });
  await r.apply(A);
  const late = await r.sidecar.begin(await r.set(B));
  await r.delete();
  await r.create({ spec: B });
  const plan = await r.begin();
  t.like(plan, { action: "initial", reasons: ["replaced"], previous: null, unfinished: { length: 0 } });
  const before = await r.stored();
  await t.throwsAsync(r.finish(late), { code: "superseded" });
  await r.settle();
  t.deepEqual(await r.stored(), before);
  t.is((await r.get()).status, undefined);
});

test("a trigger that arrives while work is pending gets a resync of its own", async (t) => {
  const r = await rig(t);
  await r.apply(A);
  await r.apply(B, "pending", { progress: "op-7" });
  await r.patch({ metadata: { annotations: { [TRIGGER_ANNOTATION]: "t1" } } });
  const resumed = await r.begin();
  const { announced } = await r.sidecar.changes();
  await eventually(() => announced.length > 0);
  announced.length = 0;
  await r.finish(resumed);
  t.is((await r.record()).trigger, undefined);
  await eventually(() => announced.at(-1)?.reasons.join() === "triggered");
  const plan = await r.begin();
  t.like(plan, { action: "resync", reasons: ["triggered"] });
  await r.finish(plan);
  t.is((await r.record()).trigger, "t1");
});

test("the hash is the server's, and the plugin's, whatever the caller's copy dropped", async (t) => {
  const r = await rig(t);
  const object = await r.set({ name: "a", enabled: false, unknown: 1 });
  const plan = await r.sidecar.begin({ ...object, spec: A });
  await r.finish(plan);
  await eventually(async () => (await r.lease()).kinds.length === 1);
  const { stdout } = await r.plugin("status", r.resource, "w", "-o", "json");
  t.like(JSON.parse(stdout).items[0], { state: "Applied", hash: plan.hash, appliedHash: plan.hash });
  t.deepEqual((await r.begin()).previous, { spec: object.spec });
});

const STEPS = {
  steps: [
    { name: "seed", on: ["spec.name"], resyncAfter: "never" },
    { name: "roles", on: ["spec.name", "spec.role", 'metadata.labels["example.com/tier"]'] },
    { name: "password", on: ["spec.name"], inputs: { secret: "1" } },
  ],
};
const stepsOf = ({ steps }) => steps.map(({ name }) => name);

async function withSteps(t) {
  const r = await rig(t, { versions: [{ spec: object({ name: TEXT, role: TEXT }) }] });
  const begin = async () => r.sidecar.beginSteps(await r.get(), STEPS);
  await r.set(A);
  await r.finish(await begin());
  await r.settle();
  return { r, begin };
}

test("an edit that three steps name costs two writes of the record, and an idle call costs no request", async (t) => {
  const { r, begin } = await withSteps(t);
  r.forgetRequests();
  t.like(await begin(), { action: "none", steps: { length: 0 } });
  t.deepEqual(
    r.proxy.requests.filter(({ path }) => /\/(widgets|reconcilerecords)\//.test(path)),
    [],
  );
  await r.set(B);
  const plan = await begin();
  t.deepEqual(stepsOf(plan), ["seed", "roles", "password"]);
  await r.finish(plan);
  await r.settle();
  t.deepEqual(r.writes().filter((write) => write === "record").length, 2);
  const misspelt = r.sidecar.beginSteps(await r.get(), { steps: [{ name: "x", on: ["spec.rol"] }] });
  await t.throwsAsync(misspelt, { code: "invalid", message: /nearest path is spec.role/ });
});

test("a label that only a step names is announced, and so is resuming", async (t) => {
  const { r, begin } = await withSteps(t);
  const { announced } = await r.sidecar.changes();
  const announces = async (metadata) => {
    await r.settle();
    announced.length = 0;
    await r.patch({ metadata });
    await eventually(() => announced.length > 0);
    return begin();
  };
  const plan = await announces({ labels: { "example.com/tier": "hot" } });
  t.deepEqual(stepsOf(plan), ["roles"]);
  await r.finish(plan);
  t.is((await announces({ annotations: { [PAUSED_ANNOTATION]: "true" } })).action, "paused");
  t.is((await announces({ annotations: { [PAUSED_ANNOTATION]: null } })).action, "none");
});

test("a pod that stops cleanly during a failing edit leaves its successor only the failed step, once", async (t) => {
  const { r, begin } = await withSteps(t);
  await r.set({ ...A, role: "admin" });
  await r.finish(await begin(), "failed", { step: "roles" });
  const old = r.sidecar;
  await r.start();
  const plan = await begin();
  t.deepEqual(stepsOf(plan), ["roles"]);
  await r.finish(plan);
  t.is((await r.record()).attempts.length, 1);
  await old.stop();
  await eventually(async () => (await r.record()).attempts.length === 0);
  t.is((await begin()).action, "none");
});
