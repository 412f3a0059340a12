/** A longer silence ends a run of writes. It is above the 5 s at which Argo CD's self-heal starts. */
export const GAP_MS = 8000;

// 1.3 MB. A loop with passes of 2 s is still here at its next write while the fleet makes 10,000 writes a second.
const SLOTS = 65_536;
const WAYS = 4;

/** When each object's current run of writes began. A fixed table, in which the longest silent gives way. */
export class RecentWrites {
  readonly #tags = new Int32Array(SLOTS);
  readonly #firstAt = new Float64Array(SLOTS);
  readonly #lastAt = new Float64Array(SLOTS).fill(-Infinity);

  /** Gives the start of the run, or undefined if this write starts one. */
  note(key: string, now: number): number | undefined {
    const tag = fnv1a(key);
    const slot = this.#slotFor(tag);
    const goesOn = this.#tags[slot] === tag && now - (this.#lastAt[slot] as number) <= GAP_MS;
    this.#tags[slot] = tag;
    this.#lastAt[slot] = now;
    if (goesOn) return this.#firstAt[slot];
    this.#firstAt[slot] = now;
    return undefined;
  }

  forget(key: string): void {
    const tag = fnv1a(key);
    const slot = this.#slotFor(tag);
    if (this.#tags[slot] === tag) this.#lastAt[slot] = -Infinity;
  }

  #slotFor(tag: number): number {
    const first = (((tag ^ (tag >>> 16)) >>> 0) % (SLOTS / WAYS)) * WAYS;
    let oldest = first;
    for (let slot = first; slot < first + WAYS; slot++) {
      if (this.#tags[slot] === tag) return slot;
      if ((this.#lastAt[slot] as number) < (this.#lastAt[oldest] as number)) oldest = slot;
    }
    return oldest;
  }
}

// A collision only makes an object followed one write early.
function fnv1a(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash;
}
