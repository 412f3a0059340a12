import { setImmediate } from "node:timers/promises";
import test from "ava";
import fc from "fast-check";
import { pace } from "../../../cmd/actions/paced/pace.ts";
import { placesAfter } from "../../../lib/rollout/pace.ts";

const run = (turns, more = {}) =>
  pace({ waiting: turns, run: async (turn) => turn, onProgress() {}, ...more });

test("no more objects are under way or failed than the rule allows, and it stops only when they are", async (t) => {
  const turn = fc.oneof({ weight: 8, arbitrary: fc.constant("through") }, fc.constantFrom("failed", "aside"));
  const objects = fc.array(fc.tuple(turn, fc.nat(3)), { maxLength: 120, size: "max" });
  const property = fc.asyncProperty(objects, async (waiting) => {
    let [open, through] = [0, 0];
    const tally = await pace({
      waiting,
      async run([result, ticks]) {
        t.true(++open <= placesAfter(through));
        for (let tick = 0; tick <= ticks; tick++) await setImmediate();
        if (result !== "failed") open--;
        if (result === "through") through++;
        return result;
      },
      onProgress() {},
    });
    t.true(tally.waiting === 0 || tally.failed.length >= placesAfter(through));
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test("one failure in a hundred does not keep a run from the rest", async (t) => {
  const turns = Array.from({ length: 1000 }, (_, index) => (index % 100 === 0 ? "failed" : "through"));
  t.like(await run(turns), { through: 990, waiting: 0 });
});

test("the failures and the successes of an earlier run both count", async (t) => {
  const begun = ["failed", "failed", "failed"];
  t.like(await run(["through"], { begun }), { through: 0, waiting: 1 });
  t.like(await run(["through"], { begun, through: 10 }), { through: 11, waiting: 0 });
});
