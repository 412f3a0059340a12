import test from "ava";
import { execa } from "execa";
import { LEASE_TYPE } from "../../../lib/api/lease.ts";
import { type ControlPlane, startControlPlane } from "../../harness/control-plane.ts";
import { eventually } from "../../harness/eventually.ts";
import { pluginCommand } from "../../harness/programs.ts";
import { annotate } from "../buckets.ts";
import { running } from "../running.ts";
import { stage } from "../screens/stage.ts";
import { openCrd } from "./kinds.ts";

const FLUX = openCrd("kustomize.toolkit.fluxcd.io", "Kustomization");
const KAFKA = openCrd("kafka.strimzi.io", "Kafka");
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
  const isPaused = ({ metadata }) => metadata.annotations?.[PAUSE];
  const command = s.start("resume kafkas --all --paced");
  await command.says(/0 of 4 done, 3 running/);
  const left = await s.names(isPaused);
  for (const name of ["o0", "o1", "o2", "o3"]) if (!left.includes(name)) await broken(s, name);
  t.is((await command.done).exitCode, 3);
  t.is((await s.names(isPaused)).length, 1);
});

test("a paced trigger waits for each answer, and one failure does not stop the rest", async (t) => {
  const s = await fleet(t, "trigger", FLUX, 5);
  const tokenOf = ({ metadata }) => metadata.annotations?.["reconcile.fluxcd.io/requestedAt"];
  const answer = async (name) => s.setStatus(name, { lastHandledReconcileAt: tokenOf(await s.get(name)) });
  const command = s.start("trigger kustomizations --all --paced");
  await command.says(/0 of 5 done, 3 running/);
  const reached = await s.names(tokenOf);
  t.is(reached.length, 3);
  await broken(s, reached[0]);
  for (const name of reached) await answer(name);
  for (const name of await s.atLeast(5, tokenOf)) await answer(name);
  const { exitCode, stderr } = await command.done;
  t.regex(stderr, /4 of 5 done, 1 failed$/);
  t.is(exitCode, 3);
});

test("where the operator acknowledges nothing, a status that stays healthy ends the turn", async (t) => {
  const s = await fleet(t, "quiet", KAFKA, 1, (s, name) =>
    s.patch(name, { status: { by: "quiet" } }, "quiet", "status"),
  );
  const spec = {
    holderIdentity: "a",
    leaseDurationSeconds: 3600,
    renewTime: new Date().toISOString().replace("Z", "000Z"),
  };
  const lease = {
    apiVersion: "coordination.k8s.io/v1",
    kind: "Lease",
    metadata: { name: "lock", namespace: "quiet" },
    spec,
  };
  await cluster.client.create(LEASE_TYPE, lease, { fieldManager: "quiet" });
  const { exitCode, stdout } = await s.run("trigger kafkas --all --paced");
  t.is(stdout, "kafka/o0 looks well: its status has not changed for 10s");
  t.is(exitCode, 0);
});

test("an unchanged status is no success while the operator is not seen to run, nor on a second run", async (t) => {
  const s = await fleet(t, "stopped", KAFKA, 4, (s, name) => annotate(s, name, PAUSE, "true"));
  const isPaused = ({ metadata }) => metadata.annotations?.[PAUSE];
  for (const attempt of ["first", "second"]) {
    const { stderr, exitCode } = await s.run("resume kafkas --all --paced");
    t.regex(
      stderr,
      /cannot be known: its status has not changed, and its operator is not seen to run/,
      attempt,
    );
    t.is(exitCode, 3);
    t.is((await s.names(isPaused)).length, 1);
  }
  t.is((await s.run("resume kafkas --all --paced --force")).exitCode, 0);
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
