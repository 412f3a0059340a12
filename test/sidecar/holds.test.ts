import { readFileSync } from "node:fs";
import test from "ava";
import { APPROVAL_ANNOTATION, WINDOW_ANNOTATION } from "../../lib/api/annotations.ts";
import { approvalValue } from "../../lib/api/approval.ts";
import { RECORD_CRD } from "../../lib/api/crd.ts";
import { RECORD_TYPE } from "../../lib/api/names.ts";
import { readStamp } from "../../lib/api/stamp.ts";
import { eventually } from "../harness/eventually.ts";
import { summary } from "../lib/plan/with-steps.ts";
import { CONDITIONS, rig as namedRig, object, rigs } from "./rig.ts";

const rig = rigs(test);
const A = { name: "a", rows: 1, image: "v1" };
const FLEET = ["one", "two", "three", "four"];

function request({ seed = {}, restart = {} } = {}) {
  return {
    steps: [
      { name: "database", on: ["spec.name"] },
      { name: "seed", on: ["spec.name", "spec.rows"], resyncAfter: "never", ...seed },
      { name: "restart", on: ["spec.image"], disruptive: true, ...restart },
    ],
  };
}

/** One pass that succeeds. */
async function pass(r, name, sent = request()) {
  const plan = await r.sidecar.beginSteps(await r.get(name), sent);
  if (plan.attempt) await r.finish(plan);
  return summary(plan);
}

/** Passes until the object has had its turn, and gives the plan that then ran. */
async function passInTurn(r, name, sent = request()) {
  return eventually(async () => {
    const plan = await pass(r, name, sent);
    return !plan.includes("(rollout)") && plan;
  });
}

const passAll = (r, sent?) => Promise.all(FLEET.map((name) => pass(r, name, sent)));
const annotate = (r, key, value, name?) => r.patch({ metadata: { annotations: { [key]: value } } }, name);

async function approve(r, name, more) {
  const value = approvalValue(await r.get(name), { by: "ann", at: new Date().toISOString(), ...more });
  await annotate(r, APPROVAL_ANNOTATION, value, name);
}

test("when a live fleet moves onto steps, the seed runs on none, edited before or not", async (t) => {
  const r = await rig(t, { start: false });
  for (const [index, name] of FLEET.entries()) {
    await r.create({ spec: A }, name);
    const { metadata } = await r.set({ ...A, rows: 1 + (index % 2) }, name);
    const ready = { type: "Ready", status: "True", observedGeneration: metadata.generation };
    // The sidecar can infer a baseline for two of them, and for the others it cannot.
    await r.setStatus(
      index < 2 ? { observedGeneration: metadata.generation, conditions: [ready] } : { id: "x" },
      name,
    );
  }
  await r.create({ spec: A }, "fresh");
  await r.start();
  await r.stamped(2, "two");
  for (const plan of await passAll(r)) t.regex(plan, /^\w+: database(, restart)? \/ seed \(doubt\)/);
  t.is(await pass(r, "fresh"), "initial: database, seed, restart");
  await eventually(async () => readStamp(await r.get("two")).state === "Pending");
  t.like(await r.plugin("wait", `${r.resource}/two`, "--timeout", "1s"), { failed: true });

  const checked = request({ seed: { doneIf: true } });
  for (const plan of await passAll(r, checked))
    t.regex(plan, /^\w+: seed\?(, restart| \/ restart \(rollout\))?$/);
  await Promise.all(FLEET.map((name) => passInTurn(r, name, checked)));
  t.deepEqual(new Set(await passAll(r, checked)), new Set(["none"]));
});

test("when the records are lost, the seed runs on none, and an approval is announced", async (t) => {
  const r = await rig(t);
  for (const name of FLEET) await r.create({ spec: A }, name);
  await passAll(r);
  for (const name of FLEET) await r.stamped(1, name);
  await r.sidecar.stop();
  for (const name of FLEET) await r.cluster.client.delete(RECORD_TYPE, (await r.stored(name)).metadata);
  await r.start();
  const held = "seed (doubt), restart (doubt)";
  t.deepEqual(new Set(await passAll(r)), new Set([`initial: database / ${held}`]));
  t.deepEqual(new Set(await passAll(r)), new Set([`paused / ${held}`]));

  const stream = await r.sidecar.changes();
  t.teardown(stream.close);
  await r.settle();
  await eventually(() => stream.announced.length >= FLEET.length);
  stream.announced.length = 0;
  await approve(r, "one", { skip: true });
  await approve(r, "two");
  await eventually(() => ["one", "two"].every((name) => stream.announced.some((each) => each.name === name)));
  const [skipped, approved, other] = await passAll(r);
  t.notRegex(skipped, /seed/);
  t.regex(approved, /^initial: seed/);
  t.is(other, `paused / ${held}`);
  t.like((await r.record("two")).history.at(-1), { approval: { by: "ann", steps: ["seed"] } });
  await Promise.all(["one", "two"].map((name) => passInTurn(r, name)));
  t.deepEqual([await pass(r, "one"), await pass(r, "two")], ["none", "none"]);

  const { stdout, stderr } = await r.plugin("approve", `${r.resource}/three`, "--skip");
  t.regex(stdout, /step seed counts as done$/);
  t.regex(stdout + stderr, /step restart only waits for step seed, and runs after it/);
  await r.settle();
  t.is(await passInTurn(r, "three"), "initial: restart");
});

test("an edit that an operator worked on without calling is a doubt, and one that none did runs the seed", async (t) => {
  const r = await rig(t);
  for (const name of ["done", "waiting"]) {
    await r.create({ spec: A }, name);
    await pass(r, name);
    await r.setStatus({ seeded: 1 }, name);
  }
  // managedFields keeps whole seconds.
  const letTimePass = (ms) => ((until) => eventually(() => Date.now() > until))(Date.now() + ms);
  await letTimePass(1000);
  for (const name of ["done", "waiting"]) await r.set({ ...A, rows: 2 }, name);
  await r.setStatus({ seeded: 2 }, "done");
  await letTimePass(2000);
  t.deepEqual([await pass(r, "done"), await pass(r, "waiting")], ["paused / seed (doubt)", "update: seed"]);
});

test("a name that an operator without steps was seen to have reaches the first clean-up", async (t) => {
  const r = await rig(t);
  await r.create({ spec: A });
  await r.setStatus({ phase: "Ready" });
  for (const name of ["b", "c"]) await r.set({ ...A, name });
  await r.settle();
  const { unfinished } = await r.sidecar.beginSteps(
    await r.get(),
    request({ seed: { doneIf: true }, restart: { disruptive: undefined } }),
  );
  t.deepEqual(
    unfinished.map(({ view }) => view.spec.name),
    ["a", "b"],
  );
});

test("Ready becomes False if a library that knows no holds leaves it True during a doubt", async (t) => {
  const r = await rig(t);
  const ready = (reason) => ({
    conditions: [
      { type: "Ready", status: "True", reason },
      { type: "Other", status: "True" },
    ],
  });
  const conditionsOf = async (name) =>
    (await r.get(name)).status.conditions.map(({ type, status, reason }) => `${type} ${status} ${reason}`);
  for (const [name, reason] of [
    ["own", "Running"],
    ["library", "Applied"],
  ]) {
    await r.create({ spec: A }, name);
    await r.setStatus(ready(reason), name);
    t.regex(await pass(r, name), /seed \(doubt\)/);
  }
  await eventually(async () => (await conditionsOf("library")).includes("Ready False Held"), {
    timeoutMs: 20_000,
  });
  t.true((await conditionsOf("library")).includes("Other True undefined"));
  t.true((await conditionsOf("own")).includes("Ready True Running"));
});

test("a window's opening is announced, and the held edit then runs", async (t) => {
  const r = await rig(t);
  await r.create({ spec: A, metadata: { annotations: { [WINDOW_ANNOTATION]: "manual" } } });
  await pass(r);
  await r.set({ ...A, image: "v2" });
  t.is(await pass(r), "paused / restart (window)");
  const stream = await r.sidecar.changes();
  t.teardown(stream.close);
  await eventually(() => stream.announced.length > 0);
  // It opens as the next minute starts, and is not open before.
  const minute = (new Date(Date.now() + 5_000).getUTCMinutes() + 1) % 60;
  await annotate(r, WINDOW_ANNOTATION, `${minute} * * * * for 30m`);
  await eventually(() => stream.announced.some(({ reasons }) => reasons.includes("edited")), {
    timeoutMs: 180_000,
  });
  t.is(await pass(r), "update: restart");
});

for (const [place, status] of [
  ["field", undefined],
  ["conditions", object({ conditions: CONDITIONS })],
]) {
  test(`with the stamp in the ${place}, a tenant's wait sees an edit of a step's label while the pod is down`, async (t) => {
    const r = await rig(t, { versions: [{ status }] });
    await r.create({ spec: A, metadata: { labels: { tier: "hot" } } });
    await pass(r, "w", request({ restart: { on: ["metadata.labels.tier"] } }));
    await r.stamped(1);
    await r.sidecar.stop();
    const tenant = await r.tenant("tenant", { lease: false });
    const wait = (timeout) => tenant("wait", `${r.resource}/w`, "-n", r.namespace, "--timeout", timeout);
    await r.patch({ metadata: { labels: { other: "x" } } });
    t.like(await wait("60s"), { exitCode: 0 });
    await r.patch({ metadata: { labels: { tier: "cold" } } });
    const { failed, stderr } = await wait("8s");
    t.true(failed);
    t.regex(stderr, /label tier/);
  });
}

test("from what release 0.2.0 stored for steps, nothing runs or is held, and open work goes on", async (t) => {
  const saved = JSON.parse(
    readFileSync(new URL("../lib/record/format-2/steps.json", import.meta.url), "utf8"),
  );
  const { cluster } = await rig(t, { start: false });
  const r = await namedRig(t, cluster, "stepped", { rules: { resyncAfter: "never" }, start: false });
  await cluster.apply([RECORD_CRD, { apiVersion: "v1", kind: "Namespace", metadata: { name: "stepped" } }]);
  const fresh = ({ metadata: { name, namespace, labels, annotations }, ...rest }) => ({
    ...rest,
    metadata: { name, namespace, labels, annotations },
  });
  for (const [index, stored] of saved.objects.entries()) {
    const { name, generation } = stored.metadata;
    const { metadata } = await r.create({ ...fresh(stored), spec: generation > 1 ? {} : stored.spec }, name);
    for (let n = 2; n <= generation; n++) await r.set(n < generation ? { n } : stored.spec, name);
    await r.setStatus(stored.status ?? {}, name);
    saved.records[index].spec.subject.uid = metadata.uid;
    await cluster.client.create(RECORD_TYPE, fresh(saved.records[index]));
  }
  await r.start();
  const settled = ["applied", "edited", "triggered"];
  for (const [index, name] of settled.entries()) {
    t.is(await pass(r, name, saved.request), "none");
    t.deepEqual((await r.stored(name)).spec, saved.records[index].spec);
  }

  // The new libraries follow a Secret's content, and send the resourceVersion that the old ones followed beside it.
  const steps = saved.request.steps.map((step) => ({
    ...step,
    inputs: Object.fromEntries(Object.keys(step.inputs ?? {}).map((name) => [name, "digest"])),
    formerInputs: step.inputs,
  }));
  const upgraded = { ...saved.request, steps };
  for (const name of settled) t.is(await pass(r, name, upgraded), "none");
  t.is(await pass(r, "failed", upgraded), "update: password");
  t.like((await r.sidecar.beginSteps(await r.get("pending"), upgraded)).steps, {
    length: 1,
    0: { name: "seed", progress: "op-1" },
  });
});
