import test from "ava";
import { parse } from "yaml";
import type { Example } from "./example.ts";
import { testHolds } from "./holds.ts";
import { RELEASED_LIBRARY } from "./relay.ts";
import type { Rig } from "./rig.ts";
import { testRollouts } from "./rollouts.ts";
import { DEPLOYMENTS, ONCE, SECRETS, stageOf } from "./stage.ts";

export type { Example };

/** What every operator with steps must do, in whatever language. The rig's sidecar must be on a socket. */
export function testStepsTable(rig: Rig<Example>): void {
  const { cluster, namespace, example } = rig;
  const { plural, group } = example.type;
  const stage = stageOf(rig);
  const { relay, runs, resources, setSecret, set, conditions, becomes, applied, create, settled } = stage;
  const { restartSidecar, stopPod, replacePod, upgrade, useRelay } = stage;
  const editCrd = (edit) => {
    const crd = parse(example.crd);
    edit(crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties, crd.spec.versions);
    return cluster.apply(crd);
  };

  test.serial("a rename while the operator is down is cleaned up", async (t) => {
    await create(t, "renamed");
    t.deepEqual(await runs("renamed"), ONCE);
    await rig.operator.stop();
    await set("renamed", "good", "renamed2");
    await set("renamed", "good", "renamed3");
    // From here on, every call passes through the relay.
    await useRelay();
    await applied("renamed");
    t.deepEqual(await resources("renamed"), ["renamed3"]);
    t.deepEqual(await runs("renamed3"), ONCE);
  });

  test.serial("with --track alone, an edit runs the step that names it and no other", async (t) => {
    await create(t, "edited");
    await set("edited", "other");
    await applied("edited");
    t.deepEqual(await runs("edited"), { ...ONCE, roles: 2 });
    t.like((await rig.get("edited")).status.lastApplied, { generation: 2, evidence: "reported" });
  });

  test.serial("pause holds an edit and a deletion, and resume lets each through", async (t) => {
    const plugin = (...words) => stage.plugin(...words, `${plural}.${group}/held`);
    await create(t, "held");
    await settled("held", () => plugin("pause", "--reason", "by hand"), ["paused"]);
    await settled("held", () => set("held", "other"), ["paused"]);
    t.like(await rig.status("held"), { state: "Paused" });
    t.deepEqual(await runs("held"), ONCE);
    t.regex(await plugin("resume"), /Steps to run: [\s\S]*resumed$/);
    await applied("held");
    t.deepEqual(await runs("held"), { ...ONCE, roles: 2 });

    await settled("held", () => plugin("pause"), ["paused"]);
    await settled("held", () => cluster.client.delete(example.type, { namespace, name: "held" }), ["paused"]);
    t.deepEqual(await resources("held"), ["held"]);
    await plugin("resume");
    await rig.until(async () => !(await rig.get("held")));
  });

  test.serial("a rotated Secret runs the password step alone", async (t) => {
    await create(t, "rotated");
    await settled("rotated", () => setSecret("rotated", "second"), ["succeeded"]);
    t.deepEqual(await runs("rotated"), { ...ONCE, password: 2 });
  });

  test.serial("neither upgrading the library nor annotating a Secret runs the password step", async (t) => {
    relay.release = RELEASED_LIBRARY;
    await create(t, "annotated");
    await settled("annotated", upgrade);
    // A pass that the upgrade caused may still be under way, so the plan must be one that has seen the annotation.
    const calls = [];
    const versionsIn = ({ steps }) => steps.flatMap(({ formerInputs }) => Object.values(formerInputs ?? {}));
    relay.release = { reply: ({ steps }, begin) => calls.push({ steps, sent: versionsIn(begin) }) };
    const patch = { metadata: { annotations: { seen: "1" } } };
    const secret = await cluster.client.patch(SECRETS, { namespace, name: "annotated" }, patch, {
      type: "merge",
    });
    const { steps } = await rig.until(() =>
      calls.find(({ sent }) => sent.includes(secret.metadata.resourceVersion)),
    );
    relay.release = {};
    t.deepEqual(steps, []);
    t.deepEqual(await runs("annotated"), ONCE);
  });

  test.serial("a policy that is changed while the operator is down counts for the clean-up", async (t) => {
    await create(t, "retained");
    t.teardown(() => example.destroy(rig, "retained"));
    await rig.operator.stop();
    await rig.set("retained", { ...example.spec("retained2", "retained", "good"), retain: true });
    const earlier = [];
    relay.release = { reply: ({ previous }) => earlier.push(previous?.spec) };
    await rig.startOperator();
    await applied("retained");
    relay.release = {};
    t.true(earlier.find((spec) => spec?.name === "retained").retain);
    t.deepEqual(await resources("retained"), ["retained", "retained2"]);
    await rig.apply("retained", example.spec("retained2", "retained", "good"));
  });

  test.serial(
    "a child is waited for and heals, and neither an edit nor a deletion waits for it",
    async (t) => {
      const waitsFor = async (image) => {
        await rig.until(async () => (await stage.imageOf("parent")) === image);
        await becomes("parent", "Progressing");
        t.regex((await conditions("parent")).Ready.message, /the Deployment parent is not ready/);
      };
      await create(t, "parent");
      for (const image of ["wrong", "right"]) {
        await rig.set("parent", { ...example.spec("parent", "parent", "good"), image });
        await waitsFor(image);
      }
      await stage.setReady("parent", true);
      await applied("parent");
      await cluster.client.delete(DEPLOYMENTS, { namespace, name: "parent" });
      await waitsFor("right");
      t.deepEqual(await runs("parent"), ONCE);
    },
  );

  test.serial("a Secret that cannot be read fails its step, after the others have run", async (t) => {
    await set("unread");
    await becomes("unread", "Failed");
    t.regex((await conditions("unread")).Ready.message, new RegExp(example.steps.password));
    t.deepEqual(await runs("unread"), { ...ONCE, password: 0 });
    await create(t, "unread");
    t.deepEqual(await runs("unread"), ONCE);
  });

  test.serial("while roles fails four times, seed runs once", async (t) => {
    await create(t, "retried", "failing");
    await rig.until(async () => (await runs("retried")).roles >= 4);
    await set("retried");
    await applied("retried");
    t.like(await runs("retried"), { seed: 1, password: 1 });
  });

  test.serial("undoing a bad grant runs roles alone", async (t) => {
    await create(t, "undone");
    await set("undone", "failing");
    await becomes("undone", "Failed");
    const { roles } = await runs("undone");
    await set("undone");
    await applied("undone");
    t.like(await runs("undone"), { seed: 1, password: 1 });
    t.true((await runs("undone")).roles > roles);
  });

  test.serial("replacing the pod during a failing edit to roles does not run seed", async (t) => {
    await create(t, "replaced");
    await set("replaced", "failing");
    await becomes("replaced", "Failed");
    await settled("replaced", replacePod, ["failed"]);
    await set("replaced", "other");
    await applied("replaced");
    t.like(await runs("replaced"), { seed: 1, password: 1 });
  });

  test.serial("a permanent error stops, status says so, and an edit resumes", async (t) => {
    await create(t, "stalled", "terminal");
    await becomes("stalled", "Stalled");
    await settled("stalled", restartSidecar, ["stalled"]);
    t.deepEqual(await runs("stalled"), { ...ONCE, password: 0 });
    t.like(await conditions("stalled"), { Ready: { status: "False" }, Stalled: { status: "True" } });
    t.regex(JSON.stringify(await rig.status("stalled")), /"(Stalled|Failed)"/);
    await set("stalled");
    await applied("stalled");
    t.deepEqual(await runs("stalled"), { ...ONCE, roles: 2 });
    t.deepEqual(Object.keys(await conditions("stalled")), ["Ready"]);
  });

  test.serial(
    "a trigger and the periodic resync run the steps that allow it, and a restart none",
    async (t) => {
      await create(t, "resynced");
      await settled("resynced", restartSidecar);
      t.deepEqual(await runs("resynced"), ONCE);
      await cluster.kubectl(["reconcile", "trigger", `${plural}/resynced`, "-n", namespace, "--wait"]);
      t.deepEqual(await runs("resynced"), { seed: 1, roles: 2, password: 2 });
      await restartSidecar({ resyncAfter: "2s" });
      await rig.until(async () => (await runs("resynced")).password > 2);
      await restartSidecar();
      t.is((await runs("resynced")).seed, 1);
    },
  );

  test.serial("a resource that is found missing is made again, and seeded again", async (t) => {
    await create(t, "lost");
    await example.destroy(rig, "lost");
    await settled("lost", restartSidecar, ["succeeded"]);
    t.deepEqual(await resources("lost"), ["lost"]);
    t.deepEqual(await runs("lost"), { seed: 2, roles: 2, password: 2 });
  });

  test.serial("a release that changes what roles does runs roles alone", async (t) => {
    relay.release = {
      request({ steps }) {
        for (const step of steps) delete step.version;
      },
    };
    await create(t, "released");
    await settled("released", upgrade, ["succeeded"]);
    t.deepEqual(await runs("released"), { ...ONCE, roles: 2 });
  });

  test.serial(
    "a new default runs nothing in the old release, and then a step that names it, unless that is a seed",
    async (t) => {
      const { name, default: value } = example.newField;
      relay.release = {
        request({ steps }) {
          for (const each of steps) each.on = each.on?.filter((path) => path !== `spec.${name}`);
        },
      };
      await editCrd((fields) => delete fields[name]);
      await create(t, "defaulted");
      await editCrd((fields) => Object.assign(fields[name], { default: value }));
      t.teardown(() => cluster.apply(example.crd));
      await rig.until(async () => name in (await rig.get("defaulted")).spec);
      await settled("defaulted", restartSidecar);
      t.deepEqual(await runs("defaulted"), ONCE);

      t.teardown(() => Object.assign(relay, { release: {} }));
      const request = ({ steps }) =>
        steps.find((step) => step.name === example.steps.roles).on.push(`spec.${name}`);
      await settled("defaulted", () => upgrade({ request }), ["succeeded"]);
      t.deepEqual(await runs("defaulted"), { ...ONCE, roles: 2 });
    },
  );

  test.serial("v1alpha1 becoming v1 runs nothing, and loses no waiting rename", async (t) => {
    const store = (storage) =>
      editCrd((_, versions) => {
        const names = ["v1", "v1alpha1"];
        versions.splice(0, 1, ...names.map((name) => ({ ...versions[0], name, storage: name === storage })));
      });
    t.teardown(async () => {
      const crd = `crd/${plural}.${group}`;
      const patch = JSON.stringify({ status: { storedVersions: ["v1"] } });
      await cluster.kubectl(["patch", crd, "--subresource=status", "--type=merge", "-p", patch]);
      await cluster.apply(example.crd);
    });
    await store("v1alpha1");
    await rig.startSidecar({ version: "v1alpha1" });
    relay.release = {
      request: ({ object }) => Object.assign(object, { apiVersion: `${group}/v1alpha1` }),
      reply(plan) {
        plan.previousApiVersion &&= `${group}/v1`;
        for (const attempt of plan.unfinished) attempt.apiVersion = `${group}/v1`;
      },
    };
    await create(t, "idle");
    await create(t, "moved");
    await stopPod();
    await set("moved", "good", "moved2");
    await store("v1");
    await settled("idle", upgrade);
    t.deepEqual(await runs("idle"), ONCE);
    await applied("moved");
    t.deepEqual(await resources("moved"), ["moved2"]);
  });

  testHolds(rig, stage);
  testRollouts(rig, stage);

  test.serial(
    "an operator that may run with no sidecar does not fall back when its own is down",
    async (t) => {
      await stopPod();
      await rig.startOperator(...example.withoutSidecar);
      await setSecret("patient", "first");
      await set("patient");
      await rig.until(() => rig.operator.log.some((line) => /no answer from the sidecar/.test(line)));
      t.deepEqual(await resources("patient"), []);
      await rig.startSidecar();
      await create(t, "patient");
      t.deepEqual(await runs("patient"), ONCE);
    },
  );

  test.serial("with no sidecar, seed runs only for its own fields, and deletion works", async (t) => {
    t.teardown(() => Object.assign(rig, { operatorAddress: rig.address }));
    await stopPod();
    rig.operatorAddress = undefined;
    await rig.startOperator(...example.withoutSidecar);
    await setSecret("alone", "first");
    await set("alone");
    await becomes("alone", "Applied");
    const { password } = await runs("alone");
    await setSecret("alone", "second");
    await rig.until(async () => (await runs("alone")).password > password);
    t.is((await runs("alone")).seed, 1);
    await set("alone", "other");
    await becomes("alone", "Applied");
    t.is((await runs("alone")).seed, 1);
    await rig.set("alone", { ...example.spec("alone", "alone", "other"), [example.newField.name]: 1 });
    await becomes("alone", "Applied");
    t.is((await runs("alone")).seed, 2);
    await rig.remove("alone");
    t.deepEqual(await resources("alone"), []);
  });
}
