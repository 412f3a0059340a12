// A big cluster with 20 incidents: the plugin's memory, and the time to explain them.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { ControlPlane } from "../harness/control-plane.ts";
import { eventually } from "../harness/eventually.ts";
import { programs } from "../harness/programs.ts";
import { APP_TYPES, appObject, INCIDENTS, OBJECTS_IN_AN_APP } from "./apps.ts";
import { executable, run } from "./commands.ts";
import { withCluster } from "./fleet.ts";
import { type Figure, medians, megabytes, ratio } from "./measure.ts";
import { etcd } from "./seed.ts";
import { runCases, size, TINY } from "./sizes.ts";
import { type StandIn, withStandIn } from "./stand-in.ts";

const CRASHES = { prints: "CrashLoopBackOff" };
// etcd takes 128 operations in a transaction.
const BATCH = 100;
// Long enough for the live view's second search for causes.
const WATCH_MS = TINY ? 0 : 15_000;

export async function benchBig(): Promise<Figure[]> {
  const results = await runCases({
    "status and explain at 10,000": () =>
      withCluster(async (cluster) => {
        await seedApps(cluster, size(10_000));
        return [...(await benchTimes(cluster)), ...(await benchStatus(cluster, "10,000"))];
      }),
    "watch at 20,000": () => withStandIn(size(20_000), benchWatch),
    "status at 200,000": () => withStandIn(size(200_000), (standIn) => benchStatus(standIn, "200,000")),
  });
  return Object.values(results).flat();
}

async function builds(): Promise<[name: string, command: string[]][]> {
  return [
    ["krew", [await executable()]],
    ["npm", [process.execPath, programs.plugin]],
  ];
}

async function benchTimes({ env }: ControlPlane): Promise<Figure[]> {
  const types = APP_TYPES.map(({ plural }) => plural).join(",");
  const one = ["deployment/app-00001", "-n", "team-0"];
  const all = await builds();
  const figures: Figure[] = [];
  for (const [name, rounds, ours, theirs, expected] of [
    ["explain -A, 20 incidents among 10,000", 2, ["explain", "-A"], [types, "-A"], CRASHES],
    ["status of a Deployment among 1,000 objects", 20, ["status", ...one], one, { prints: "app-00001" }],
  ] as const) {
    const [kubectl = 0, ...times] = await medians(rounds, [
      () => run(env, ["kubectl", "get", "-o", "json", ...theirs], expected),
      ...all.map(
        ([, command]) =>
          () =>
            run(env, [...command, ...ours], expected),
      ),
    ]);
    figures.push(
      ...all.map(([build], at) => ratio(`${name} (${build}), over kubectl get`, times[at] ?? 0, kubectl)),
    );
  }
  return figures;
}

async function benchStatus({ dir, env }: StandIn | ControlPlane, objects: string): Promise<Figure[]> {
  const report = join(dir, "usage");
  const figures: Figure[] = [];
  for (const [build, command] of await builds()) {
    const time = ["time", "--quiet", "--format=%M %U", `--output=${report}`];
    await run(env, [...time, ...command, "status", "-A", "--problems"], CRASHES);
    const [kibibytes, seconds] = (await readFile(report, "utf8")).trim().split(" ");
    const name = `status -A --problems at ${objects} (${build}), peak MB`;
    figures.push({ name, value: (Number(kibibytes) * 1024) / 1e6, from: `${seconds} s of CPU` });
  }
  return figures;
}

async function benchWatch({ env }: StandIn): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const [build, [program = "", ...args]] of await builds()) {
    const child = spawn(program, [...args, "watch", "-A", "--problems"], {
      env: { ...process.env, ...env },
      stdio: ["ignore", "pipe", "inherit"],
    });
    let rows = 0;
    for await (const line of createInterface(child.stdout))
      if (line.includes(CRASHES.prints) && ++rows === INCIDENTS) break;
    if (rows < INCIDENTS) throw new Error(`watch ended after ${rows} of ${INCIDENTS} incidents`);
    await sleep(WATCH_MS);
    const value = megabytes(child.pid ?? 0, "VmHWM");
    figures.push({ name: `watch -A --problems at 20,000 (${build}), peak MB`, value, from: `${rows} rows` });
    child.kill();
    await once(child, "exit");
  }
  return figures;
}

/** Straight into etcd, from where the API server serves them like any other. */
async function seedApps(cluster: ControlPlane, objects: number): Promise<void> {
  const apps = objects / OBJECTS_IN_AN_APP;
  for (const type of APP_TYPES) {
    const folder = type.kind === "Service" ? "services/specs" : type.plural;
    const all = Array.from({ length: apps * type.perApp }, (_, index) => appObject(type, index, apps));
    for (let start = 0; start < all.length; start += BATCH) {
      const success = all.slice(start, start + BATCH).map(({ namespace, name, json }) => ({
        requestPut: { key: btoa(`/registry/${folder}/${namespace}/${name}`), value: btoa(json) },
      }));
      await etcd(cluster, "txn", { success });
    }
    // Until its cache has caught up, the API server is busy and would slow whatever is measured first.
    const { namespace, name } = all.at(-1) ?? {};
    const path = `/${type.apiVersion === "v1" ? "api" : "apis"}/${type.apiVersion}/namespaces/${namespace}/${type.plural}/${name}`;
    await eventually(() => cluster.client.request({ path, query: { resourceVersion: "0" } }));
  }
}
