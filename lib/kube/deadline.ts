import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * A signal that aborts with its parent, or when a timer runs out. `AbortSignal.any` would do, but on
 * Node 20 it keeps every child of a long-lived parent in memory.
 */
export class Deadline {
  readonly #controller = new AbortController();
  readonly #parent?: AbortSignal;
  readonly #follow = (): void => this.#controller.abort(this.#parent?.reason);
  #timer?: NodeJS.Timeout;

  constructor(parent?: AbortSignal) {
    this.#parent = parent;
    if (parent?.aborted) this.#follow();
    // One signal commonly covers every request of a process.
    if (parent) setMaxListeners(0, parent);
    parent?.addEventListener("abort", this.#follow);
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** Starts the timer afresh. Zero means no limit. */
  start(ms: number, reason: () => Error): void {
    this.pause();
    if (ms > 0) this.#timer = setTimeout(() => this.#controller.abort(reason()), Math.min(ms, 2 ** 31 - 1));
  }

  pause(): void {
    clearTimeout(this.#timer);
  }

  release(): void {
    this.pause();
    this.#parent?.removeEventListener("abort", this.#follow);
  }
}

/** Resolves after the delay, or at once when aborted. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => {});
}

/** Stops waiting when aborted, for work that cannot itself be aborted. */
export function abortable<T>(work: Promise<T>, signal?: AbortSignal): Promise<T> {
  const deadline = new Deadline(signal);
  return new Promise<T>((resolve, reject) => {
    work.then(resolve, reject);
    if (deadline.signal.aborted) reject(deadline.signal.reason);
    deadline.signal.addEventListener("abort", () => reject(deadline.signal.reason));
  }).finally(() => deadline.release());
}
