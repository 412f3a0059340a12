// The long run: every fault in a seeded order, over and over, in one world.
// npm run soak -- [--seed TEXT] [--duration 30m], or SEED and DURATION in the environment.
import { randomInt } from "node:crypto";
import { parseArgs } from "node:util";
import { parseDuration } from "../../lib/json/duration.ts";
import { startControlPlane } from "../harness/control-plane.ts";
import { rig } from "../sidecar/rig.ts";
import { CLUSTER_FAULTS, LOCAL_FAULTS, suffer } from "./faults.ts";
import { World } from "./world.ts";

const { seed, duration } = parseArgs({
  options: {
    seed: { type: "string", default: process.env.SEED ?? String(randomInt(1e9)) },
    duration: { type: "string", default: process.env.DURATION ?? "30m" },
  },
}).values;
const durationMs = parseDuration(duration);
console.log(`seed ${seed}, for ${duration}`);

const cluster = await startControlPlane();
const teardowns = [() => cluster.stop()];
try {
  const owner = { teardown: (undo) => teardowns.push(undo) };
  const world = new World(await rig(owner, cluster, "soak", { start: false }), seed);
  teardowns.push(() => world.stop());
  await world.start();
  await soak(world).catch((error) => {
    console.error(`seed ${seed} failed. The sidecar's last lines:`);
    for (const line of world.sidecar.logs.slice(-20)) console.error(JSON.stringify(line));
    throw error;
  });
} finally {
  for (const undo of teardowns.reverse()) await undo();
}

async function soak(world: World): Promise<void> {
  const startedAt = Date.now();
  const round = [];
  let count = 0;
  for (; Date.now() < startedAt + durationMs; count++) {
    if (round.length === 0)
      round.push(...world.dice.shuffle(Object.entries({ ...LOCAL_FAULTS, ...CLUSTER_FAULTS })));
    const [name, fault] = round.pop();
    console.log(`${Math.round((Date.now() - startedAt) / 1000)}s\t${name}`);
    await suffer(world, fault);
    // Otherwise the next fault meets a sidecar that is still recovering.
    if (world.dice.oneIn(3)) await world.settle();
  }
  await world.settle();
  const { users, operator } = world;
  console.log(
    `passed: ${count} faults, ${users.changes} changes, ${operator.calls} begins, ${operator.successes} successes`,
  );
}
