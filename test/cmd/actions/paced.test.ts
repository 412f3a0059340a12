import test from "ava";
import { execa } from "execa";
import { LEASE_TYPE } from "../../../lib/api/lease.ts";
import { assumedType } from "../../../lib/status/well-known-types.ts";
import { type ControlPlane, startControlPlane } from "../../harness/control-plane.ts";
import { eventually } from "../../harness/eventually.ts";
import { pluginCommand } from "../../harness/programs.ts";
import { ownedBy } from "../../lib/explain/causes/objects.ts";
import { annotate } from "../buckets.ts";
import { running } from "../running.ts";
import { stage } from "../screens/stage.ts";
import { openCrd } from "./kinds.ts";

const FLUX = openCrd("kustomize.toolkit.fluxcd.io", "Kustomization");
const KAFKA = openCrd("kafka.strimzi.io", "Kafka");
const PODS = assumedType("v1", "Pod");
const PAUSE = "strimzi.io/pause-reconciliation";

let cluster: ControlPlane;
test.before(async () => {
  cluster = await startControlPlane();
  await cluster.apply([FLUX.crd, KAFKA.crd]);
});
test.after.always(() => cluster?.stop());

async function fleet(t, namespace, { type }, size, prepare?) {
  const s = await stage(t, cluster, namespace, type);
  for (let index = 0; index < size; index++) {
    await s.create(`o${index}`, {});
    await s.setReady(`o${index}`);
    await prepare?.(s, `o${index}`);
  }
  const names = async (isWanted) =>
    (await cluster.client.list(type, { namespace })).filter(isWanted).map(({ metadata }) => metadata.name);
  const start = (words) =>
    running(
      execa(...pluginCommand([...words.split(" "), "-n", namespace]), { env: cluster.env, reject: false }),
    );
  const atLeast = (count, isWanted) =>
    eventually(async () => {
      const found = await names(isWanted);
      return found.length >= count && found;
    });
  return { ...s, names, start, atLeast };
}

const broken = (s, name) => s.setReady(name, "False", { reason: "BuildFailed", message: "no such path" });
const isResumed = ({ spec }) => !spec.suspend;
const isPaused = ({ metadata }) => metadata.annotations?.[PAUSE];

test("a paced resume stops at three failures, remembers them, and goes on once they heal", async (t) => {
  const s = await fleet(t, "stops", FLUX, 6, (s, name) => s.edit(name, { suspend: true }));
  const words = "resume kustomizations --all --paced";
  const first = s.start(words);
  const reached = await s.atLeast(3, isResumed);
  await first.says(/0 of 6 done, 3 running/);
  first.stop();
  await first.done;
  for (const name of reached) await broken(s, name);

  const second = await s.run(words);
  t.regex(second.stderr, /0 of 6 done, 3 failed\nerror: stopped with 3 objects untouched/);
  t.is(second.exitCode, 3);
  t.deepEqual(await s.names(isResumed), reached);

  for (const name of reached) await s.setReady(name);
  const third = s.start(words);
  for (const name of await s.atLeast(6, isResumed)) await s.setReady(name);
  const { exitCode, stderr } = await third.done;
  t.regex(stderr, /6 of 6 done$/);
  t.is(exitCode, 0);
});

test("a status from before the resume is no success, and objects that never paused widen nothing", async (t) => {
  const s = await fleet(
    t,
    "stale",
    KAFKA,
    24,
    (s, name) => /^o[0-3]$/.test(name) && annotate(s, name, PAUSE, "true"),
  );
  const command = s.start("resume kafkas --all --paced");
  await command.says(/0 of 4 done, 3 running/);
  const isReached = ({ metadata }) => metadata.annotations?.["kubectl-reconcile.dev/resumedAt"];
  for (const name of await s.atLeast(3, isReached)) await broken(s, name);
  t.is((await command.done).exitCode, 3);
  t.is((await s.names(isPaused)).length, 1);
});

test("a paced trigger waits for each answer, and one failure does not stop the rest", async (t) => {
  const s = await fleet(t, "trigger", FLUX, 5);
  const tokenOf = ({ metadata }) => metadata.annotations?.["reconcile.fluxcd.io/requestedAt"];
  const answer = async (name) => s.setStatus(name, { lastHandledReconcileAt: tokenOf(await s.get(name)) });
  const command = s.start("trigger kustomizations --all --paced");
  await command.says(/0 of 5 done, 3 running/);
  const reached = await s.atLeast(3, tokenOf);
  t.is(reached.length, 3);
  await broken(s, reached[0]);
  for (const name of reached) await answer(name);
  for (const name of await s.atLeast(5, tokenOf)) await answer(name);
  const { exitCode, stderr } = await command.done;
  t.regex(stderr, /4 of 5 done, 1 failed$/);
  t.is(exitCode, 3);
});

/** Four paused Kafkas, whose operator holds its Lease and writes nothing. */
async function withSlowOperator(t, namespace) {
  const s = await fleet(t, namespace, KAFKA, 4, async (s, name) => {
    await s.patch(name, { status: { by: namespace } }, namespace, "status");
    await annotate(s, name, PAUSE, "true");
  });
  const renewTime = new Date().toISOString().replace("Z", "000Z");
  const lease = {
    apiVersion: "coordination.k8s.io/v1",
    kind: "Lease",
    metadata: { name: "lock", namespace },
    spec: { holderIdentity: "a", leaseDurationSeconds: 3600, renewTime },
  };
  await cluster.client.create(LEASE_TYPE, lease, { fieldManager: namespace });
  return s;
}

test("an object keeps its place until a running operator answers, however slow, on a later run too", async (t) => {
  const s = await withSlowOperator(t, "slow");
  for (const attempt of ["first", "second"]) {
    const { stderr, exitCode } = await s.run("resume kafkas --all --paced --timeout 1s");
    t.regex(stderr, /cannot be known: its status has not changed.* --assume-done-after/, attempt);
    t.is(exitCode, 3);
    t.is((await s.names(isPaused)).length, 1);
  }
  const answer = (name) => s.setStatus(name, { operatorVersion: "2" });
  for (const name of await s.names((object) => !isPaused(object))) await answer(name);
  const [last] = await s.names(isPaused);
  const third = s.start("resume kafkas --all --paced");
  await third.says(/3 of 4 done, 1 running/);
  await s.atLeast(4, (object) => !isPaused(object));
  await answer(last);
  t.is((await third.done).exitCode, 0);
});

test("a trigger that nothing answers is done only after the time that the user gives", async (t) => {
  const s = await withSlowOperator(t, "quiet");
  await s.run("resume kafkas --all");
  const stopped = await s.run("trigger kafkas --all --paced --timeout 1s");
  t.regex(stopped.stderr, /0 of 4 done, 3 failed\nerror: stopped with 1 object untouched/);
  t.is(stopped.exitCode, 3);
  const { exitCode, stdout } = await s.run("trigger kafka/o0 --paced --assume-done-after 1s");
  t.is(stdout, "kafka/o0 assumed done: its status is healthy, and has not changed for 1s");
  t.is(exitCode, 0);
});

test("nothing is assumed done while the operator is not seen to run, nor on a second run", async (t) => {
  const s = await fleet(t, "stopped", KAFKA, 4, (s, name) => annotate(s, name, PAUSE, "true"));
  const words = "resume kafkas --all --paced --assume-done-after 1s";
  for (const attempt of ["first", "second"]) {
    const { stderr, exitCode } = await s.run(`${words} --timeout 1s`);
    t.regex(
      stderr,
      /cannot be known: its status has not changed, and its operator is not seen to run/,
      attempt,
    );
    t.is(exitCode, 3);
    t.is((await s.names(isPaused)).length, 1);
  }
  t.is((await s.run(`${words} --force`)).exitCode, 0);
});

test("objects that were failing before their pause do not stop the run", async (t) => {
  const s = await fleet(t, "failing", FLUX, 4, async (s, name) => {
    await broken(s, name);
    await s.edit(name, { suspend: true });
    await broken(s, name);
  });
  const { exitCode, stderr } = await s.run("resume kustomizations --all --paced --timeout 1s");
  t.regex(stderr, /0 of 4 done, 4 set aside$/);
  t.not(exitCode, 0);
  t.is((await s.names(isResumed)).length, 4);
});

test("nor do objects that were Degraded by what they own", async (t) => {
  const s = await fleet(t, "owners", KAFKA, 4, async (s, name) => {
    const metadata = { name, namespace: "owners", ...ownedBy(await s.get(name)) };
    const spec = { containers: [{ name: "broker", image: "broker" }] };
    await cluster.apply({ apiVersion: "v1", kind: "Pod", metadata, spec });
    const waiting = { reason: "CrashLoopBackOff" };
    const status = { containerStatuses: [{ name: "broker", restartCount: 5, state: { waiting } }] };
    await cluster.client.patch(PODS, metadata, { status }, { type: "merge", subresource: "status" });
    await annotate(s, name, PAUSE, "true");
  });
  const { stderr } = await s.run("resume kafkas --all --paced --timeout 1s");
  t.regex(stderr, /0 of 4 done, 4 set aside$/);
  t.deepEqual(await s.names(isPaused), []);
});
