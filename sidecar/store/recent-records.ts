import type { KubeObject } from "../../lib/json/object.ts";

/** Twice the workers that an operator commonly has, each of which is between a `begin` and its `finish`. */
const MAX_RECORDS = 32;
/** A decoded record takes several times its text, so large ones are read again each time. */
const MAX_BYTES = 40 * 1024;

/** `whole` is false for one that was read without its history. */
type Entry = { resource: KubeObject; whole: boolean };

/** The records that were last read or written. Each read gives the same object, so what is decoded from it can be kept. */
export class RecentRecords {
  readonly #entries = new Map<string, Entry>();

  get(key: string): Entry | undefined {
    return this.#entries.get(key);
  }

  set(key: string, entry: Entry, bytes: number): void {
    this.#entries.delete(key);
    if (bytes > MAX_BYTES) return;
    this.#entries.set(key, entry);
    if (this.#entries.size > MAX_RECORDS) this.#entries.delete(this.#entries.keys().next().value as string);
  }

  delete(key: string): void {
    this.#entries.delete(key);
  }

  /** A record that is made from the one before keeps that one's views alive, so none may stay for ever. */
  clear(): void {
    this.#entries.clear();
  }
}
