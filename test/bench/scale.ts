// The sidecar at 5,000 and at 50,000 objects: a cold start, a pass over every object, then a burst of edits.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { ControlPlane } from "../harness/control-plane.ts";
import { eventually } from "../harness/eventually.ts";
import type { Sidecar } from "../harness/sidecar.ts";
import { burst, EDITS, STAMPED } from "./edits.ts";
import { editBuckets, withCluster, withSidecar } from "./fleet.ts";
import { clusterWrites, type Figure, megabytes, ratio } from "./measure.ts";
import { startGoOperator } from "./operators.ts";
import { seedApplied } from "./seed.ts";
import { runCases, size } from "./sizes.ts";

const IDLE_MS = size(5_000);

type Run = { startMs: number; peak: number; own: number; disk: number; quietWrites: number };

export async function benchScale(): Promise<Figure[]> {
  const { small, large } = await runCases({
    small: () => withCluster((cluster) => run(cluster, size(5_000))),
    large: () => withCluster((cluster) => run(cluster, size(50_000))),
  });
  const shown = (value: number): string => `${value.toFixed(0)} MB`;
  const peak = (name: string, { peak, own }: Run): Figure => ({
    name: `Peak memory at ${name}, MB`,
    value: peak,
    from: `${shown(own)} of it not files`,
  });
  if (!small || !large) return [small ? peak("5,000", small) : peak("50,000", large as Run)];
  return [
    peak("5,000", small),
    {
      name: "Peak memory at 50,000, over 5,000",
      value: large.peak / small.peak,
      from: `${shown(large.peak)} / ${shown(small.peak)}`,
    },
    ratio("Cold start at 50,000, over 5,000", large.startMs, small.startMs),
    { name: "Disk at 50,000, MB", value: large.disk, from: `${shown(small.disk)} at 5,000` },
    {
      name: "Writes on a restart and when idle",
      value: small.quietWrites + large.quietWrites,
      from: "both fleets",
    },
  ];
}

async function run(cluster: ControlPlane, count: number): Promise<Run> {
  await seedApplied(cluster, count);
  const writesBefore = await clusterWrites(cluster);
  return withSidecar(cluster, async (sidecar) => {
    const { address, pid, dataDir } = sidecar;
    const operator = await startGoOperator(cluster, address);
    try {
      await eventually(() => operator.passes() >= count, { timeoutMs: 600_000 });
      await sleep(IDLE_MS);
      const quietWrites = (await clusterWrites(cluster)) - writesBefore;
      await burst(cluster, STAMPED, 2, () => editBuckets(cluster, EDITS, 2));
      return {
        startMs: startTime(sidecar),
        peak: megabytes(pid, "VmHWM"),
        own: megabytes(pid, "VmHWM") - megabytes(pid, "RssFile"),
        disk: readdirSync(dataDir).reduce((sum, name) => sum + statSync(join(dataDir, name)).size / 1e6, 0),
        quietWrites,
      };
    } finally {
      await operator.stop();
    }
  });
}

/** Each sidecar has a new data folder, so each start is a cold one. */
function startTime({ logs }: Sidecar): number {
  const loggedAt = (message: string): number =>
    Date.parse(String(logs.find(({ msg }) => msg === message)?.time));
  return loggedAt("synced") - loggedAt("listening");
}
