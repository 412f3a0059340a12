import fc from "fast-check";
import { PAUSED_ANNOTATION, WINDOW_ANNOTATION } from "../../lib/api/annotations.ts";
import { PLANNER } from "../../lib/plan/planner.ts";
import { GRACE_MS } from "./cluster.ts";
import { Fleet } from "./fleet.ts";

const ENDINGS = ["failed", "pending"];

/** Each move with its weight. `n` is 0 to 29. */
const MOVES = {
  work: [
    16,
    async (fleet, n) => {
      for (let step = 0; step < 2 * n; step++) await fleet.pod.step(n + step * (n % 3));
    },
  ],
  watch: [4, (fleet, n) => fleet.pod.watch(n + 1)],
  evaluate: [10, (fleet, n) => fleet.pod.evaluate(n + 1)],
  rest: [2, (fleet) => fleet.rest()],
  wait: [8, (fleet, n) => fleet.wait(n === 29 ? GRACE_MS : n > 24 ? 11_000 : 600)],
  edit: [2, (fleet, n) => fleet.edit(fleet.nameOf(n))],
  pause: [1, (fleet, n) => fleet.annotate(fleet.nameOf(n), PAUSED_ANNOTATION, n < 20 ? "true" : undefined)],
  window: [
    1,
    (fleet, n) => fleet.annotate(fleet.nameOf(n), WINDOW_ANNOTATION, n < 20 ? "manual" : undefined),
  ],
  break: [3, (fleet, n) => fleet.broken.set(fleet.nameOf(n), ENDINGS[n % 2])],
  breakAll: [
    1,
    (fleet, n) => {
      for (const name of fleet.objects.keys()) fleet.broken.set(name, ENDINGS[n % 2]);
    },
  ],
  heal: [1, (fleet) => fleet.broken.clear()],
  kill: [2, (fleet, n) => fleet.restart({ keepsDisk: n % 2 === 0 })],
  release: [1, (fleet, n) => fleet.release(String(1 + (n % 3)))],
  approveAll: [2, (fleet) => fleet.approveAll()],
};

/** Under `paced` an approval skips the line, so only a manual rollout has any. */
export function fleetStories(mode: string) {
  const names = Object.keys(MOVES).filter((name) => name !== "approveAll" || mode === "manual");
  const move = fc.tuple(
    fc.constantFrom(...names.flatMap((name) => Array(MOVES[name][0]).fill(name))),
    fc.nat(29),
  );
  return fc.array(move, { maxLength: 120, size: "max" });
}

/** A story is a list of `[move, n]`. It starts as version 2 is released on a fleet that is applied. */
export async function playFleet(story, mode: string, planner = PLANNER): Promise<Fleet> {
  const fleet = new Fleet(planner, mode);
  try {
    await fleet.rest();
    fleet.release("2");
    for (const [name, n] of story) await MOVES[name][1](fleet, n);
    await fleet.settle();
    return fleet;
  } finally {
    fleet.pod.disk.database.close();
  }
}
