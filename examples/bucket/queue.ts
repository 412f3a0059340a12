import { setImmediate } from "node:timers/promises";
import type { ObjectRef } from "kubectl-reconcile";

const FIRST_BACKOFF_SECONDS = 0.25;
const MAX_BACKOFF_SECONDS = 60;

/** A minimal work queue: one object at a time, repeats folded, failures retried with backoff. */
export class Queue {
  readonly #reconcile: (ref: ObjectRef) => Promise<number>;
  readonly #waiting = new Map<string, ObjectRef>();
  readonly #timers = new Map<string, NodeJS.Timeout>();
  readonly #failures = new Map<string, number>();
  #working?: Promise<void>;
  #stopped = false;

  /** `reconcile` returns the seconds after which to run it again, or 0. */
  constructor(reconcile: (ref: ObjectRef) => Promise<number>) {
    this.#reconcile = reconcile;
  }

  add({ namespace, name = "" }: Partial<ObjectRef>): void {
    this.#waiting.set(`${namespace}/${name}`, { namespace, name });
    this.#working ??= this.#work();
  }

  /** Resolves when the reconcile that is under way has ended. No other starts. */
  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#working;
  }

  async #work(): Promise<void> {
    // Lets `add` return, and an informer finish storing the object that it has just announced.
    await setImmediate();
    // A Map's iterator also visits what is added meanwhile.
    for (const [key, ref] of this.#waiting) {
      if (this.#stopped) break;
      this.#waiting.delete(key);
      clearTimeout(this.#timers.get(key));
      this.#timers.delete(key);
      const seconds = await this.#try(key, ref);
      // Node's timers overflow after 24 days.
      const delayMs = Math.min(seconds * 1000, 2 ** 31 - 1);
      if (delayMs > 0) this.#timers.set(key, setTimeout(() => this.add(ref), delayMs).unref());
    }
    this.#working = undefined;
  }

  async #try(key: string, ref: ObjectRef): Promise<number> {
    const failures = this.#failures.get(key) ?? 0;
    this.#failures.delete(key);
    try {
      return await this.#reconcile(ref);
    } catch (error) {
      console.error(`${key}: ${(error as Error).message}`);
      this.#failures.set(key, failures + 1);
      return Math.min(FIRST_BACKOFF_SECONDS * 2 ** failures, MAX_BACKOFF_SECONDS);
    }
  }
}
