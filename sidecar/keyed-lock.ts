/** Runs one piece of work at a time for each key. */
export class KeyedLock {
  readonly #last = new Map<string, Promise<unknown>>();

  get busy(): boolean {
    return this.#last.size > 0;
  }

  async run<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
    const turn = (this.#last.get(key) ?? Promise.resolve()).then(work, work);
    this.#last.set(key, turn);
    try {
      return await turn;
    } finally {
      if (this.#last.get(key) === turn) this.#last.delete(key);
    }
  }
}
