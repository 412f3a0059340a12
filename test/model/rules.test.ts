// The model can fail: without any one of these rules, or past a documented limit, it finds a story that breaks a guarantee.
import test from "ava";
import fc from "fast-check";
import { PLANNER } from "../../lib/plan/planner.ts";
import { play, storiesOf } from "./stories.ts";
import { LIMITS } from "./world.ts";

const changingPlan = (change) => ({
  begin(input, replica) {
    const begun = PLANNER.begin(input, replica);
    return { ...begun, plan: change(begun.plan) };
  },
});

const changingFinish = (change) => ({
  finish: (input, replica) => change(PLANNER.finish(input, replica), input),
});

/** Changes what `begin` is given, from the cache or live. */
const changingInput = (change) => ({
  begin: (...args) => PLANNER.begin(...change(...args)),
  decide: (...args) => PLANNER.decide(...change(...args)),
});

const changingSteps = (change) =>
  changingInput((input, replica) => [{ ...input, declared: change(input.declared) }, replica]);

const changingReport = (change) => ({
  finish: (input, replica) => PLANNER.finish({ ...input, report: { ...input.report, ...change } }, replica),
});

/** An attempt is kept on the sidecar's disk alone until it finishes. */
const writeBehind = {
  begin(input, replica) {
    const { held } = input.localState;
    const {
      plan,
      write = held,
      localState,
    } = PLANNER.begin({ ...input, record: held ?? input.record }, replica);
    return { plan, localState: { ...localState, held: write } };
  },
  finish(input, replica) {
    const { held, ...localState } = input.localState;
    const finished = PLANNER.finish({ ...input, localState, record: held ?? input.record }, replica);
    return { ...finished, write: finished.write ?? held };
  },
};

/** The search draws on `events` alone. Any seed will do; a `seed` here is one that gets there soon. A `story` spares a long search. */
const CASES = [
  {
    title: "without write-ahead",
    planner: writeBehind,
    events: ["rename", "crashSidecar"],
    breaks: /^forgotten/,
  },
  {
    title: "without the grace period",
    seed: 2,
    planner: { finish: (input, replica) => PLANNER.finish(input, { ...replica, graceMs: 0 }) },
    events: ["rename", "failOver"],
    breaks: /^forgotten/,
  },
  {
    title: "if a success acknowledges the token of its last begin",
    planner: changingFinish((finished, { localState, report }) =>
      finished.write && finished.reply && report.outcome === "succeeded"
        ? { ...finished, write: { ...finished.write, trigger: localState.run?.trigger } }
        : finished,
    ),
    events: ["trigger", "slowCloud"],
    breaks: /^trigger/,
  },
  {
    title: "without the stale check",
    planner: { isStale: () => false },
    events: ["rename"],
    breaks: /^(diverged|forgotten)/,
  },
  {
    title: "if plans leave out unfinished attempts",
    seed: 5,
    planner: changingPlan((plan) => ({ ...plan, unfinished: [] })),
    events: ["rename", "cloudError"],
    breaks: /^forgotten/,
  },
  {
    title: "if the revert of a failed edit calls for no work",
    seed: 53,
    planner: changingPlan((plan) => (plan.reasons.join() === "unfinished" ? { ...plan, groups: [] } : plan)),
    events: ["editUsers", "cloudError"],
    breaks: /^diverged/,
  },
  {
    title: "if a late finish leaves no mark",
    seed: 2,
    planner: changingFinish((finished) => (finished.reply ? finished : { localState: finished.localState })),
    events: ["rename", "failOver", "fallDue"],
    breaks: /^(forgotten|diverged)/,
  },
  {
    title: "if inputs are not compared",
    planner: {
      decide: (decisionInput, replica) => PLANNER.decide({ ...decisionInput, inputs: undefined }, replica),
    },
    events: ["newInputs"],
    breaks: /^diverged/,
  },
  {
    title: "if a plan without work leaves the last announcement standing",
    seed: 17,
    planner: {
      knownAfter: (plan, observed) => (plan.attempt ? PLANNER.knownAfter(plan, observed) : undefined),
    },
    events: ["annotate"],
    breaks: /^diverged/,
  },
  {
    title: "if a periodic resync is written like any other",
    planner: changingFinish((finished, { record }) => ({ ...finished, write: finished.write ?? record })),
    events: ["rename"],
    breaks: /^noise/,
  },
  {
    title: "if an old leader outlives the grace period",
    seed: 8,
    limits: { grace: false },
    events: ["rename", "failOver", "wait"],
    breaks: /^forgotten/,
  },
  {
    title: "if an overtaken periodic resync acts unreported",
    seed: 2,
    limits: { due: false },
    events: ["rename", "failOver", "fallDue"],
    breaks: /^forgotten/,
  },
  {
    title: "if an old leader is at work during a delete",
    seed: 44,
    limits: { delete: false },
    events: ["delete", "failOver"],
    breaks: /^leak/,
  },
];

const STEP_CASES = [
  {
    title: "if steps that are done are not recorded",
    planner: changingReport({ done: [] }),
    events: ["rename", "cloudError"],
    breaks: /^needless/,
  },
  {
    title: "if a pod that stopped cleanly cannot say so",
    limits: { lease: false },
    events: ["editUsers", "cloudError", "replacePod"],
    breaks: /^needless/,
  },
  {
    title: "if a step that never resyncs does",
    planner: changingSteps((declared) => ({
      ...declared,
      steps: declared.steps.map(({ resyncAfterMs: _, ...step }) => step),
    })),
    events: ["trigger"],
    breaks: /^needless/,
  },
  {
    title: "if a step's version is not compared",
    planner: changingSteps((declared) => ({
      ...declared,
      steps: declared.steps.map(({ version: _, ...step }) => step),
    })),
    events: ["newVersion"],
    breaks: /^diverged/,
  },
  {
    title: "if an edit that no step names runs none",
    planner: changingSteps((declared) => ({ ...declared, ignore: [...declared.ignore, "spec.unnamed"] })),
    events: ["editUnnamed"],
    breaks: /^(diverged|forgotten)/,
  },
  {
    title: "if a completion is forgotten when a release drops its step",
    planner: changingInput((input, replica) => {
      const { record } = input;
      const completed = record?.completed?.filter(({ on }) => !on);
      return [{ ...input, record: record && { ...record, completed } }, replica];
    }),
    events: ["dropStep"],
    breaks: /^needless/,
  },
  {
    title: "if a step is not owed once it has been held",
    planner: changingInput((input, replica) => [
      { ...input, record: input.record && { ...input.record, deferred: undefined } },
      replica,
    ]),
    events: ["window", "editUnnamed", "editUsers"],
    breaks: /^diverged/,
  },
  {
    title: "if an old leader works on a step that never resyncs, and dies unreported",
    limits: { lateRun: false },
    story: [["plan"], ["failOver"], ["rest"], ["work", "other", 2]],
    breaks: /^diverged/,
  },
  {
    title: "if redo is not recorded",
    planner: changingReport({ redo: [] }),
    events: ["loseAccess", "rename", "slowCloud"],
    breaks: /^diverged/,
  },
].map((entry) => ({ ...entry, withSteps: true }));

for (const { title, planner, limits, events, story, breaks, seed = 1, withSteps } of [
  ...CASES,
  ...STEP_CASES,
]) {
  test(`the model finds a violation ${title}`, async (t) => {
    const holds = fc.asyncProperty(story ? fc.constant(story) : storiesOf(events), async (moves) => {
      await play(moves, { ...PLANNER, ...planner }, { ...LIMITS, ...limits }, withSteps);
    });
    const found = await fc.check(holds, {
      seed,
      numRuns: story ? 1 : 5_000,
      unbiased: true,
      endOnFailure: true,
    });
    t.true(found.failed, "no story broke a guarantee");
    t.regex(found.errorInstance.message, breaks);
    await t.notThrowsAsync(
      () => play(found.counterexample[0], PLANNER, LIMITS, withSteps),
      "the story must be harmless with the rule",
    );
  });
}
