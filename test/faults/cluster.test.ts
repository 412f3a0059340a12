import test from "ava";
import { rigs } from "../sidecar/rig.ts";
import { CLUSTER_FAULTS, suffer } from "./faults.ts";
import { World } from "./world.ts";

// Without the cache a watch resumes after a restart, and expires with a compaction, so each fault is met alone.
const rig = rigs(test, { apiServerArgs: ["--watch-cache=false"] });

for (const [name, fault] of Object.entries(CLUSTER_FAULTS)) {
  test.serial(`nothing is lost to ${name}`, async (t) => {
    const world = new World(await rig(t, { start: false }), name, { watchCache: false });
    t.teardown(() => world.stop());
    await world.start();
    await suffer(world, fault);
    await t.notThrowsAsync(world.settle());
  });
}
