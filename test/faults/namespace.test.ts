import test from "ava";
import { eventually } from "../harness/eventually.ts";
import { rigs } from "../sidecar/rig.ts";

const rig = rigs(test, { controllers: ["namespace"] });

test("a deleted namespace gives delete, with previous, and then goes away", async (t) => {
  const r = await rig(t);
  await r.apply({ name: "a" });
  await r.patch({ metadata: { finalizers: ["example.com/cleanup"] } });
  await r.cluster.kubectl(["delete", "namespace", r.namespace, "--wait=false"]);
  await eventually(async () => (await r.get()).metadata.deletionTimestamp);
  const plan = await r.begin();
  t.like(plan, { action: "delete", previous: { spec: { name: "a" } } });
  await r.finish(plan);
  await r.patch({ metadata: { finalizers: null } });
  await r.cluster.kubectl(["wait", "--for=delete", `namespace/${r.namespace}`, "--timeout=120s"]);
  await eventually(async () => !(await r.stored()));
});
