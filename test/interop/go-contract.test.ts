import { createHash } from "node:crypto";
import test from "ava";
import { testContract } from "../contract/driver.ts";
import { inRepo } from "../examples/rig.ts";
import { startControlPlane } from "../harness/control-plane.ts";
import { build } from "./go.ts";

const cluster = await startControlPlane();
const program = await build("clients/go", inRepo("test/contract/go/puppet.go"), cluster.dir);
test.after.always(() => cluster.stop());

testContract(cluster, {
  command: [program],
  requiredStatus: true,
  releasedHash: (uid, generation, secret) =>
    createHash("sha256")
      .update(`${uid} ${generation} "" map["secret":"${secret}"]`)
      .digest("hex")
      .slice(0, 16),
});
