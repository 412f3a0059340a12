import { Deadline } from "../../lib/kube/deadline.ts";
import type { KubeError } from "../../lib/kube/errors.ts";
import { counted } from "../../lib/status/words.ts";
import type { ClusterWatch, Followed, WatchListener } from "../cluster/watch.ts";
import { reportError, setExitCode } from "../kubectl/exit.ts";
import type { Target } from "../kubectl/selection.ts";
import { note, print } from "../output/print.ts";
import { printable } from "../output/printable.ts";
import { heading } from "../output/status.ts";
import { GONE, OUTCOMES, type Outcome, type WaitResult } from "./outcome.ts";

/** Called for every event of one object, in order, so it may remember what it has seen. */
export type Judge = (item: Followed) => WaitResult;

export type AwaitOptions = {
  timeoutMs: number;
  namespaces?: boolean;
  /** Asked once for each object that is there at the start. Those without a judge are left alone. */
  judgeFor(item: Followed): Judge | undefined;
  /** Ends everything at the first such outcome. */
  stopAt?: Outcome;
};

type AwaitedObject = {
  name: string;
  judge: Judge;
  verdict?: WaitResult;
  shown?: string;
  timer?: NodeJS.Timeout;
};

// More would scroll the results away.
const MAX_WITH_PROGRESS = 10;

/** Follows the objects until each has its outcome, prints those, and sets the exit code. Gives how many there were, and whether any could not be read. */
export async function awaitOutcomes(
  cluster: ClusterWatch,
  targets: Target[],
  options: AwaitOptions,
): Promise<{ total: number; unread: boolean }> {
  const waiter = new Waiter(options);
  try {
    await cluster.run(targets, waiter, waiter.signal);
  } finally {
    waiter.release();
  }
  return waiter;
}

class Waiter implements WatchListener {
  total = 0;
  unread = false;
  readonly #options: AwaitOptions;
  readonly #open = new Map<string, AwaitedObject>();
  readonly #done = new AbortController();
  readonly #timeout = new Deadline();
  readonly #startedAt = Date.now();
  #ready = false;
  #outage?: KubeError;

  constructor(options: AwaitOptions) {
    this.#options = options;
  }

  get signal(): AbortSignal {
    return this.#done.signal;
  }

  changed(item: Followed): void {
    if (!this.#ready && !this.#open.has(item.key)) {
      const judge = this.#options.judgeFor(item);
      if (judge) this.#open.set(item.key, { name: heading(item, this.#options.namespaces), judge });
    }
    const subject = this.#open.get(item.key);
    // Before the start an outcome is not yet printed, but a final one stands.
    if (subject && subject.verdict?.finalAfterMs !== 0) this.#weigh(item.key, subject, subject.judge(item));
  }

  deleted(key: string): void {
    const subject = this.#open.get(key);
    if (subject) this.#weigh(key, subject, GONE);
  }

  ready(errors: KubeError[]): void {
    errors.forEach(reportError);
    this.unread = errors.length > 0;
    this.#ready = true;
    this.total = this.#open.size;
    for (const [key, subject] of this.#open) {
      const verdict = subject.verdict as WaitResult;
      subject.verdict = undefined;
      this.#weigh(key, subject, verdict);
    }
    if (this.#open.size === 0) this.#done.abort();
    if (this.signal.aborted) return;
    if (this.total > MAX_WITH_PROGRESS) note(`Waiting for ${this.#open.size} of ${this.total} objects.`);
    // The first lists are always read, so that even a timeout of 0 gives an answer.
    const left = this.#startedAt + this.#options.timeoutMs - Date.now();
    this.#timeout.signal.addEventListener("abort", () => this.#expire());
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

  #weigh(key: string, subject: AwaitedObject, verdict: WaitResult): void {
    const holds = subject.verdict?.outcome === verdict.outcome && verdict.finalAfterMs !== undefined;
    subject.verdict = verdict;
    if (!this.#ready || this.signal.aborted) return;
    if (verdict.finalAfterMs === 0) {
      this.#close(key, subject);
      return;
    }
    if (!holds) {
      clearTimeout(subject.timer);
      subject.timer = undefined;
    }
    if (verdict.finalAfterMs !== undefined) {
      subject.timer ??= setTimeout(() => this.#close(key, subject), verdict.finalAfterMs);
    }
    const progress = verdict.progress ?? verdict.why;
    const quiet = this.total > MAX_WITH_PROGRESS || this.#options.timeoutMs === 0;
    if (progress !== subject.shown && !quiet) note(`${subject.name}: ${progress}`);
    subject.shown = progress;
  }

  #close(key: string, { name, verdict, timer }: AwaitedObject): void {
    if (this.signal.aborted) return;
    const { outcome, why } = verdict as WaitResult;
    clearTimeout(timer);
    this.#open.delete(key);
    if (outcome === "succeeded") print([printable(`${name} ${why}`)]);
    else note(`error: ${name}: ${outcome}: ${why}`);
    setExitCode(OUTCOMES[outcome]);
    const stop = outcome === this.#options.stopAt;
    if (stop && this.#open.size > 0) note(`Did not wait for ${counted(this.#open.size, "other object")}.`);
    if (stop || this.#open.size === 0) this.#done.abort();
  }

  #expire(): void {
    for (const [key, subject] of this.#open) {
      if (this.#outage) {
        subject.verdict = { outcome: "cannot be known", why: `the watch is down: ${this.#outage.message}` };
      }
      this.#close(key, subject);
    }
  }
}
