import test from "ava";
import pLimit from "p-limit";
import { rigs } from "../sidecar/rig.ts";
import { LOCAL_FAULTS, suffer } from "./faults.ts";
import { World } from "./world.ts";

const rig = rigs(test);
const limit = pLimit(4);

for (const [name, fault] of Object.entries(LOCAL_FAULTS)) {
  test(`nothing is lost to ${name}`, (t) =>
    limit(async () => {
      const world = new World(await rig(t, { start: false }), name);
      t.teardown(() => world.stop());
      await world.start();
      await suffer(world, fault);
      await t.notThrowsAsync(world.settle());
    }));
}
