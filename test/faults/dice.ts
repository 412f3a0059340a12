import { sha256 } from "../../lib/diff/hash.ts";

/** Seeded choices. Timing is real, so a seed repeats what is tried, and not how it interleaves. */
export class Dice {
  readonly #seed: string;
  #rolls = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  below(limit: number): number {
    return Number.parseInt(sha256(`${this.#seed} ${this.#rolls++}`).slice(0, 8), 16) % limit;
  }

  oneIn(count: number): boolean {
    return this.below(count) === 0;
  }

  pick<Item>(items: Item[]): Item {
    return items[this.below(items.length)];
  }

  shuffle<Item>(items: Item[]): Item[] {
    const left = [...items];
    return items.map(() => left.splice(this.below(left.length), 1)[0]);
  }
}
