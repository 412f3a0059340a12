import { getOrCreate } from "../json/get-or-create.ts";
import { equalJson, type Json } from "../json/json.ts";

/** How the items of an old and a new list correspond. Pairs are `[old position, new position]`. */
type Alignment = { stayed: Pair[]; moved: Pair[]; removed: number[]; added: number[] };
export type Pair = [number, number];

/** How many equal items two lists start with, and how many more they end with. */
export function commonEnds(before: Json[], after: Json[], equal = equalJson): { head: number; tail: number } {
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && equal(before[head], after[head])) head++;
  while (head + tail < shorter && equal(before.at(-1 - tail), after.at(-1 - tail))) tail++;
  return { head, tail };
}

/** Pairs items of equal identity, with as few moves as possible, in O(n log n). Positions count from `start`. */
export function align(before: string[], after: string[], start: number): Alignment {
  const waiting = new Map<string, number[]>();
  for (let old = before.length - 1; old >= 0; old--) {
    getOrCreate(waiting, before[old] as string, () => []).push(start + old);
  }
  const pairs: Pair[] = [];
  const added: number[] = [];
  for (const [position, identity] of after.entries()) {
    const old = waiting.get(identity)?.pop();
    if (old === undefined) added.push(start + position);
    else pairs.push([old, start + position]);
  }

  const inOrder = longestRisingRun(pairs);
  return {
    stayed: pairs.filter((pair) => inOrder.has(pair)),
    moved: pairs.filter((pair) => !inOrder.has(pair)),
    removed: [...waiting.values()].flat().sort((a, b) => a - b),
    added,
  };
}

/** Pairs a removed with an added item where both lie between the same two items that stayed. */
export function pairByPosition({ stayed, removed, added }: Alignment): Pair[] {
  const pairs: Pair[] = [];
  let [nextRemoved, nextAdded] = [0, 0];
  for (const [oldEnd, newEnd] of [...stayed, [Infinity, Infinity] as Pair]) {
    for (;;) {
      const [old = Infinity, position = Infinity] = [removed[nextRemoved], added[nextAdded]];
      if (old < oldEnd) nextRemoved++;
      if (position < newEnd) nextAdded++;
      if (old < oldEnd && position < newEnd) pairs.push([old, position]);
      else if (old >= oldEnd && position >= newEnd) break;
    }
  }
  return pairs;
}

/** The longest subsequence whose old positions rise, by patience sorting. */
function longestRisingRun(pairs: Pair[]): Set<Pair> {
  type Link = { pair: Pair; previous: Link | undefined };
  const ends: Link[] = [];
  for (const pair of pairs) {
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((ends[middle] as Link).pair[0] < pair[0]) low = middle + 1;
      else high = middle;
    }
    ends[low] = { pair, previous: ends[low - 1] };
  }
  const run = new Set<Pair>();
  for (let link = ends.at(-1); link; link = link.previous) run.add(link.pair);
  return run;
}
