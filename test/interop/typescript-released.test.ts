import test from "ava";
import { testBucketOperator } from "../examples/contract.ts";
import { inRepo, Rig, releasedBucket } from "../examples/rig.ts";
import { startControlPlane } from "../harness/control-plane.ts";

const operator = releasedBucket((cloud, namespace) => [
  ...[process.execPath, "--import=tsx", inRepo("test/examples/released/operator.ts")],
  ...["--cloud", cloud, "--namespace", namespace],
]);
const cluster = await startControlPlane();
const rig = await new Rig(cluster, "released", operator).start();
test.after.always(async () => {
  await rig.stop();
  await cluster.stop();
});

testBucketOperator(rig);
