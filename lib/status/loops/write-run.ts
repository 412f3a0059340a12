import type { BusyObject } from "../../api/lease.ts";
import type { Change } from "../../diff/diff.ts";
import { type Json, stringifyJson } from "../../diff/json.ts";
import type { KubeObject } from "../../diff/object.ts";
import { type Copy, changesBetween, copyOf, writerOfChange } from "./changes.ts";
import { GAP_MS } from "./recent-writes.ts";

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

type Tally = { writes: number; writers: Map<string, number>; values: string[] };

/** Stands for whoever removes a field, of whom Kubernetes keeps no record. */
const UNKNOWN_WRITER = "(unknown)";
export const MIN_RUN_MS = 5000;
// With passes of 2 s, the third change that we can compare comes 8 s into a loop.
const MIN_PATH_WRITES = 3;
// Nothing ordinary takes this many writes without a pause, whatever they change.
const MANY_WRITES = 20;
const HANDFUL = 8;
const HALF_LIFE_MS = 60_000;
const MAX_PATHS = 24;
const MAX_WRITERS = 4;
const SHOWN_PATHS = 3;
const MAX_TEXT = 160;

/** One object's current run of writes. */
export class WriteRun {
  readonly uid: string | undefined;
  lastAt: number;
  readonly #options: WriteRunOptions;
  readonly #since: number;
  readonly #paths = new Map<string, Tally>();
  #copy: Copy;
  #countedFrom: number;
  #writes = 0;
  /** Writes in a row that brought nothing new. */
  #repeats = 0;
  #listed = false;

  constructor(
    object: KubeObject,
    { since, now, redact }: { since: number; now: number; redact: readonly string[] },
    options: WriteRunOptions,
  ) {
    this.uid = object.metadata.uid;
    this.lastAt = now;
    this.#options = options;
    this.#since = since;
    this.#countedFrom = now;
    this.#copy = copyOf(object, redact);
  }

  get size(): number {
    return this.#copy.content.length;
  }

  /** For how long it has kept writing; nothing once it has been silent for longer than its pace explains. */
  strength(now: number): number {
    const silent = now - this.lastAt > Math.min(1.5 * (this.lastAt - this.#since), GAP_MS);
    return silent ? 0 : now - this.#since;
  }

  /** `arrived` takes back a `looping`: the few writes were a count on the way to a new status. */
  add(object: KubeObject, now: number, redact: readonly string[]): "looping" | "arrived" | undefined {
    const copy = copyOf(object, redact);
    const changes = changesBetween(this.#copy, copy, !this.#options.showSecrets);
    this.#copy = copy;
    if (changes.length === 0) return undefined;
    this.lastAt = now;
    this.#writes++;
    const news = this.#count(object, changes);
    this.#repeats = news.length > 0 ? 0 : this.#repeats + 1;
    if (now - this.#countedFrom > 2 * HALF_LIFE_MS) this.#halve(now);

    if (now - this.#since < (this.#options.minRunMs ?? MIN_RUN_MS)) return undefined;
    if (this.#listed && this.#writes < HANDFUL && news.some(({ path }) => path.startsWith("status"))) {
      this.#listed = false;
      return "arrived";
    }
    const repeating = this.#repeats >= 2 && this.#mostWrites() >= MIN_PATH_WRITES;
    this.#listed ||= repeating || this.#writes >= MANY_WRITES;
    return this.#listed ? "looping" : undefined;
  }

  summary({ apiVersion, kind, metadata }: KubeObject): Busy {
    // One edit by a person in the middle of a loop is no part of it, as a path or as a writer.
    const most = this.#mostWrites();
    const paths = [...this.#paths]
      .filter(([, { writes }]) => writes * 3 > most)
      .sort(([a, left], [b, right]) => rank(b, right) - rank(a, left))
      .slice(0, SHOWN_PATHS)
      .map(([path, tally]) => ({
        path,
        writers: regulars(path, tally),
        writes: Math.ceil(tally.writes),
        ...(this.#options.values && { values: tally.values.slice(-2) }),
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

  /** Gives the changes that look like progress. */
  #count(object: KubeObject, changes: Change[]): Change[] {
    const byPath = new Map(changes.map((change) => [change.path.replace(/\[\d+\]/g, "[*]"), change]));
    if (this.#paths.size >= MAX_PATHS) {
      for (const [path, { writes }] of this.#paths) {
        if (writes <= 1 && !byPath.has(path)) this.#paths.delete(path);
      }
    }
    const news: Change[] = [];
    for (const [whole, change] of byPath) {
      const path = cut(whole);
      const known = this.#paths.get(path);
      if (!known && this.#paths.size >= MAX_PATHS) continue;
      const tally: Tally = known ?? { writes: 0, writers: new Map(), values: [textOf(change.old)] };
      this.#paths.set(path, tally);
      const value = textOf(change.new);
      if (isNews(change, known !== undefined) && !tally.values.includes(value)) news.push(change);
      tally.values = [...tally.values.filter((other) => other !== value), value].slice(-4);
      tally.writes++;
      const writer = cut(writerOfChange(object, change) ?? UNKNOWN_WRITER);
      if (tally.writers.has(writer) || tally.writers.size < MAX_WRITERS) {
        tally.writers.set(writer, (tally.writers.get(writer) ?? 0) + 1);
      }
    }
    return news;
  }

  #mostWrites(): number {
    return Math.max(0, ...[...this.#paths.values()].map(({ writes }) => writes));
  }

  /** Lets the figures follow a loop that changes its pace or its writers. */
  #halve(now: number): void {
    this.#countedFrom = (this.#countedFrom + now) / 2;
    this.#writes /= 2;
    for (const tally of this.#paths.values()) {
      tally.writes /= 2;
      for (const [writer, writes] of tally.writers) {
        if (writes <= 1) tally.writers.delete(writer);
        else tally.writers.set(writer, writes / 2);
      }
    }
  }
}

/** A new field, phase or reason is progress. A new time, count or id, which all have digits, is what a loop writes. */
function isNews({ op, new: value }: Change, known: boolean): boolean {
  if (op !== "replace") return !known;
  return typeof value === "boolean" || (typeof value === "string" && !/\d/.test(value));
}

/** Busiest first, but a contested path must not be crowded out by the status that each round of a fight rewrites. */
function rank(path: string, tally: Tally): number {
  return tally.writes * (regulars(path, tally).length > 1 ? 4 : 1) + (path.startsWith("status") ? 0 : 0.5);
}

/** A status entry that comes and goes is most likely removed by its one writer, so that is no second party. */
function regulars(path: string, { writers, writes }: Tally): string[] {
  return [...writers]
    .filter(
      ([writer, count]) => count * 5 > writes && !(writer === UNKNOWN_WRITER && path.startsWith("status")),
    )
    .map(([writer]) => writer)
    .sort();
}

function textOf(value: Json | undefined): string {
  return value === undefined ? "(absent)" : cut(stringifyJson(value));
}

/** Joined anew, because a slice keeps the whole of a long string alive. */
function cut(text: string): string {
  return text.length <= MAX_TEXT ? text : [...text.slice(0, MAX_TEXT - 1), "…"].join("");
}
