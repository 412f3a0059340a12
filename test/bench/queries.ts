// What a person or a reconciler waits for, over a fleet of 5,000 applied objects.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { execa } from "execa";
import { buildExecutable } from "../../scripts/release-executable.ts";
import { EXECUTABLE } from "../../scripts/release-manifest.ts";
import { kubeAssets } from "../harness/assets.ts";
import type { ControlPlane } from "../harness/control-plane.ts";
import { programs } from "../harness/programs.ts";
import type { Sidecar } from "../harness/sidecar.ts";
import { refOf, withCluster, withSidecar } from "./fleet.ts";
import { type Figure, inTurns, percentile, ratio } from "./measure.ts";
import { accountEnv, buildGo } from "./operators.ts";
import { seedApplied } from "./seed.ts";

const FLEET = 5_000;
const PASSES = 3;

export function benchQueries(): Promise<Figure[]> {
  return withCluster(async (cluster) => {
    await buildExecutable(cluster.dir, cluster.dir);
    await seedApplied(cluster, FLEET);
    return withSidecar(cluster, async (sidecar) => {
      const { namespace = "", name } = refOf(1);
      return [
        ...(await benchStatus(cluster, "of one object", ["bucket", name, "-n", namespace], 40)),
        ...(await benchStatus(cluster, "-A of 5,000", ["buckets", "-A"], 7)),
        ...(await benchBegin(cluster, sidecar)),
      ];
    });
  });
}

async function benchStatus(
  cluster: ControlPlane,
  what: string,
  args: string[],
  rounds: number,
): Promise<Figure[]> {
  const run =
    (expected: string, program: string, ...words: string[]) =>
    (): void => {
      const env = { ...process.env, ...cluster.env };
      const { status, stdout, stderr } = spawnSync(program, [...words, ...args], { env, maxBuffer: 2 ** 28 });
      if (status !== 0 || !stdout.includes(expected)) throw new Error(`${program} failed: ${stderr}`);
    };
  const times = await inTurns(rounds, [
    run("lastApplied", join(await kubeAssets(), "kubectl"), "get", "-o", "json"),
    run("Applied", join(cluster.dir, EXECUTABLE), "status"),
    run("Applied", process.execPath, programs.plugin, "status"),
  ]);
  const [kubectl = 0, krew = 0, npm = 0] = times.map((all) => percentile(all, 50));
  return [
    ratio(`status ${what} (krew), over kubectl get`, krew, kubectl),
    ratio(`status ${what} (npm), over kubectl get`, npm, kubectl),
  ];
}

async function benchBegin(cluster: ControlPlane, sidecar: Sidecar): Promise<Figure[]> {
  const program = await buildGo("latency");
  const env = { ...(await accountEnv(cluster)), RECONCILE_SIDECAR_ADDRESS: sidecar.address };
  // The Lease is renewed with a PUT, and each watch with a GET about once a minute.
  const reads = (): Promise<number> => sidecar.metric("api_requests_total", { method: "GET" });
  // The first pass warms both servers up.
  await execa(program, { env });
  const readsBefore = await reads();
  const passes: number[][][] = [];
  for (let pass = 0; pass < PASSES; pass++) passes.push(JSON.parse((await execa(program, { env })).stdout));
  const [begins = [], gets = []] = [0, 1].map((rival) => passes.flatMap((times) => times[rival] ?? []));
  return [
    ratio("begin answering none, over a GET, p99", percentile(begins, 99), percentile(gets, 99)),
    ratio("begin answering none, over a GET, median", percentile(begins, 50), percentile(gets, 50)),
    {
      name: "API reads during those calls",
      value: (await reads()) - readsBefore,
      from: `${begins.length} calls`,
    },
  ];
}
