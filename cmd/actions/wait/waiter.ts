import { Deadline } from "../../../lib/kube/deadline.ts";
import type { KubeError } from "../../../lib/kube/errors.ts";
import { counted } from "../../../lib/text/words.ts";
import type { ClusterReader } from "../../cluster/reader.ts";
import { Rows } from "../../cluster/rows.ts";
import { ClusterWatch, type Followed, type WatchListener } from "../../cluster/watch.ts";
import { reportError, setExitCode } from "../../kubectl/exit.ts";
import type { Target } from "../../kubectl/selection.ts";
import { note, printLine } from "../../output/print.ts";
import { heading } from "../../render/status.ts";
import { GONE, OUTCOMES, type Outcome, type WaitResult } from "./outcome.ts";

/** Called for every event of one object, in order, so it may remember what it has seen. */
export type Judge = (item: Followed) => WaitResult;

type AwaitOptions = {
  timeoutMs: number;
  namespaces?: boolean;
  /**
   * Asked once for each object that is there at the start. Those without a judge are left alone.
   * A judge that learns something between two events calls `again`, and is asked once more.
   */
  judgeFor(item: Followed, again: () => void): Judge | undefined;
  /** Ends everything at the first such outcome. */
  stopAt?: Outcome;
  /** Prints outcomes, and no progress. */
  quiet?: boolean;
  /** Watches all that the objects own too, so that each has the health that `status` gives it. */
  descendants?: boolean;
};

type AwaitedObject = {
  id: string;
  name: string;
  judge: Judge;
  item?: Followed;
  result?: WaitResult;
  shown?: string;
  timer?: NodeJS.Timeout;
};

// More would scroll the results away.
const MAX_WITH_PROGRESS = 10;

/** The first lists get at least this long, so that a short timeout still gives an answer. One of 0 waits for them. */
const FIRST_READ_MS = 5000;

/**
 * Follows the objects until each has its outcome, prints those, and sets the exit code. Gives how many there were,
 * their outcomes, and whether any could not be read.
 */
export async function awaitOutcomes(
  reader: ClusterReader,
  targets: Target[],
  options: AwaitOptions,
): Promise<{ total: number; unread: boolean; outcomes: Outcome[] }> {
  const waiter = new Waiter(options);
  try {
    const { descendants } = options;
    await new ClusterWatch(reader, { descendants }).run(
      targets,
      descendants ? new Rows(waiter) : waiter,
      waiter.signal,
    );
  } finally {
    waiter.release();
  }
  return waiter;
}

class Waiter implements WatchListener {
  total = 0;
  unread = false;
  readonly outcomes: Outcome[] = [];
  readonly #options: AwaitOptions;
  readonly #open = new Map<string, AwaitedObject>();
  readonly #seen = new Set<string>();
  readonly #done = new AbortController();
  readonly #timeout = new Deadline();
  readonly #startedAt = performance.now();

  #ready = false;
  #outage?: KubeError;

  constructor(options: AwaitOptions) {
    this.#options = options;
    this.#timeout.signal.addEventListener("abort", () => (this.#ready ? this.#expire() : this.#giveUp()));
    this.#timeout.start(
      options.timeoutMs && Math.max(options.timeoutMs, FIRST_READ_MS),
      () => new Error("timed out"),
    );
  }

  get signal(): AbortSignal {
    return this.#done.signal;
  }

  changed(item: Followed): void {
    if (!this.#open.has(item.key) && (!this.#ready || this.#joinsLate(item))) {
      const judge = this.#options.judgeFor(item, () => this.#judge(item.key));
      this.#seen.add(item.key);
      if (judge)
        this.#open.set(item.key, { id: item.id, name: heading(item, this.#options.namespaces), judge });
    }
    const awaited = this.#open.get(item.key);
    if (awaited) awaited.item = item;
    this.#judge(item.key);
  }

  #judge(key: string): void {
    const awaited = this.#open.get(key);
    // Before the start an outcome is not yet printed, but a final one stands.
    if (awaited?.item && awaited.result?.finalAfterMs !== 0)
      this.#update(key, awaited, awaited.judge(awaited.item));
  }

  /** Another operator has begun, or ceased, to track an object that is still awaited. */
  #joinsLate({ id, key }: Followed): boolean {
    return !this.#seen.has(key) && [...this.#open.values()].some((awaited) => awaited.id === id);
  }

  withdrawn(key: string): void {
    clearTimeout(this.#open.get(key)?.timer);
    this.#open.delete(key);
    this.#seen.delete(key);
    if (this.#ready && this.#open.size === 0) this.#done.abort();
  }

  deleted(key: string): void {
    const awaited = this.#open.get(key);
    if (awaited) this.#update(key, awaited, GONE);
  }

  ready(errors: KubeError[]): void {
    if (this.signal.aborted) return;
    errors.forEach(reportError);
    this.unread = errors.length > 0;
    this.#ready = true;
    this.total = this.#open.size;
    for (const [key, awaited] of this.#open) {
      const result = awaited.result as WaitResult;
      awaited.result = undefined;
      this.#update(key, awaited, result);
    }
    if (this.#open.size === 0) this.#done.abort();
    if (this.signal.aborted) return;
    if (this.total > MAX_WITH_PROGRESS) note(`Waiting for ${this.#open.size} of ${this.total} objects.`);

    const left = this.#startedAt + this.#options.timeoutMs - performance.now();

    this.#timeout.start(Math.max(left, 1), () => new Error("timed out"));
  }

  interrupted(error?: KubeError): void {
    if (this.signal.aborted) return;
    if (error && !this.#outage) note(`warning: ${error.message}; retrying`);
    this.#outage = error;
  }

  release(): void {
    this.#timeout.release();

    for (const { timer } of this.#open.values()) clearTimeout(timer);
  }

  #update(key: string, awaited: AwaitedObject, result: WaitResult): void {
    const holds = awaited.result?.outcome === result.outcome && result.finalAfterMs !== undefined;
    awaited.result = result;
    if (!this.#ready || this.signal.aborted) return;
    if (result.finalAfterMs === 0 || (this.#timeout.signal.aborted && !result.outlastsTimeout)) {
      this.#close(key, awaited);
      return;
    }
    if (!holds) {
      clearTimeout(awaited.timer);
      awaited.timer = undefined;
    }
    if (result.finalAfterMs !== undefined) {
      awaited.timer ??= setTimeout(() => this.#close(key, awaited), result.finalAfterMs);
    }
    const progress = result.progress ?? result.why;
    const quiet = this.#options.quiet || this.total > MAX_WITH_PROGRESS || this.#options.timeoutMs === 0;
    if (progress && progress !== awaited.shown && !quiet) note(`${awaited.name}: ${progress}`);
    awaited.shown = progress;
  }

  #close(key: string, { name, result, timer }: AwaitedObject): void {
    if (this.signal.aborted) return;
    const { outcome, why } = result as WaitResult;
    clearTimeout(timer);
    this.#open.delete(key);
    if (outcome === "succeeded") printLine(`${name} ${why}`);
    else note(`error: ${name}: ${outcome}: ${why}`);
    setExitCode(OUTCOMES[outcome]);
    this.outcomes.push(outcome);
    const stop = outcome === this.#options.stopAt;
    if (stop && this.#open.size > 0) note(`Did not wait for ${counted(this.#open.size, "other object")}.`);
    if (stop || this.#open.size === 0) this.#done.abort();
  }

  /** The first lists have not come, as when a conversion webhook hangs. */
  #giveUp(): void {
    const why =
      this.#outage?.message ?? "the API server did not answer in time, as when a conversion webhook hangs";
    note(`error: cannot be known: ${why}`);
    setExitCode(OUTCOMES["cannot be known"]);
    this.outcomes.push("cannot be known");
    this.unread = true;
    this.#done.abort();
  }

  #expire(): void {
    for (const [key, awaited] of this.#open) {
      if (this.#outage) {
        awaited.result = { outcome: "cannot be known", why: `the watch is down: ${this.#outage.message}` };
      }
      if (!awaited.result?.outlastsTimeout) this.#close(key, awaited);
    }
  }
}
