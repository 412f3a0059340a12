// The commands that docs/how-to/maintain.md gives for backup and uninstall, run as they stand there.
import { readFileSync } from "node:fs";
import test from "ava";
import { execa } from "execa";
import { RECORD_TYPE } from "../../lib/api/names.ts";
import { eventually } from "../harness/eventually.ts";
import { rigs } from "../sidecar/rig.ts";

const rig = rigs(test);
const GUIDE = readFileSync("docs/how-to/maintain.md", "utf8").split("\n");

function documented(r, start: string) {
  const line = GUIDE.find((one) => one.startsWith(start)).replace(/bucket-(system|operator)/g, r.operator);
  return execa("sh", ["-c", line], { env: r.cluster.env, cwd: r.cluster.dir });
}

test.serial("records that are deleted and restored from a backup still give the old spec", async (t) => {
  const r = await rig(t);
  await r.apply({ name: "a" });
  await eventually(() => r.lease());
  await documented(r, "kubectl get reconcilerecords");
  await r.sidecar.stop();

  await documented(r, "kubectl delete reconcilerecords,leases");
  t.deepEqual(await r.cluster.client.list(RECORD_TYPE), []);
  t.is((await r.cluster.kubectl(["get", "leases", "-n", r.operator, "-o", "name"])).stdout, "");

  await r.set({ name: "b" });
  await documented(r, "kubectl replace --force -f records.json");
  await r.start();
  t.like(await r.begin(), { action: "update", previous: { spec: { name: "a" } } });
});
