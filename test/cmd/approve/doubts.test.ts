import test from "ava";
import { APPROVAL_ANNOTATION, WINDOW_ANNOTATION } from "../../../lib/api/annotations.ts";
import { eventually } from "../../harness/eventually.ts";
import { rigs } from "../../sidecar/rig.ts";

const newRig = rigs(test);
const steps = [{ name: "seed", on: ["spec.rows"], resyncAfter: "never", disruptive: true }];

/** An object with a manual window, whose seed is in doubt. */
async function inDoubt(t) {
  const rig = await newRig(t);
  await rig.create({ spec: { rows: 1 }, metadata: { annotations: { [WINDOW_ANNOTATION]: "manual" } } });
  await rig.setStatus({ phase: "Ready" });
  const heldFor = (why) =>
    eventually(async () => (await rig.sidecar.beginSteps(await rig.get(), { steps })).held?.[0].why === why);
  await heldFor("doubt");
  await eventually(async () => (await rig.lease()).lastCallAt);
  return Object.assign(rig, {
    heldFor,
    approve: async (...args) => (await rig.plugin("approve", rig.resource, ...args)).stdout,
    approval: async () => (await rig.get()).metadata.annotations[APPROVAL_ANNOTATION],
  });
}

test("approving every object runs a step that is in doubt only if it is named", async (t) => {
  const rig = await inDoubt(t);
  t.regex(await rig.approve("--all"), /has nothing to approve: .* give --step seed$/);
  t.is(await rig.approval(), undefined);
  t.regex(await rig.approve("--all", "--step", "seed"), /step seed may run$/);
});

test("--skip does not say that a step is done once an edit has replaced its doubt", async (t) => {
  const rig = await inDoubt(t);
  await rig.set({ rows: 2 });
  await rig.heldFor("window");
  t.regex(await rig.approve("w", "--skip"), /has nothing to skip: step seed has changed/);
  t.is(await rig.approval(), undefined);
});
