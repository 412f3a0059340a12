// A Date header is cut to whole seconds.
const GRAIN_MS = 1000;

/**
 * The API server's time, from the Date headers of its answers. Between answers it runs on the monotonic
 * clock, so a step of the local wall clock does not move it. It starts from the local time, and each
 * answer corrects it by the least amount that agrees with that answer.
 */
export class ServerClock {
  #offset = Date.now() - performance.now();

  /** `sentAt` and `receivedAt` are from `performance.now()`. The server read its clock between the two. */
  observe(date: string | undefined, sentAt: number, receivedAt: number): void {
    const second = Date.parse(date ?? "");
    if (Number.isNaN(second)) return;
    this.#offset = Math.min(Math.max(this.#offset, second - receivedAt), second + GRAIN_MS - sentAt);
  }

  now(at = performance.now()): number {
    return Math.round(at + this.#offset);
  }
}
