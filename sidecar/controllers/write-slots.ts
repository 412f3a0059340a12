import type { Clock } from "../clock.ts";

/** Bounds the load on the API server when a whole fleet is adopted at once. The operator's calls come first. */
const SLOTS = { idle: 4, answering: 1 };
/** A write gives up its slot after this long, so that neither latency nor a slow webhook sets the pace of the rest. */
const SLOT_MS = 40;
/** Each write holds several copies of its object and record in memory. */
const MAX_IN_FLIGHT = { writes: 64, bytes: 2 * 1024 * 1024 };

/** Decides when another background write may start. */
export class WriteSlots {
  readonly #clock: Pick<Clock, "elapsed">;
  readonly #running = new Map<Promise<void>, { startedAt: number; bytes: number }>();

  constructor(clock: Pick<Clock, "elapsed">) {
    this.#clock = clock;
  }

  /** Milliseconds until a write of this size may start, unless one ends first. Infinity if one has to. */
  waitFor(bytes: number, answering: boolean): number {
    const running = [...this.#running.values()];
    if (running.length === 0) return 0;
    const total = running.reduce((sum, each) => sum + each.bytes, bytes);
    if (running.length >= MAX_IN_FLIGHT.writes || total > MAX_IN_FLIGHT.bytes) return Infinity;
    const blocking = running.at(-SLOTS[answering ? "answering" : "idle"]);
    return blocking ? Math.max(blocking.startedAt + SLOT_MS - this.#clock.elapsed(), 0) : 0;
  }

  /** `write` must not reject. */
  async add(write: Promise<void>, bytes: number): Promise<void> {
    this.#running.set(write, { startedAt: this.#clock.elapsed(), bytes });
    await write;
    this.#running.delete(write);
  }

  async drained(): Promise<void> {
    await Promise.all(this.#running.keys());
  }
}
