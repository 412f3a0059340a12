import test from "ava";
import { APPROVAL_ANNOTATION } from "../../../lib/api/annotations.ts";
import { type ControlPlane, startControlPlane } from "../../harness/control-plane.ts";
import { eventually } from "../../harness/eventually.ts";
import { annotation, viewRole } from "../buckets.ts";
import { fails, running } from "../running.ts";
import { BUCKET_CRD, stage } from "../screens/stage.ts";

const STEPS = [
  { name: "restart", on: ["spec.tier"], disruptive: true },
  { name: "compact", on: ["spec.retentionDays"], disruptive: true },
  { name: "users", on: ["spec.name", "spec.users[*].name"] },
];

let cluster: ControlPlane;
test.before(async () => {
  cluster = await startControlPlane();
  await cluster.apply(BUCKET_CRD);
  await cluster.apply(viewRole("patch"));
});
test.after.always(() => cluster?.stop());

/** Buckets whose disruptive steps wait for approval. All but `idle` have an edit for both of them. */
async function held(t, namespace, ...names) {
  const s = await stage(t, cluster, namespace);
  const sidecar = await s.sidecar();
  const begin = async (name) =>
    sidecar.beginSteps(await s.get(name), { steps: STEPS, ignore: ["spec.suspend"] });
  const planned = (name, isWanted = (plan) => plan.attempt) =>
    eventually(async () => {
      const plan = await begin(name);
      return isWanted(plan) && plan;
    });
  for (const name of names) {
    await s.create(
      name,
      { name, tier: "cold" },
      { annotations: { "kubectl-reconcile.dev/window": "manual" } },
    );
    await sidecar.finish(await planned(name));
    if (name === "idle") continue;
    await s.edit(name, { tier: "hot", retentionDays: 7 });
    await planned(name, (plan) => plan.held?.length === 2);
  }
  return { ...s, sidecar, begin, planned };
}

const namesOf = (steps = []) => steps.map(({ name }) => name);

test.serial("approve shows what is held, lets one step run, and waits until it is done", async (t) => {
  const s = await held(t, "approved", "photos", "idle");
  const dry = await s.run("approve buckets --all --dry-run");
  t.regex(
    dry.stdout,
    /spec.tier +"cold" → "hot"[\s\S]*step restart waits for approval[\s\S]*may run \(dry run\)$/,
  );
  t.regex(dry.stderr, /Leaving out 1 object/);
  t.is(await annotation(s, "photos", APPROVAL_ANNOTATION), undefined);
  t.is((await s.run("approve bucket/idle")).stdout, "bucket/idle has no held step");
  t.is((await s.run("approve buckets")).exitCode, 2);
  fails(t, await s.run("approve bucket/photos --step restrat"), /no step restrat; its steps are restart/);

  const command = running(s.run("approve bucket/photos --step restart --wait"));
  await command.says(/approved: step restart may run/);
  const plan = await s.planned("photos");
  t.deepEqual([namesOf(plan.steps), namesOf(plan.held)], [["restart"], ["compact"]]);
  t.false(command.ended());
  await s.sidecar.finish(plan);
  const { exitCode, stdout } = await command.done;
  t.regex(stdout, /done with restart/);
  t.is(exitCode, 0);
});

test.serial("--skip counts the steps as done, and a later edit needs another approval", async (t) => {
  const s = await held(t, "skipped", "photos");
  t.regex((await s.run("approve bucket/photos --skip")).stdout, /steps restart and compact count as done$/);
  const plan = await s.planned("photos", ({ held }) => !held?.length);
  t.deepEqual(namesOf(plan.steps), []);
  if (plan.attempt) await s.sidecar.finish(plan);
  await s.edit("photos", { tier: "warm" });
  t.deepEqual(namesOf((await s.planned("photos", ({ held }) => held?.length)).held), ["restart"]);
});

test.serial("a second approval does not lose one that the sidecar has yet to act on", async (t) => {
  const s = await held(t, "twice", "photos");
  await s.sidecar.stop();
  await s.run("approve bucket/photos --step restart");
  fails(t, await s.run("approve bucket/photos --step compact --skip"), /would replace it; give --force/);
  await s.run("approve bucket/photos --step compact");
  t.like(JSON.parse(await annotation(s, "photos", APPROVAL_ANNOTATION)), { steps: ["restart", "compact"] });
});

test.serial("a tenant who may patch the object, and read no record, can approve", async (t) => {
  const s = await held(t, "tenant", "photos");
  await eventually(async () => (await s.get("photos")).status?.lastApplied);
  const env = { KUBECONFIG: await cluster.viewerKubeconfig() };
  const command = running(s.run("approve bucket/photos --wait", { env }));
  await command.says(/cannot read the record[\s\S]*every held step may run/);
  t.like(JSON.parse(await annotation(s, "photos", APPROVAL_ANNOTATION)), { by: "viewer" });
  const plan = await s.planned("photos");
  t.deepEqual(namesOf(plan.steps), ["restart", "compact"]);
  await s.sidecar.finish(plan);
  t.is((await command.done).exitCode, 0);
});

test.serial("doctor lists the fields that no step names", async (t) => {
  const s = await held(t, "unnamed", "idle");
  const { message } = await eventually(async () => {
    const { stdout } = await s.run("doctor buckets -o json --operator unnamed-system/unnamed-operator");
    return JSON.parse(stdout).items.find(({ check }) => check === "steps");
  });
  t.regex(
    message,
    /^no step names spec.image, spec.password, spec.passwordSecret, spec.retain, spec.seedObjects and spec.users\[\*\].role,/,
  );
});
