import type { KubeObject } from "../../../json/object.ts";
import type { ObjectReader } from "../../../status/related.ts";
import { timeOf } from "../../../status/signals.ts";
import type { Link } from "../link.ts";
import type { Problem } from "../problem.ts";

export type Examined = {
  object: KubeObject;
  /** What its status says is wrong. */
  problem?: Problem;
  /** Latest first. */
  warnings: KubeObject[];
  /** Another object sends requests to it, so having nothing to answer them is a fault. */
  isCalled?: boolean;
  /** It is looked at for the sake of its owner. */
  isPart?: boolean;
  reader: ObjectReader;
  now: number;
};

/** What a closer look at one kind of object finds. `problem` takes the place of what the status says. */
export type Examination = { problem?: Problem; links?: Link[]; unread?: string[] };

/** An object is often applied just before those that it needs. */
export const NEW_MS = 60_000;

export function broken(message: string, more?: Partial<Problem>): Problem {
  return { code: "Broken", message, stuck: true, ...more };
}

/** An object with no time, as in a hand-written file, is taken to be old. */
export function ageOf({ metadata }: KubeObject, now: number): number {
  return now - (timeOf(metadata.creationTimestamp) ?? 0);
}
