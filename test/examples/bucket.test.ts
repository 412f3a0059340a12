import test from "ava";
import { startControlPlane } from "../harness/control-plane.ts";
import { testBucketOperator } from "./contract.ts";
import { Rig, typescriptOperator } from "./rig.ts";

const cluster = await startControlPlane();
const rig = await new Rig(cluster, "typescript", typescriptOperator).start();
test.after.always(async () => {
  await rig.stop();
  await cluster.stop();
});

testBucketOperator(rig);
