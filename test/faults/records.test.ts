// Faults that lose a record or damage it. What was applied is then unknown, and the answer must say so.
import test from "ava";
import { RECORD_CRD } from "../../lib/api/crd.ts";
import { RECORD_TYPE } from "../../lib/api/names.ts";
import { eventually } from "../harness/eventually.ts";
import { rigs } from "../sidecar/rig.ts";

const rig = rigs(test);

test.serial("a record that is deleted by hand is announced, and planned as initial", async (t) => {
  const r = await rig(t);
  await r.apply({ name: "a" });
  await r.stamped(1);
  const { announced } = await r.sidecar.changes();
  await eventually(() => announced.length === 1);
  await r.cluster.client.delete(RECORD_TYPE, (await r.stored()).metadata);
  await eventually(() => announced.length === 2);
  t.like(await r.begin(), { action: "initial", previous: null });
});

test.serial("without our CRD calls are refused with the command that installs it", async (t) => {
  const r = await rig(t);
  await r.apply({ name: "a" });
  await r.cluster.kubectl(["delete", "crd", RECORD_CRD.metadata.name]);
  await r.set({ name: "b" });
  const refusal = () => r.begin().then(() => "", String);
  await eventually(async () => /^Error: 503 .*kubectl reconcile crds/.test(await refusal()));
  await r.cluster.apply(RECORD_CRD);
  const plan = await eventually(() => r.begin());
  t.like(plan, { action: "initial", previous: null });
  await r.finish(plan);
  await r.stamped(2);
  await eventually(async () => (await r.sidecar.metric("problems")) === 0);
});

test.serial(
  "a record that is damaged by hand is announced once, and its waiting edit once it is restored",
  async (t) => {
    const r = await rig(t);
    await r.apply({ name: "a" });
    await r.stamped(1);
    const { announced } = await r.sidecar.changes();
    await eventually(() => announced.length === 1);
    const { metadata, spec } = await r.stored();
    const setState = (state) =>
      r.cluster.client.patch(RECORD_TYPE, metadata, { spec: { state } }, { type: "merge" });
    await setState("{");
    await eventually(() => announced.length === 2);
    await t.throwsAsync(r.begin(), { message: /^503 .*is damaged/ });
    await r.set({ name: "b" });
    await r.settle();
    t.is(announced.length, 2);
    await setState(spec.state);
    await eventually(() => announced.length === 3);
    t.like(await r.begin(), { action: "update", previous: { spec: { name: "a" } } });
  },
);
