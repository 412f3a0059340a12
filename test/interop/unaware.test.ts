import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import test from "ava";
import { inRepo, run } from "../examples/rig.ts";
import { startControlPlane } from "../harness/control-plane.ts";
import { eventually } from "../harness/eventually.ts";
import { startSidecar } from "../harness/sidecar.ts";
import { build } from "./go.ts";

const cluster = await startControlPlane();
await cluster.apply(readFileSync(inRepo("examples/go/unaware/crd.yaml"), "utf8"));
const operator = run([await build("examples/go", "./unaware", cluster.dir)], cluster.env);
test.after.always(async () => {
  await operator.stop();
  await cluster.stop();
});

const WIDGET = { apiVersion: "demo.example.com/v1", kind: "Widget" };
const type = await cluster.discovery.forKind(WIDGET.apiVersion, WIDGET.kind);
const reconciles = () => operator.log.filter((line) => line.includes('"Reconciling"')).length;
const condition = async (name) =>
  (await cluster.client.get(type, { name: "w" })).status?.conditions.find((found) => found.type === name);
const plugin = async (command) =>
  JSON.parse((await cluster.kubectl(["reconcile", command, "widget/w", "-o", "json"])).stdout);

/** The reconciles from an edit until the condition has its generation and all is quiet. */
async function edit(size, awaited) {
  const from = reconciles();
  const [{ metadata }] = await cluster.apply({ ...WIDGET, metadata: { name: "w" }, spec: { size } });
  await eventually(async () => (await condition(awaited))?.observedGeneration === metadata.generation);
  await quiet(2000);
  return reconciles() - from;
}

function quiet(ms) {
  return eventually(async () => {
    const before = reconciles();
    await sleep(ms);
    return reconciles() === before;
  });
}

test("an operator that knows nothing of us gets inferred history and a stamp, for one extra reconcile", async (t) => {
  await edit(1, "Ready");
  const alone = await edit(2, "Ready");
  t.is(alone, 2, "the edit, and the operator's own status write");

  const sidecar = await startSidecar(cluster, { operator: "widgets", track: ["widgets.demo.example.com"] });
  t.teardown(() => sidecar.stop());
  await eventually(() => condition("LastApplied"));
  await quiet(2000);
  for (const size of [3, 4]) {
    const counted = await edit(size, "LastApplied");
    t.log(`${counted} reconciles for an edit, and ${alone} without the sidecar`);
    t.true(counted <= alone + 1);
  }
  const [status] = (await plugin("status")).items;
  t.like(status, { state: "Applied", evidence: "inferred", appliedGeneration: 4 });
  t.true((await condition("LastApplied")).message.includes(status.hash));
  t.is((await condition("Ready")).status, "True");

  // An edit that the operator refuses must not be stamped, however long it stands.
  const from = reconciles();
  await edit(-1, "Ready");
  await quiet(8000);
  t.true(reconciles() - from <= alone + 1);
  t.is((await condition("LastApplied")).observedGeneration, 4);
  t.not((await plugin("status")).items[0].state, "Applied");

  const { stdout } = await cluster.kubectl(["reconcile", "history", "widget/w"]);
  t.log(stdout);
  t.is(stdout.match(/^5 .*failed \(inferred\)/gm).length, 1);
  t.regex(stdout, /^3 .*inferred.*spec\.size +2 → 3$/m);
  t.regex(stdout, /^4 .*inferred.*spec\.size +3 → 4$/m);
});
