import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import test from "ava";
import { Fake, pending, Scheme, Steps, TerminalError } from "../../../lib/operator/index.ts";
import { decodePlan } from "../../../lib/operator/plan.ts";

const THING = { apiVersion: "example.com/v1", kind: "Thing" };
const OLD = { ...THING, apiVersion: "example.com/v1alpha1" };
const thing = (metadata = {}) => ({
  metadata: { name: "a", uid: "1", generation: 1, ...metadata },
  spec: { name: "now" },
});
const doomed = () => thing({ deletionTimestamp: new Date(), finalizers: ["example.com/x", "other"] });
const converting = () =>
  new Scheme().registerConversion(OLD, THING, ({ spec }) => ({ spec: { name: spec.title } }));

function declare(options = {}) {
  const fake = new Fake();
  const steps = new Steps(THING, { fake, ...options });
  const ran = [];
  const step = (name, work?) =>
    steps.step(name, (...args) => {
      ran.push(name);
      return work?.(...args);
    });
  return { fake, steps, ran, step };
}

/** The fake's plans, with their earlier views at the old API version. */
function ofOldVersion(fake) {
  const begin = fake.begin.bind(fake);
  fake.begin = (request) => begin({ ...request, object: { ...request.object, ...OLD } });
}

test("an unknown name is an error, and never a skip", async (t) => {
  const { fake, steps, step } = declare();
  step("a", (_, run) => run.redo("typo"));
  await t.throwsAsync(steps.run(thing()), { message: 'there is no step "typo": the steps are a' });
  fake.plan({ steps: ["b"] });
  await t.throwsAsync(steps.run(thing()), { message: /no step "b"/ });
  fake.plan({ action: "hibernate" });
  await t.throwsAsync(steps.run(thing()), { message: /action "hibernate" is unknown/ });
  t.throws(() => step("a"), { message: /two steps are called "a"/ });
});

test("a failure reports the step and those that are done, and stops the rest", async (t) => {
  const { fake, steps, ran, step } = declare();
  step("a");
  step("b", () => Promise.reject(new Error("down")));
  step("c");
  await t.throwsAsync(steps.run(thing()), { message: "down" });
  t.deepEqual(ran, ["a", "b"]);
  t.like(fake.reports, [{ outcome: "failed", step: "b", done: ["a"], terminal: false }]);
});

test("a redo of an earlier step is never reported as a success", async (t) => {
  const { fake, steps, step } = declare();
  step("a");
  step("b", (_, run) => run.redo("a"));
  t.like(await steps.run(thing()), { outcome: "pending" });
  t.like(fake.reports, [{ redo: ["a"] }, { outcome: "pending", done: ["b"] }]);
  t.deepEqual(fake.reports[0].done, []);
});

test("a step that fails after its operation has ended forgets that operation", async (t) => {
  const { fake, steps, step } = declare();
  step("a", () => Promise.reject(new Error("op-1 failed")));
  steps.poll(() => false);
  fake.plan({ progress: { a: "op-1" } });
  await t.throwsAsync(steps.run(thing()));
  t.like(fake.reports, [{ outcome: "failed", step: "a", progress: "" }]);
});

test("an operation that nothing can poll is the step's failure", async (t) => {
  const { steps, step } = declare();
  step("a", () => pending("op-1"));
  await t.throwsAsync(steps.run(thing()), { message: /declare a poll/ });
});

test("nothing runs while an object is stale, stalled or paused, and only a stale one is requeued", async (t) => {
  const { fake, steps, ran, step } = declare();
  step("cheap").always();
  for (const outcome of ["stale", "stalled", "paused"]) {
    fake.plan({ action: outcome });
    t.deepEqual(await steps.run(thing()), { outcome, requeueAfterSeconds: outcome === "stale" ? 1 : 0 });
  }
  t.deepEqual(ran, []);
});

test("a deletion reads no input, runs no step, and is retried even after a terminal error", async (t) => {
  const { fake, steps, ran, step } = declare();
  step("a")
    .always()
    .input("secret", () => t.fail());
  const errors = [new TerminalError("never")];
  steps.cleanUp("example.com/x", () => (errors.length > 0 ? Promise.reject(errors.pop()) : undefined));
  await t.throwsAsync(steps.run(doomed()));
  t.false(fake.reports[0].terminal);
  await steps.run(doomed());
  t.deepEqual([ran, fake.patches.at(-1).metadata.finalizers], [[], ["other"]]);
});

for (const [how, scheme, names] of [
  ["is converted by the scheme", converting(), ["then", "now"]],
  ["is left out where there is no conversion", undefined, ["now"]],
]) {
  test(`an earlier spec of another shape ${how}, and the deletion ends`, async (t) => {
    const { fake, steps } = declare({ scheme });
    ofOldVersion(fake.plan({ earlier: [{ spec: { title: "then" } }] }));
    steps.cleanUp(
      "example.com/x",
      (_, earlier) =>
        void t.deepEqual(
          earlier.map(({ spec }) => spec.name),
          names,
        ),
    );
    t.like(await steps.run(doomed()), { outcome: "done" });
    t.plan(2);
  });
}

test("a plan's view of another shape is converted by the scheme, and never decoded as this version", async (t) => {
  const anything = { "~standard": { version: 1, vendor: "test", validate: (value) => ({ value }) } };
  const plan = {
    action: "update",
    previous: { spec: { title: "then" } },
    previousApiVersion: OLD.apiVersion,
    unfinished: [],
  };
  const decode = (scheme) => decodePlan(plan, { ...THING, ...thing() }, scheme.register(THING, anything));
  t.like((await decode(converting())).previous, { ...THING, spec: { name: "then" } });
  const unconverted = await decode(new Scheme());
  t.throws(() => unconverted.previous, { message: /had the shape of example.com\/v1alpha1/ });
});

test("a sidecar that refuses steps is to be upgraded, and nothing runs", async (t) => {
  const refusal = JSON.stringify({ error: { code: "invalid", message: "steps" } });
  const server = createServer((_, response) => response.writeHead(400, { connection: "close" }).end(refusal));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.teardown(() => server.close());
  const steps = new Steps(THING, { address: `127.0.0.1:${server.address().port}`, allowNoSidecar: true });
  steps.step("a", () => t.fail());
  await t.throwsAsync(steps.run(thing()), { code: "too-old", message: /upgrade its image/ });
});

test("a kubeconfig that could not be read is read again at the next run", async (t) => {
  const folder = await mkdtemp(join(tmpdir(), "steps-"));
  t.teardown(() => rm(folder, { recursive: true }));
  const kubeconfig = join(folder, "config");
  const steps = new Steps(THING, { kubeconfig });
  steps.cleanUp("example.com/x", () => {});
  await t.throwsAsync(steps.run(thing()), { message: /does not exist/ });
  await writeFile(kubeconfig, "current-context: absent\n");
  await t.throwsAsync(steps.run(thing()), { message: /has no context "absent"/ });
});

test("the fake holds a doubt unless its step has a check", async (t) => {
  const { fake, steps, ran, step } = declare();
  const seed = step("seed").neverResync();
  step("restart");
  const plan = { doubts: ["seed"], held: { restart: "rollout" } };
  fake.plan(plan).plan(plan);
  t.like(await steps.run(thing()), { outcome: "held" });
  t.deepEqual(ran, []);
  seed.doneIf(() => false);
  t.like(await steps.run(thing()), { outcome: "done" });
  t.deepEqual(ran, ["seed"]);
});
