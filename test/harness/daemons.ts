import { type ChildProcess, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { closeSync, openSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { basename, join } from "node:path";
import { eventually } from "./eventually.ts";

// Each line of input lists the live processes. The input ends when we do, even by SIGKILL,
// which no exit or signal handler could cover.
const JANITOR = `
  while read -r line; do pids=$line; done
  [ -z "$pids" ] || { kill -9 $pids; sleep 1; }
  rm -rf "$0"`;

export type Daemon = { stop(): Promise<void> };

/** Servers that work in one folder. They, and the folder, go with `stop()` or with this process. */
export class Daemons {
  readonly #dir: string;
  readonly #running = new Map<ChildProcess, Promise<void>>();
  readonly #janitor: ChildProcess;
  readonly #janitorDone: Promise<void>;

  constructor(dir: string) {
    this.#dir = dir;
    this.#janitor = spawn("sh", ["-c", JANITOR, dir], {
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    this.#janitorDone = ended(this.#janitor);
  }

  /** Resolves once `ready` does. If the server exits first, it throws the end of its log. */
  async start(program: string, args: string[], ready: () => Promise<unknown>): Promise<Daemon> {
    const log = join(this.#dir, `${basename(program)}.log`);
    const output = openSync(log, "a");
    // Memory is cheaper than collections, which are a large part of a starting API server's work.
    const env = { GOGC: "200" };
    const child = spawn(program, args, {
      cwd: this.#dir,
      env,
      detached: true,
      stdio: ["ignore", output, output],
    });
    closeSync(output);
    const exited = ended(child).then(() => {
      this.#running.delete(child);
      this.#tellJanitor();
    });
    this.#running.set(child, exited);
    this.#tellJanitor();
    const stop = (): Promise<void> => this.#kill(child);
    try {
      await eventually(async () => !this.#running.has(child) || (await ready()), { timeoutMs: 180_000 });
      if (!this.#running.has(child)) throw new Error("it exited");
    } catch (cause) {
      await stop();
      const tail = readFileSync(log, "utf8").trimEnd().split("\n").slice(-10).join("\n");
      throw new Error(`${program} did not start: ${(cause as Error).message}\n${tail}`, { cause });
    }
    return { stop };
  }

  async stop(): Promise<void> {
    await Promise.all([...this.#running.keys()].map((child) => this.#kill(child)));
    this.#janitor.stdin?.end();
    await this.#janitorDone;
  }

  async #kill(child: ChildProcess): Promise<void> {
    child.kill("SIGKILL");
    await this.#running.get(child);
  }

  #tellJanitor(): void {
    this.#janitor.stdin?.write(`${[...this.#running.keys()].map(({ pid }) => pid).join(" ")}\n`);
  }
}

function ended(child: ChildProcess): Promise<void> {
  return new Promise((resolve) => {
    child.once("exit", () => resolve()).once("error", () => resolve());
  });
}

/** Below the ephemeral range, so that no outgoing connection takes the port before, or between, its uses. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(12_000, 30_000);
    const free = await new Promise((resolve, reject) => {
      const probe = createServer();
      probe.on("error", (error: NodeJS.ErrnoException) =>
        error.code === "EADDRINUSE" ? resolve(false) : reject(error),
      );
      probe.listen(port, "127.0.0.1", () => probe.close(() => resolve(true)));
    });
    if (free) return port;
  }
}
