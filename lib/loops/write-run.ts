import type { BusyObject } from "../api/lease.ts";
import type { Change } from "../diff/diff.ts";
import { getOrCreate } from "../json/get-or-create.ts";
import type { KubeObject } from "../json/object.ts";
import {
  type Copy,
  changesBetween,
  copyOf,
  isOutput,
  isRolloutStep,
  isStatusPath,
  managerOfChange,
} from "./changes.ts";
import { PathWrites, shortened } from "./path-writes.ts";
import { FIGHT_GAP_MS, GAP_MS } from "./recent-writes.ts";

export type WriteRunOptions = {
  /** Give the last two values of each path. They must never reach a Lease. */
  values?: boolean;
  showSecrets?: boolean;
  /** A shorter run of writes is one reconcile, however many they are. */
  minRunMs?: number;
};

/** `values` are the last two that the path held, masked, and only if the `values` option asks for them. */
export type Busy = Omit<BusyObject, "paths"> & {
  paths: (BusyObject["paths"][number] & { values?: string[] })[];
};

export const MIN_RUN_MS = 5000;
// With passes of 2 s, the third change that we can compare comes 8 s into a loop.
const MIN_PATH_WRITES = 3;
// No ordinary reconcile takes this many writes without a pause.
const MANY_WRITES = 20;
// Up to this many writes that end in a new status were a slow reconcile after all.
const FEW_WRITES = 8;
const HALF_LIFE_MS = 60_000;
const MAX_PATHS = 24;
const SHOWN_PATHS = 3;

/** The writes to one object since it was last left alone. */
export class WriteRun {
  readonly uid: string | undefined;
  lastAt: number;
  readonly #options: WriteRunOptions;
  readonly #startedAt: number;
  readonly #paths = new Map<string, PathWrites>();
  #copy: Copy;
  /** Since when there has been no pause long enough to end a loop. */
  #steadySince: number;
  #countedFrom: number;
  #writes = 0;
  #writesWithoutProgress = 0;
  #looping = false;

  constructor(
    object: KubeObject,
    { since, now, redact }: { since: number; now: number; redact: readonly string[] },
    options: WriteRunOptions,
  ) {
    this.uid = object.metadata.uid;
    this.lastAt = now;
    this.#options = options;
    this.#startedAt = since;
    this.#steadySince = since;
    this.#countedFrom = now;
    this.#copy = copyOf(object, redact);
  }

  get size(): number {
    return this.#copy.content.length;
  }

  /** For how long it has looked like a loop or a fight. 0 if it has paused for longer than its pace explains. */
  priority(now: number): number {
    if (now - this.lastAt > FIGHT_GAP_MS) return -1;
    if (this.#all().some((each) => each.hasChangedHands)) return now - this.#startedAt;
    const paused = now - this.lastAt > Math.min(1.5 * (this.lastAt - this.#steadySince), GAP_MS);
    return paused ? 0 : now - this.#steadySince;
  }

  /** `settled` takes back an earlier `busy`. */
  add(object: KubeObject, now: number, redact: readonly string[]): "busy" | "settled" | undefined {
    const copy = copyOf(object, redact);
    const all = changesBetween(this.#copy, copy, !this.#options.showSecrets);
    this.#copy = copy;
    const changes = isRolloutStep(object, all) ? all.filter(({ path }) => !isStatusPath(path)) : all;
    if (changes.length === 0) return undefined;
    this.#forgetOld(changes, now);
    this.lastAt = now;
    this.#writes++;
    const progress = this.#count(object, changes, now);
    this.#writesWithoutProgress = progress.length > 0 ? 0 : this.#writesWithoutProgress + 1;
    if (now - this.#countedFrom > 2 * HALF_LIFE_MS) this.#halve(now);

    const { minRunMs = MIN_RUN_MS } = this.#options;
    const fought = this.#all().some((each) => each.lastAt === now && each.isFoughtOver);
    if (fought && now - this.#startedAt >= minRunMs) return "busy";
    if (now - this.#steadySince < minRunMs) return undefined;
    if (this.#looping && this.#writes < FEW_WRITES && progress.some(({ path }) => isStatusPath(path))) {
      this.#looping = false;
      return "settled";
    }
    const stuck = this.#writesWithoutProgress >= 2 || this.#writes >= MANY_WRITES;
    // Until a path that changes hands has proved to be a fight, it is only a few edits.
    this.#looping ||=
      stuck &&
      this.#all().some(
        (each) => each.count >= MIN_PATH_WRITES && (!each.hasChangedHands || each.count >= FEW_WRITES),
      );
    return this.#looping ? "busy" : undefined;
  }

  summary({ apiVersion, kind, metadata }: KubeObject): Busy {
    // A path that was written only once or twice in the middle of a loop is no part of it.
    const most = Math.max(...this.#all().map(({ count }) => count));
    const paths = this.#all()
      .filter((each) => each.isFoughtOver || each.count * 3 > most)
      .sort(
        (a, b) =>
          Number(b.isFoughtOver) - Number(a.isFoughtOver) ||
          b.count - a.count ||
          Number(isStatusPath(a.path)) - Number(isStatusPath(b.path)),
      )
      .slice(0, SHOWN_PATHS)
      .map(({ path, writers, count, values }) => ({
        path,
        writers,
        writes: Math.ceil(count),
        ...(this.#options.values && { values: values.slice(-2) }),
      }));
    const seconds = Math.max(this.lastAt - this.#countedFrom, 1000) / 1000;
    return {
      apiVersion,
      kind,
      ...(metadata.namespace && { namespace: metadata.namespace }),
      name: metadata.name ?? "",
      writesPerSecond: Math.round((this.#writes / seconds) * 100) / 100,
      lastWriteAt: this.lastAt,
      paths,
    };
  }

  /** What an operator wrote before a pause, or in answer to an earlier edit, is no evidence that it wakes itself. */
  #forgetOld(changes: Change[], now: number): void {
    const paused = now - this.lastAt > GAP_MS;
    const edited = changes.some(({ path }) => !isOutput(path));
    for (const [path, each] of this.#paths) {
      const answered = (paused || edited) && isOutput(path) && !each.hasChangedHands;
      if (answered || now - each.lastAt > FIGHT_GAP_MS) this.#paths.delete(path);
    }
    if (!paused) return;
    this.#steadySince = now;
    this.#looping = false;
    this.#writesWithoutProgress = 0;
    if (this.#all().some((each) => each.hasChangedHands)) return;
    // As at the start of a run, the write that opens the period is not counted in its rate.
    this.#countedFrom = now;
    this.#writes = -1;
  }

  /** Gives the paths whose change looks like progress. */
  #count(object: KubeObject, changes: Change[], now: number): PathWrites[] {
    const byPath = new Map(
      changes.map((change) => [shortened(change.path.replace(/\[\d+\]/g, "[*]")), change]),
    );
    if (this.#paths.size >= MAX_PATHS) {
      for (const [path, { count }] of this.#paths) {
        if (count <= 1 && !byPath.has(path)) this.#paths.delete(path);
      }
    }
    const managerOf = managerOfChange(object);
    const progress: PathWrites[] = [];
    for (const [path, change] of byPath) {
      if (!this.#paths.has(path) && this.#paths.size >= MAX_PATHS) continue;
      const writes = getOrCreate(this.#paths, path, () => new PathWrites(path, change.old));
      if (writes.add(change, managerOf(change), now)) progress.push(writes);
    }
    return progress;
  }

  /** Lets the figures follow a loop that changes its pace or its writers. */
  #halve(now: number): void {
    this.#countedFrom = (this.#countedFrom + now) / 2;
    this.#writes /= 2;
    for (const each of this.#paths.values()) each.halve();
  }

  #all(): PathWrites[] {
    return [...this.#paths.values()];
  }
}
