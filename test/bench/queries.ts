// What a person or a reconciler waits for, over a fleet of 5,000 applied objects.
import { execa } from "execa";
import type { ControlPlane } from "../harness/control-plane.ts";
import { programs } from "../harness/programs.ts";
import type { Sidecar } from "../harness/sidecar.ts";
import { executable, run } from "./commands.ts";
import { refOf, withCluster, withSidecar } from "./fleet.ts";
import { type Figure, medians, percentile, ratio } from "./measure.ts";
import { accountEnv, buildGo } from "./operators.ts";
import { seedApplied } from "./seed.ts";
import { runCases, size } from "./sizes.ts";

const FLEET = size(5_000);

export function benchQueries(): Promise<Figure[]> {
  return withCluster(async (cluster) => {
    await seedApplied(cluster, FLEET);
    return withSidecar(cluster, async (sidecar) => {
      const { namespace = "", name } = refOf(1);
      const results = await runCases({
        "status of one object": () =>
          benchStatus(cluster, "of one object", ["bucket", name, "-n", namespace], 40),
        "status -A": () => benchStatus(cluster, "-A of 5,000", ["buckets", "-A"], 3),
        begin: () => benchBegin(cluster, sidecar),
      });
      return Object.values(results).flat();
    });
  });
}

async function benchStatus(
  cluster: ControlPlane,
  what: string,
  args: string[],
  rounds: number,
): Promise<Figure[]> {
  const rival =
    (prints: string, ...words: string[]) =>
    () =>
      run(cluster.env, [...words, ...args], { prints });
  const [kubectl = 0, krew = 0, npm = 0] = await medians(rounds, [
    rival("lastApplied", "kubectl", "get", "-o", "json"),
    rival("Applied", await executable(), "status"),
    rival("Applied", process.execPath, programs.plugin, "status"),
  ]);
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
  const readsBefore = await reads();
  const times: number[][] = JSON.parse((await execa(program, { env })).stdout);
  // The first fifth warms both servers up.
  const [begins = [], gets = []] = times.map((all) => all.slice(FLEET / 5));
  return [
    ratio("begin answering none, over a GET, p99", percentile(begins, 99), percentile(gets, 99)),
    ratio("begin answering none, over a GET, median", percentile(begins, 50), percentile(gets, 50)),
    {
      name: "API reads during those calls",
      value: (await reads()) - readsBefore,
      from: `${FLEET} calls`,
    },
  ];
}
