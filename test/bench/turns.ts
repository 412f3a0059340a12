// The sidecar in the middle of a rollout to 1,000 and to 50,000 objects. This process plays the operator.
import type { Plan } from "../../lib/api/protocol.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { BUCKETS } from "../examples/rig.ts";
import type { ControlPlane } from "../harness/control-plane.ts";
import { eventually } from "../harness/eventually.ts";
import type { Sidecar } from "../harness/sidecar.ts";
import { refOf, withCluster, withSidecar } from "./fleet.ts";
import { cpuMs, type Figure, median, megabytes, ratio } from "./measure.ts";
import { seedApplied } from "./seed.ts";
import { runCases, size } from "./sizes.ts";

const TURNS = size(500);

type Run = { heldMs: number; turnMs: number; cpuMs: number; peak: number };

export async function benchTurns(): Promise<Figure[]> {
  const { small, large } = await runCases({
    small: () => withCluster((cluster) => run(cluster, size(1_000))),
    large: () => withCluster((cluster) => run(cluster, size(50_000))),
  });
  if (!small || !large) throw new Error("this group compares two fleets, so it takes no --only");
  return [
    ratio("In a rollout at 50,000, over 1,000: a begin that takes its turn", large.turnMs, small.turnMs),
    ratio("  a begin that is held", large.heldMs, small.heldMs),
    ratio("  the sidecar's CPU for a turn", large.cpuMs, small.cpuMs),
    {
      name: "  peak memory",
      value: large.peak / small.peak,
      from: `${large.peak.toFixed(0)} MB / ${small.peak.toFixed(0)} MB`,
    },
  ];
}

function begin(sidecar: Sidecar, object: KubeObject, version: string): Promise<Plan> {
  return sidecar.beginSteps(object, { steps: [{ name: "restart", on: ["spec.tier"], version }] });
}

async function run(cluster: ControlPlane, count: number): Promise<Run> {
  // Under a manual rollout the one real object stays held, and so do its copies.
  await seedApplied(cluster, count, {
    args: ["--rollout=manual"],
    async apply(sidecar, object) {
      await sidecar.finish(await begin(sidecar, object, "1"));
      await begin(sidecar, object, "2");
    },
  });
  return withSidecar(cluster, async (sidecar) => {
    const timedBegin = async (ref: { namespace?: string; name: string }): Promise<[Plan, number]> => {
      const object = (await cluster.client.get(BUCKETS, ref)) as KubeObject;
      const start = performance.now();
      return [await begin(sidecar, object, "2"), performance.now() - start];
    };
    const { announced, close } = await sidecar.changes();
    // The stream starts with every object, and then has only the offers.
    await eventually(() => announced.length >= count, { timeoutMs: 300_000 });
    announced.splice(0);
    await eventually(() => announced.length > 0);

    const turns: number[] = [];
    const cpuBefore = cpuMs(sidecar.pid);
    while (turns.length < TURNS) {
      const [plan, ms] = await timedBegin(await eventually(() => announced.shift()));
      if (!plan.attempt) continue;
      turns.push(ms);
      await sidecar.finish(plan);
    }
    const cpuAfter = cpuMs(sidecar.pid);
    const held: number[] = [];
    for (let index = 0; index < size(1_000); index++) {
      const [plan, ms] = await timedBegin(refOf(index));
      if (plan.held) held.push(ms);
    }
    close();
    return {
      heldMs: median(held),
      turnMs: median(turns),
      cpuMs: (cpuAfter - cpuBefore) / TURNS,
      peak: megabytes(sidecar.pid, "VmHWM"),
    };
  });
}
