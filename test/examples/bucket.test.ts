import { join } from "node:path";
import test from "ava";
import { build } from "esbuild";
import { execa } from "execa";
import { startControlPlane } from "../harness/control-plane.ts";
import { typescriptExample } from "./buckets.ts";
import { testBucketOwnership } from "./contract.ts";
import { inRepo, Rig } from "./rig.ts";
import { testStepsTable } from "./table.ts";

const cluster = await startControlPlane();
// The suite restarts the operator often, and bundled it starts in a tenth of the time. The demo runs the source.
const outfile = join(cluster.dir, "operator.mjs");
await build({
  entryPoints: [inRepo("examples/bucket/operator.ts")],
  outfile,
  bundle: true,
  format: "esm",
  platform: "node",
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
});
const rig = await new Rig(cluster, "typescript", typescriptExample([outfile])).start();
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
