// Finds the objects that are written over and over, in bounded memory. The time of every write is noted. An object that
// is written again soon is followed: a copy is kept, to see what each write changes. It is listed if the changes repeat.
import type { BusyObject } from "../api/lease.ts";
import type { KubeObject } from "../json/object.ts";
import { idOf, keyOf } from "../status/related.ts";
import { isOutput, isStatusPath } from "./changes.ts";
import { FIGHT_GAP_MS, RecentWrites } from "./recent-writes.ts";
import { type Busy, WriteRun, type WriteRunOptions } from "./write-run.ts";

type ActivityOptions = WriteRunOptions & {
  /** How many objects `busiest` names at most. */
  limit?: number;
};

export type { Busy };

type WritePattern = "wakes itself" | "a fight" | "merely busy";

export const KEEP_MS = 5 * 60_000;
const MAX_FOLLOWED = 64;
// In characters. It leaves room for two objects of etcd's largest size.
const MAX_COPIED = 4_000_000;
// Slower than a pass every 2.5 s is more likely a short requeue interval than a wake-up by its own write.
const MIN_LOOP_RATE = 0.4;

export class Activity {
  readonly #options: ActivityOptions;
  readonly #recent = new RecentWrites();
  readonly #followed = new Map<string, WriteRun>();
  readonly #listed = new Map<string, Busy>();

  constructor(options: ActivityOptions = {}) {
    this.#options = options;
  }

  /** Call it for every watch event. Nothing below a `redact` path shows, though the path itself may. */
  observe(object: KubeObject, now: number, redact: readonly string[] = []): void {
    const key = keyOf(idOf(object));
    const since = this.#recent.note(key, object.metadata.generation, now);
    let run = this.#followed.get(key);
    if (run && (now - run.lastAt > FIGHT_GAP_MS || run.uid !== object.metadata.uid)) {
      this.#followed.delete(key);
      run = undefined;
    }
    if (run) {
      const verdict = run.add(object, now, redact);
      if (verdict === "busy") this.#list(key, run.summary(object), now);
      else if (verdict === "settled") this.#listed.delete(key);
    } else if (since !== undefined && this.#makeRoom(now - since, now)) {
      this.#followed.set(key, new WriteRun(object, { since, now, redact }, this.#options));
    } else return;
    while (this.#copied() > MAX_COPIED) this.#followed.delete(this.#lowestPriority(now).key);
  }

  forget(object: KubeObject): void {
    const key = keyOf(idOf(object));
    this.#recent.forget(key);
    this.#followed.delete(key);
    this.#listed.delete(key);
  }

  /** Those still going first, then by rate. An object stays for five minutes after its loop has ended. */
  busiest(now: number): Busy[] {
    return this.#ranked(now)
      .map(([, busy]) => busy)
      .filter(({ lastWriteAt }) => now - lastWriteAt <= KEEP_MS);
  }

  /** How many objects are followed, and the size of their copies. */
  get size(): { objects: number; characters: number } {
    return { objects: this.#followed.size, characters: this.#copied() };
  }

  #list(key: string, busy: Busy, now: number): void {
    const { limit = 10 } = this.#options;
    this.#listed.set(key, busy);
    if (this.#listed.size <= limit) return;
    for (const [last] of this.#ranked(now).slice(limit)) this.#listed.delete(last);
  }

  #ranked(now: number): [string, Busy][] {
    const ended = ({ lastWriteAt }: Busy): number =>
      now - lastWriteAt > FIGHT_GAP_MS ? now - lastWriteAt : 0;
    return [...this.#listed].sort(
      ([, a], [, b]) => ended(a) - ended(b) || b.writesPerSecond - a.writesPerSecond,
    );
  }

  /** The object that has been written for longer is followed, so short bursts cannot displace a loop. */
  #makeRoom(age: number, now: number): boolean {
    if (this.#followed.size < MAX_FOLLOWED) return true;
    const { key, priority } = this.#lowestPriority(now);
    return age > priority && this.#followed.delete(key);
  }

  #lowestPriority(now: number): { key: string; priority: number } {
    let lowest = { key: "", priority: Infinity };
    for (const [key, run] of this.#followed) {
      const priority = run.priority(now);
      if (priority < lowest.priority) lowest = { key, priority };
    }
    return lowest;
  }

  #copied(): number {
    let total = 0;
    for (const run of this.#followed.values()) total += run.size;
    return total;
  }
}

/** What the pattern of writes suggests, and the path that shows it best. Writes alone cannot prove a cause. */
export function looksLike<Path extends BusyObject["paths"][number]>(busy: {
  writesPerSecond: number;
  paths: Path[];
}): { pattern: WritePattern; path?: Path } {
  const contested = busy.paths.filter(({ writers }) => writers.length > 1);
  const fought = contested.find(({ path }) => !isStatusPath(path)) ?? contested[0];
  if (fought) return { pattern: "a fight", path: fought };
  const alone = new Set(busy.paths.flatMap(({ writers }) => writers)).size <= 1;
  const output = busy.paths.every(({ path }) => isOutput(path)) ? busy.paths[0] : undefined;
  if (alone && output && busy.writesPerSecond >= MIN_LOOP_RATE) {
    return { pattern: "wakes itself", path: output };
  }
  return { pattern: "merely busy", path: busy.paths[0] };
}
