/** Lets one loop sleep until a time, or until someone has work for it. A ring while it is awake is not lost. */
export class Alarm {
  #rung = false;
  #wake?: () => void;

  ring(): void {
    this.#rung = true;
    this.#wake?.();
  }

  async sleep(ms: number, signal: AbortSignal): Promise<void> {
    if (!signal.aborted) {
      await new Promise<void>((resolve) => {
        const wake = (): void => {
          clearTimeout(timer);
          signal.removeEventListener("abort", wake);
          this.#wake = undefined;
          // Going through the event loop keeps a busy sleeper from starving I/O.
          setImmediate(resolve);
        };
        const timer = setTimeout(wake, ms);
        signal.addEventListener("abort", wake);
        this.#wake = wake;
        if (this.#rung || ms <= 0) wake();
      });
    }
    this.#rung = false;
  }
}
