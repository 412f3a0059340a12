import { readFileSync } from "node:fs";
import type { ControlPlane } from "../harness/control-plane.ts";
import { rounds } from "./sizes.ts";

/** One line of the report. `value` is a ratio, unless the name gives a unit. */
export type Figure = { name: string; value: number; from: string };

export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median time of each rival. They take turns, so that a change in the machine's load meets them alike. */
export async function medians(
  count: number,
  rivals: (() => unknown)[],
  { warmUps = Math.ceil(rounds(count) / 10) } = {},
): Promise<number[]> {
  const times = rivals.map((): number[] => []);
  for (let round = 0; round < warmUps + rounds(count); round++) {
    for (const [index, rival] of rivals.entries()) times[index]?.push(await timed(rival));
  }
  return times.map((all) => median(all.slice(warmUps)));
}

export function median(times: number[]): number {
  const sorted = times.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] as number) + (sorted[Math.ceil(middle)] as number)) / 2;
}

export function percentile(times: number[], rank: number): number {
  return times.toSorted((a, b) => a - b)[Math.floor(((times.length - 1) * rank) / 100)] as number;
}

export function ratio(name: string, ms: number, baseMs: number): Figure {
  const shown = (time: number): string =>
    time >= 1000 ? `${(time / 1000).toPrecision(3)} s` : `${time.toPrecision(3)} ms`;
  return { name, value: ms / baseMs, from: `${shown(ms)} / ${shown(baseMs)}` };
}

/** From Linux's account of a process, such as `VmHWM`, the peak resident size. */
export function megabytes(pid: number, name: string): number {
  const [, kibibytes] = readFileSync(`/proc/${pid}/status`, "utf8").match(`${name}:\\s+(\\d+)`) ?? [];
  return (Number(kibibytes) * 1024) / 1e6;
}

/** Processor time so far. Linux counts it in hundredths of a second. */
export function cpuMs(pid: number): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(" ").slice(13, 15);
  return (Number(user) + Number(system)) * 10;
}

export async function apiServerCpuMs(cluster: ControlPlane): Promise<number> {
  return (await serverMetric(cluster, /^process_cpu_seconds_total /)) * 1000;
}

/** The API server's own count of the writes to Buckets and records that it has been asked for. */
export function clusterWrites(cluster: ControlPlane): Promise<number> {
  return serverMetric(
    cluster,
    /^apiserver_request_total\{.*resource="(buckets|reconcilerecords)".*verb="(?!GET|LIST|WATCH)/,
  );
}

/** Likewise, of the reads of one Bucket or record. */
export function clusterReads(cluster: ControlPlane): Promise<number> {
  return serverMetric(
    cluster,
    /^apiserver_request_total\{.*resource="(buckets|reconcilerecords)".*verb="GET"/,
  );
}

/** Likewise, of the writes to a Bucket's status. */
export function statusWrites(cluster: ControlPlane): Promise<number> {
  return serverMetric(cluster, /^apiserver_request_total\{.*resource="buckets".*subresource="status"/);
}

async function serverMetric({ client }: ControlPlane, series: RegExp): Promise<number> {
  const lines = String(await client.transport.bytes({ method: "GET", path: "/metrics" })).split("\n");
  return lines
    .filter((line) => series.test(line))
    .reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
}
