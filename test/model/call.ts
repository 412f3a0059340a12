export class CloudError extends Error {}
export class Unavailable extends Error {}

/** Runs the sidecar's asynchronous code one wait at a time, so that the model chooses what happens in between. */
export class Call {
  #stopped: (stop) => void;

  /** Holds the code until the model takes its next step. It rejects if the model throws into `run`. */
  wait(): Promise<void> {
    return new Promise((resume, interrupt) => this.#stopped({ resume, interrupt }));
  }

  /** Yields at each wait, and returns the result. */
  async *run(start: () => Promise<unknown>) {
    let move = () =>
      start().then(
        (value) => this.#stopped({ value }),
        (error) => this.#stopped({ error }),
      );
    for (;;) {
      const stop = await new Promise((resolve) => {
        this.#stopped = resolve;
        move();
      });
      if ("error" in stop) throw stop.error;
      if ("value" in stop) return stop.value;
      try {
        yield;
        move = stop.resume;
      } catch (error) {
        move = () => stop.interrupt(error);
      }
    }
  }
}
