// docs/contributing/testing.md says what this checks.
import test from "ava";
import fc from "fast-check";
import { PLANNER } from "../../lib/plan/planner.ts";
import { fleetStories, playFleet } from "./fleet-stories.ts";

const seed = Number(process.env.MODEL_SEED ?? 1);
// A story here is as long as ten of one object.
const numRuns = Math.ceil(Number(process.env.MODEL_RUNS ?? 300) / 10);

for (const mode of ["paced", "manual"]) {
  test(`a ${mode} rollout keeps its bound, and ends once failures heal, in ${numRuns} stories from seed ${seed}`, async (t) => {
    let widest = 0;
    const holds = fc.asyncProperty(fleetStories(mode), async (story) => {
      widest = Math.max(widest, (await playFleet(story, mode)).widest);
    });
    await fc.assert(holds, { seed, numRuns, unbiased: true, includeErrorInReport: true });
    t.true(widest >= 3, "no story filled the places");
  });
}

const changingBegin = (change) => ({ ...PLANNER, begin: (...args) => PLANNER.begin(...change(...args)) });

for (const [title, planner, breaks, mode = "paced"] of [
  [
    "if every object gets a turn",
    changingBegin((input, replica) => [{ ...input, takeTurn: () => true }, replica]),
    /^too wide/,
  ],
  [
    "if no object gets one",
    changingBegin((input, replica) => [{ ...input, takeTurn: () => false }, replica]),
    /^stuck/,
  ],
  [
    "if a failed object keeps no place",
    {
      ...PLANNER,
      finish(input, replica) {
        const finished = PLANNER.finish(input, replica);
        return { ...finished, write: finished.write && { ...finished.write, turn: undefined } };
      },
    },
    /^too wide/,
  ],
  [
    "if a manual rollout needs no approval",
    changingBegin((input, replica) => [
      input,
      { ...replica, rules: { ...replica.rules, rollout: "immediate" } },
    ]),
    /^unapproved/,
    "manual",
  ],
]) {
  test(`the fleet's model finds a violation ${title}`, async (t) => {
    const story = [
      ["breakAll", 0],
      ...Array(4)
        .fill([
          ["wait", 0],
          ["rest", 0],
        ])
        .flat(),
    ];
    await t.throwsAsync(() => playFleet(story, mode, planner), { message: breaks });
    await t.notThrowsAsync(() => playFleet(story, mode));
  });
}
