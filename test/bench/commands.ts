// Runs the plugin and kubectl, and checks what they print, so that a quick failure is never taken for speed.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { buildExecutable, EXECUTABLE } from "../../scripts/executable.ts";
import { thisPlatform } from "../../scripts/platforms.ts";
import type { ControlPlane } from "../harness/control-plane.ts";
import { CACHE } from "./operators.ts";

/** `prints` is a text that stdout or stderr must have. */
export type Expected = { prints: string; exitCode?: number };
export type Usage = { ms: number; megabytes: number };

let built: Promise<string> | undefined;

/** The krew executable, built once for each run. */
export function executable(): Promise<string> {
  built ??= mkdir(CACHE, { recursive: true })
    .then(() => buildExecutable(thisPlatform(), CACHE))
    .then(() => join(CACHE, EXECUTABLE));
  return built;
}

/** Not through execa, whose own work would be a part of a 40 ms run. */
export async function run(
  env: ControlPlane["env"],
  [program = "", ...args]: string[],
  { prints, exitCode = 0 }: Expected,
): Promise<void> {
  const child = spawn(program, args, { env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "pipe"] });
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  if (code === exitCode && (stdout.includes(prints) || stderr.includes(prints))) return;
  const output = `${stdout.slice(0, 1000)}${stderr.slice(0, 1000)}`;
  throw new Error(
    `${args.join(" ")} should print "${prints}" and exit ${exitCode}. It exited ${code}:\n${output}`,
  );
}

/** The time and the peak resident size of one run of the executable, by GNU time. */
export async function usageOf(cluster: ControlPlane, args: string[], expected: Expected): Promise<Usage> {
  const report = join(cluster.dir, "usage");
  const command = ["time", "--quiet", "--format=%M", `--output=${report}`, await executable(), ...args];
  const start = performance.now();
  await run(cluster.env, command, expected);
  const ms = performance.now() - start;
  return { ms, megabytes: (Number(await readFile(report, "utf8")) * 1024) / 1e6 };
}
