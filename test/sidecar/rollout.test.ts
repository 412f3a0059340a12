import test from "ava";
import { PAUSED_ANNOTATION } from "../../lib/api/annotations.ts";
import { rolloutStatusOf } from "../../lib/api/lease.ts";
import { eventually } from "../harness/eventually.ts";
import { object, rigs, TEXT, widgetCrd } from "./rig.ts";

const newRig = rigs(test);
const EVENTS = { group: "", version: "v1", kind: "Event", plural: "events", namespaced: true };

/** A fleet that is applied with version 1 of one step. */
async function fleet(t, size, { step = {}, ...setup } = {}) {
  const rig = await newRig(t, setup);
  const names = Array.from({ length: size }, (_, index) => `w${index}`);
  const begin = async (name, version) =>
    rig.sidecar.beginSteps(await rig.get(name), {
      steps: [{ name: "restart", on: ["spec"], version, ...step }],
    });
  for (const name of names) {
    await rig.create({ spec: { password: "hunter2-is-long" } }, name);
    await rig.finish(await begin(name, "1"));
  }
  return Object.assign(rig, {
    names,
    begin,
    /** Asks about every object at once, and gives the plans that have work. */
    async beginAll(version) {
      const plans = await Promise.all(names.map(async (name) => ({ name, ...(await begin(name, version)) })));
      return plans.filter(({ attempt }) => attempt);
    },
    async listen() {
      const stream = await rig.sidecar.changes();
      t.teardown(stream.close);
      await eventually(() => stream.announced.length >= size);
      stream.announced.length = 0;
      return stream.announced;
    },
    rollout: (state) =>
      eventually(async () => {
        const lease = await rig.lease();
        const status = rolloutStatusOf(lease, lease.kinds[0], { now: Date.now() });
        return status.state === state && status;
      }),
    events: async () =>
      (await rig.cluster.client.list(EVENTS, { namespace: rig.namespace })).map(
        ({ involvedObject, reason, message }) => `${involvedObject.name} ${reason}: ${message}`,
      ),
  });
}

test("a bad release stops at three, through a lost disk, and goes on when one is paused", async (t) => {
  const rig = await fleet(t, 16);
  const announced = await rig.listen();
  t.deepEqual(await rig.beginAll("2"), []);
  await eventually(() => announced.length >= 3);
  const reached = await eventually(async () => {
    const plans = await rig.beginAll("2");
    return plans.length >= 3 && plans;
  });
  t.is(reached.length, 3);
  for (const plan of reached) await rig.finish(plan, "failed", { step: "restart", message: "no image" });
  t.like(await rig.rollout("stopped"), {
    rollouts: [{ step: "restart", version: "2", done: 0, failed: 3, waiting: 13 }],
  });
  t.is(await rig.sidecar.metric("rollout_stopped"), 1);
  t.is(await rig.sidecar.metric("steps", { step: "restart", state: "failed" }), 3);
  t.is(await rig.sidecar.metric("held_steps", { step: "restart", why: "rollout" }), 13);

  await rig.sidecar.stop("SIGKILL");
  await rig.start();
  const later = await rig.listen();
  const again = await rig.beginAll("2");
  t.deepEqual(
    again.map(({ name }) => name),
    reached.map(({ name }) => name),
  );
  for (const plan of again) await rig.finish(plan, "failed", { step: "restart", message: "no image" });
  await eventually(() => rig.sidecar.metric("rollout_stopped"));

  await rig.patch({ metadata: { annotations: { [PAUSED_ANNOTATION]: "true" } } }, reached[0].name);
  const next = await eventually(() => later.find(({ name }) => !reached.some((plan) => plan.name === name)));
  t.like(await rig.begin(next.name, "2"), { action: "update", steps: [{ name: "restart" }] });
  t.is((await rig.beginAll("2")).length, 3);
});

test("a release whose step waits past the deadline has stopped, and goes on when the wait ends", async (t) => {
  const rig = await fleet(t, 3, { rules: { maxInFlight: 1, progressDeadline: "1s" } });
  await rig.listen();
  const nextTurn = () => eventually(async () => (await rig.beginAll("2"))[0]);
  const first = await nextTurn();
  await rig.finish(first, "pending", { step: "restart", waiting: true, message: "0 of 1 pods are ready" });
  t.like(await rig.rollout("stopped"), { rollouts: [{ running: 0, failed: 1, waiting: 2 }] });
  t.is(await rig.sidecar.metric("rollout_stopped"), 1);
  const wait = ["reconcile", "wait", rig.resource, "-n", rig.namespace, "--rollout", "--timeout", "2m"];
  t.like(await rig.cluster.kubectl(wait).catch((error) => error), { exitCode: 3 });

  await rig.finish(first);
  t.not((await nextTurn()).name, first.name);
});

test("a new default is paced too, and the rules' maxInFlight holds", async (t) => {
  const versions = (tier) => [{ spec: object({ password: TEXT, tier }) }];
  const rig = await fleet(t, 4, { versions: versions(TEXT), rules: { maxInFlight: 1 } });
  await rig.listen();
  await rig.cluster.apply(widgetCrd(rig.group, { versions: versions({ ...TEXT, default: "cold" }) }));
  await eventually(async () => (await rig.sidecar.metric("held_steps", { why: "rollout" })) === 4);
  for (const done of rig.names.keys()) {
    await eventually(async () => (await rig.sidecar.metric("rollout_objects", { state: "done" })) === done);
    const plans = await eventually(async () => {
      const found = await rig.beginAll("1");
      return found.length > 0 && found;
    });
    t.is(plans.length, 1);
    await rig.finish(plans[0]);
  }
  await rig.rollout("through");
});

test("with --rollout immediate nothing waits, unless the kind's rules say otherwise", async (t) => {
  const sidecar = { args: ["--rollout=immediate"] };
  const rig = await fleet(t, 5, { sidecar });
  t.is((await rig.beginAll("2")).length, 5);
  await rig.sidecar.stop();
  await rig.start({ rules: { rollout: "manual" } });
  await rig.create({ spec: {} }, "new");
  await rig.finish(await rig.begin("new", "2"));
  t.like(await rig.begin("new", "3"), { action: "none", held: [{ why: "approval" }] });
});

test("objects outside the selector take places too", async (t) => {
  const rig = await fleet(t, 5, { sidecar: { args: ["--selector=shard=a"] } });
  const reached = await rig.beginAll("2");
  t.is(reached.length, 3);
  for (const plan of reached) await rig.finish(plan, "failed", { step: "restart" });
  await eventually(async () => (await rig.lease()).kinds[0].rollout.inFlight === 3);
  t.is((await rig.beginAll("2")).length, 3);
});

test("the opening of the rules' window is announced", async (t) => {
  const rig = await fleet(t, 1, { step: { disruptive: true } });
  await rig.sidecar.stop();
  const opensAt = new Date(Math.ceil((Date.now() + 20_000) / 60_000) * 60_000);
  await rig.start({ rules: { window: `${opensAt.getUTCMinutes()} ${opensAt.getUTCHours()} * * * for 1h` } });
  const announced = await rig.listen();
  const plan = await rig.begin("w0", "2");
  t.deepEqual(
    plan.held.map(({ why }) => why),
    ["window"],
  );
  await eventually(() => announced.length > 0, { timeoutMs: 120_000 });
  t.like(await rig.begin("w0", "2"), { steps: [{ name: "restart" }] });
});

test("an edit that waits for its window does not count as waiting too long", async (t) => {
  const hour = (new Date().getUTCHours() + 12) % 24;
  const rig = await fleet(t, 1, { step: { disruptive: true }, rules: { window: `0 ${hour} * * * for 1h` } });
  await rig.set({ size: 2 }, "w0");
  t.like(await rig.begin("w0", "1"), { action: "paused", held: [{ why: "window" }] });
  await eventually(() => rig.sidecar.metric("objects", { state: "Pending" }));
  t.is(await rig.sidecar.metric("oldest_waiting_seconds"), 0);
});

test("Events tell of a failure, masked, and of its recovery, and a new pod repeats none", async (t) => {
  const rig = await fleet(t, 1);
  const fail = async () =>
    rig.finish(await rig.begin("w0", "2"), "failed", {
      step: "restart",
      message: "hunter2-is-long was refused",
    });
  await fail();
  await fail();
  await eventually(async () => (await rig.events()).length > 0);
  await rig.sidecar.stop();
  await rig.start();
  await rig.listen();
  await rig.finish(await rig.begin("w0", "2"));
  const events = await eventually(async () => {
    const found = (await rig.events()).sort();
    return found.length > 1 && found;
  });
  t.is(events.length, 2);
  t.regex(events[0], /^w0 StepFailed: Step restart failed: .* was refused$/);
  t.notRegex(events[0], /hunter2/);
  t.is(events[1], "w0 StepRecovered: Step restart has succeeded");
});

test("an object that keeps failing and recovering gets ten Events, and without the right all else works", async (t) => {
  const rig = await fleet(t, 2);
  const flap = async (name, version) => {
    await rig.finish(await rig.begin(name, version), "failed", { step: "restart" });
    await eventually(async () => (await rig.sidecar.metric("steps", { state: "failed" })) === 1);
    await rig.finish(await rig.begin(name, version));
    await eventually(async () => (await rig.sidecar.metric("steps", { state: "failed" })) === 0);
  };
  for (const version of "234567") await flap("w0", version);
  await eventually(async () => (await rig.events()).length === 10);
  t.is(await rig.sidecar.metric("events_total", { result: "dropped" }), 2);

  const patch = JSON.stringify([{ op: "remove", path: "/rules/2" }]);
  await rig.cluster.kubectl(["patch", "clusterrole", `${rig.operator}-subjects`, "--type=json", "-p", patch]);
  await flap("w1", "2");
  await eventually(() => rig.sidecar.metric("events_total", { result: "refused" }));
  t.is(await rig.sidecar.metric("problems"), 0);
});
