import test from "ava";
import { execa } from "execa";
import { startControlPlane } from "../harness/control-plane.ts";
import { typescriptExample } from "./buckets.ts";
import { testBucketOwnership } from "./contract.ts";
import { inRepo, Rig } from "./rig.ts";
import { testStepsTable } from "./table.ts";

const cluster = await startControlPlane();
const rig = await new Rig(cluster, "typescript", typescriptExample).start();
test.after.always(async () => {
  await rig.stop();
  await cluster.stop();
});

testBucketOwnership(rig);
testStepsTable(rig);

test("the example's unit test passes with the fake, and with no cluster", async (t) => {
  const args = ["--import=tsx", "--test-reporter=tap", inRepo("examples/bucket/bucket.test.ts")];
  t.regex(
    (await execa(process.execPath, args, { env: { KUBECONFIG: "/nonexistent" } })).stdout,
    /^# pass 1$/m,
  );
});
