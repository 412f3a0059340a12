import { delimiter } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import test from "ava";
import { execa } from "execa";
import { testBucketOperator } from "../examples/contract.ts";
import { inRepo, Rig, releasedBucket } from "../examples/rig.ts";
import { startControlPlane } from "../harness/control-plane.ts";
import { freePort } from "../harness/daemons.ts";

await execa("mvn", ["--batch-mode", "--quiet", "compile"], { cwd: inRepo("examples/java") });
const classPath = ["classes", "dependency/*"]
  .map((path) => inRepo(`examples/java/target/${path}`))
  .join(delimiter);
// The tests restart the operator, so a quick start matters more than peak speed.
const java = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", classPath];
const launch = releasedBucket((cloud, namespace) => [...java, "com.example.bucket.Main", cloud, namespace]);

const cluster = await startControlPlane();
const rig = await new Rig(cluster, "java", launch).start();
test.after.always(async () => {
  await rig.stop();
  await cluster.stop();
});

testBucketOperator(rig);

test.serial("a tracked annotation causes one reconcile, and then there is quiet", async (t) => {
  await rig.stop();
  const own = new Rig(cluster, "annotated", launch, `127.0.0.1:${await freePort()}`);
  t.teardown(() => own.stop());
  await own.start();
  const plans = () => own.operator.log.flatMap((line) => /annotated\/photos: (.*)/.exec(line)?.[1] ?? []);
  // Quiet for longer than the sidecar's stamp delay and the operator's first retry together.
  const quiet = () =>
    own.until(async () => {
      const before = await own.get("photos");
      await sleep(4000);
      const after = await own.get("photos");
      return before.metadata.resourceVersion === after.metadata.resourceVersion && after;
    });
  await own.apply("photos", { name: "photos" });
  const before = await quiet();
  const from = plans().length;

  await own.set("photos", { name: "photos" }, { "demo.example.com/team": "blue" });
  await own.until(
    async () => (await own.get("photos")).status.lastApplied.hash !== before.status.lastApplied.hash,
  );
  const after = await quiet();
  t.is(after.metadata.generation, 1);
  t.not(after.status.lastSyncTime, before.status.lastSyncTime);
  // The announcement may outrun the SDK's cache. That pass does nothing but ask again.
  const passes = () =>
    plans()
      .slice(from)
      .filter((plan) => !plan.startsWith("stale"));
  t.log(plans().slice(from));
  t.deepEqual(passes(), ["update [edited]"]);

  await own.set("photos", { name: "photos" }, { "demo.example.com/team": "blue", untracked: "1" });
  t.is((await quiet()).status.lastSyncTime, after.status.lastSyncTime);
  t.is(passes().length, 1);
});
