// docs/contributing/testing.md says what this checks, and how to run it for longer.
import test from "ava";
import fc from "fast-check";
import { play, storiesOf } from "./stories.ts";

const seed = Number(process.env.MODEL_SEED ?? 1);
const numRuns = Number(process.env.MODEL_RUNS ?? 300);

const PLANS = "initial update resync delete created replaced edited inputs-changed unfinished triggered due";

for (const withSteps of [false, true]) {
  test(`with ${withSteps ? "steps" : "groups"}, the guarantees hold in ${numRuns} stories from seed ${seed}`, async (t) => {
    t.true(Number.isInteger(seed) && Number.isInteger(numRuns), "MODEL_SEED and MODEL_RUNS must be integers");
    const seen = new Set<string>();
    const holds = fc.asyncProperty(storiesOf(undefined, withSteps), async (story) => {
      const { plans, holds: held } = await play(story, undefined, undefined, withSteps);
      for (const why of held) seen.add(why);
      for (const word of plans.flatMap((plan) => plan.split(/[ ,]/))) seen.add(word);
    });
    await fc.assert(holds, { seed, numRuns, unbiased: true, includeErrorInReport: true });
    const expected = `${PLANS}${withSteps ? " version-changed doubt window check" : ""}`.split(" ");
    t.deepEqual(
      expected.filter((word) => !seen.has(word)),
      [],
      "no story led to these plans",
    );
  });
}
