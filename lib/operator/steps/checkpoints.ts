// A checkpoint costs a cluster write, which is worth it only if running the steps again would cost more.
const CHECKPOINT_AFTER_MS = 1000;

/** Reports the steps that are done while a pass goes on. A fast pass sends none. */
export class Checkpoints {
  readonly #send: () => Promise<unknown>;
  #dueAt = performance.now() + CHECKPOINT_AFTER_MS;
  #last: Promise<unknown> = Promise.resolve();

  /** `send` must do nothing if there is nothing new to report. */
  constructor(send: () => Promise<unknown>) {
    this.#send = send;
  }

  /** One report at a time, as a checkpoint that overtook a `redo` would mark those steps as done again. */
  inTurn<Reply>(report: () => Promise<Reply>): Promise<Reply> {
    const reply = this.#last.then(report);
    this.#last = reply.catch(() => {});
    return reply;
  }

  /** The next work does not start before a checkpoint is stored. */
  dueNow(): void {
    this.#dueAt = 0;
  }

  /** Sends a checkpoint before `work` if one is due, or else when it falls due during `work`. */
  async around<Result>(work: () => Result): Promise<Awaited<Result>> {
    if (performance.now() >= this.#dueAt) {
      await this.inTurn(this.#send);
      this.#dueAt = performance.now() + CHECKPOINT_AFTER_MS;
    }
    // Work cannot be stopped midway. The report that follows it has the same steps, and meets the same error.
    const timer = setTimeout(() => this.inTurn(this.#send).catch(() => {}), this.#dueAt - performance.now());
    try {
      return await work();
    } finally {
      clearTimeout(timer);
      await this.#last;
    }
  }
}
