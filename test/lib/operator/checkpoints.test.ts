import test from "ava";
import { Fake, Steps } from "../../../lib/operator/index.ts";

const THING = { apiVersion: "example.com/v1", kind: "Thing" };
const thing = { metadata: { name: "a", uid: "1", generation: 1 }, spec: { name: "now" } };

/** `reported` resolves when the first report arrives, which is then answered by `answer`. */
function declare(answer = async () => {}) {
  const fake = new Fake();
  let resolve = () => {};
  const reported = new Promise((done) => {
    resolve = done;
  });
  const finish = fake.finish.bind(fake);
  let first = true;
  fake.finish = async (report) => {
    if (first) {
      first = false;
      resolve();
      await answer();
    }
    return finish(report);
  };
  return { fake, steps: new Steps(THING, { fake }), reported };
}

test("a quick step is reported while the next one still runs", async (t) => {
  const { fake, steps, reported } = declare();
  steps.step("a", () => {});
  steps.step("b", () => reported);
  await steps.run(thing);
  t.deepEqual(fake.reports, [{ outcome: "pending", done: ["a"] }, { outcome: "succeeded" }]);
});

test("the steps are reported while the clean-up still runs", async (t) => {
  const { fake, steps, reported } = declare();
  fake.plan({ earlier: [{ spec: { name: "x" } }, { spec: { name: "y" } }, { spec: { name: "x" } }] });
  steps.step("a", () => {});
  steps.cleanUp("example.com/x", (_, earlier) => {
    t.deepEqual(
      earlier.map(({ spec }) => spec.name),
      ["x", "y"],
    );
    return reported;
  });
  await steps.run(thing);
  t.deepEqual(fake.reports, [{ outcome: "pending", done: ["a"] }, { outcome: "succeeded" }]);
});

test("a checkpoint never overtakes a redo", async (t) => {
  const { fake, steps, reported } = declare(() => new Promise(setImmediate));
  steps.step("a", () => {});
  steps.step("b", (_, run) => reported.then(() => run.redo("a")));
  await steps.run(thing);
  t.like(fake.reports, [{ done: ["a"] }, { redo: ["a"] }, { done: ["b"] }]);
});

test("the fake refuses a path or a period that the sidecar would", async (t) => {
  for (const [mistake, message] of [
    [(step) => step.on("spec..x["), /steps\[name=a\]\.on/],
    [(step) => step.resyncAfter("10 minutes"), /steps\[name=a\]\.resyncAfter/],
  ]) {
    const { steps } = declare();
    mistake(steps.step("a", () => t.fail()));
    await t.throwsAsync(steps.run(thing), { message });
  }
});
