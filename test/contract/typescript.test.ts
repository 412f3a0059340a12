import { createHash } from "node:crypto";
import test from "ava";
import { inRepo } from "../examples/rig.ts";
import { startControlPlane } from "../harness/control-plane.ts";
import { testContract } from "./driver.ts";

const cluster = await startControlPlane();
test.after.always(() => cluster.stop());

testContract(cluster, {
  command: [process.execPath, "--import=tsx", inRepo("test/contract/puppet.ts")],
  requiredStatus: false,
  releasedHash: (uid, generation, secret) =>
    createHash("sha256")
      .update(JSON.stringify([`${uid} ${generation}`, null, { secret }]))
      .digest("hex")
      .slice(0, 16),
});
