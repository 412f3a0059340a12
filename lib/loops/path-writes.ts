import type { Change } from "../diff/diff.ts";
import { type Json, stringifyJson } from "../json/json.ts";
import { isStatusPath } from "./changes.ts";

/** Stands for whoever removes a field, of whom Kubernetes keeps no record. */
const UNKNOWN_WRITER = "(unknown)";
// Someone who tries a value and takes it back does so once or twice.
const FIGHT_REVERTS = 4;
// Two managers that write a new value each time, such as a timestamp, never revert.
const FIGHT_TAKEOVERS = 12;
const MAX_WRITERS = 4;
const MAX_VALUES = 4;
const MAX_TEXT = 160;

/** The recent changes of one path in one object. */
export class PathWrites {
  readonly path: string;
  count = 0;
  lastAt = 0;
  /** The last few, oldest first, as JSON text. */
  values: string[];
  readonly #writers = new Map<string, number>();
  #lastWriter: string | undefined;
  /** Changes by another manager than the last one, and those of them that put an earlier value back. */
  #takeovers = 0;
  #reverts = 0;

  constructor(path: string, old: Json | undefined) {
    this.path = path;
    this.values = [textOf(old)];
  }

  get hasChangedHands(): boolean {
    return this.#takeovers > 0;
  }

  get isFoughtOver(): boolean {
    const often = this.#reverts >= FIGHT_REVERTS || this.#takeovers >= FIGHT_TAKEOVERS;
    return often && this.#regularWriters().length > 1;
  }

  /** Several only in a fight, which is how a reader of the Lease knows one. */
  get writers(): string[] {
    const regulars = this.#regularWriters();
    return this.isFoughtOver ? regulars.sort() : regulars.slice(0, 1);
  }

  /** Whether the change looks like progress. */
  add(change: Change, manager: string | undefined, now: number): boolean {
    const value = textOf(change.new);
    const heldBefore = this.values.includes(value);
    const isProgress = !heldBefore && isNewStep(change, this.count === 0);
    this.values = [...this.values.filter((other) => other !== value), value].slice(-MAX_VALUES);
    this.count++;
    this.lastAt = now;
    // A status entry that comes and goes is most likely removed by its one writer, so that is no second party.
    if (manager === undefined && isStatusPath(this.path)) return isProgress;

    const writer = shortened(manager ?? UNKNOWN_WRITER);
    if (this.#lastWriter !== undefined && writer !== this.#lastWriter) {
      this.#takeovers++;
      if (heldBefore) this.#reverts++;
    }
    this.#lastWriter = writer;
    if (this.#writers.has(writer) || this.#writers.size < MAX_WRITERS) {
      this.#writers.set(writer, (this.#writers.get(writer) ?? 0) + 1);
    }
    return isProgress;
  }

  halve(): void {
    this.count /= 2;
    for (const [writer, count] of this.#writers) {
      if (count <= 1) this.#writers.delete(writer);
      else this.#writers.set(writer, count / 2);
    }
  }

  /** Busiest first. One edit by a person in the middle of a loop does not make them a party to it. */
  #regularWriters(): string[] {
    return [...this.#writers]
      .filter(([, count]) => count * 5 > this.count)
      .sort(([, a], [, b]) => b - a)
      .map(([writer]) => writer);
  }
}

/** A new field, phase or reason is progress. A new time, count or id, which all have digits, is what a loop writes. */
function isNewStep({ op, new: value }: Change, isFirst: boolean): boolean {
  if (op !== "replace") return isFirst;
  return typeof value === "boolean" || (typeof value === "string" && !/\d/.test(value));
}

function textOf(value: Json | undefined): string {
  return value === undefined ? "(absent)" : shortened(stringifyJson(value));
}

/** Copies the characters, because a slice keeps the whole of a long string in memory. */
export function shortened(text: string): string {
  return text.length <= MAX_TEXT ? text : [...text.slice(0, MAX_TEXT - 1), "…"].join("");
}
