import test from "ava";
import { advance } from "../../../lib/plan/advance.ts";
import { infer } from "../../../lib/plan/background.ts";
import { encodeRecord } from "../../../lib/record/codec.ts";
import { compareSnapshots } from "../../../lib/record/compare.ts";
import { emptyRecord } from "../../../lib/record/record.ts";
import { GRACE, HOUR, world } from "./operator.ts";

const [A, B, C] = [{ name: "a" }, { name: "b" }, { name: "c" }];
const names = (plan) => plan.unfinished.map(({ view }) => view.spec.name);
const applied = (entry) => {
  const w = world(entry);
  w.apply(A);
  return w;
};

test("new inputs are an update of every group, and leave the hash alone", (t) => {
  const w = applied({ groups: { x: ["spec.name"], y: ["spec.tier"] } });
  const plan = w.begin({ inputs: { secret: "7" } });
  t.like(plan, {
    action: "update",
    reasons: ["inputs-changed"],
    groups: ["x", "y"],
    hash: w.record.applied.snapshot.hash,
  });
  w.finish(plan, "failed");
  t.like(w.begin(), { action: "update", reasons: ["unfinished"] });
});

test("an edit that shows in no group's values needs them all, even beside a trigger that names one", (t) => {
  const w = applied({ groups: { x: ["spec.name"], y: ["spec.tier"] } });
  // A record of format 1 has no field beside `spec`, so the new generation may have removed one.
  w.schema = { properties: { spec: {}, data: {} } };
  w.edit(A);
  w.trigger("t1 steps=x");
  t.like(w.begin(), { reasons: ["edited", "triggered"], groups: ["x", "y"] });
});

test("a periodic resync that has failed keeps its groups when the sidecar restarts", (t) => {
  const w = applied({ groups: { x: { resyncAfter: "10m" }, y: { resyncAfter: "never" } } });
  w.now += HOUR / 3;
  w.finish(w.begin(), "failed");
  w.servingSince = w.now;
  t.like(w.begin(), { reasons: ["due"], groups: ["x"] });
});

test("a finish from an earlier run is ignored, and a repeated one is harmless", (t) => {
  const w = applied();
  w.edit(B);
  const [first, second] = [w.begin(), w.begin()];
  t.is(w.finish(first).stamp, undefined);
  t.deepEqual(w.record.applied.snapshot.view.spec, A);
  const { stamp } = w.finish(second);
  const { writes } = w;
  t.deepEqual(w.finish(second).stamp, stamp);
  t.is(w.writes, writes);
  t.is(w.begin().action, "none");
});

test("a late finish keeps its progress, and outlives the success that it may have undone", (t) => {
  const w = applied();
  w.edit(B);
  const late = w.begin();
  w.edit(C);
  const next = w.begin();
  t.is(w.finish(late, "pending", { progress: "op-1" }), undefined);
  w.finish(next);
  const plan = w.begin();
  t.like(plan, {
    action: "update",
    unfinished: [{ view: { spec: B }, outcome: "pending", progress: "op-1" }],
  });
  w.finish(plan);
  t.is(w.begin().action, "none");
});

test("a late finish of an attempt that was already cleared still forces a resync", (t) => {
  const w = applied();
  w.edit(B);
  const late = w.begin();
  w.apply(C);
  t.is(w.finish(late), undefined);
  t.like(w.begin(), { action: "resync", reasons: ["unfinished"] });
});

test("a due resync that another replica's edit overtook leaves its own spec unfinished", (t) => {
  const w = applied();
  w.now += 2 * HOUR;
  const due = w.begin();
  w.edit(B);
  w.finish(w.begin({ on: "r2" }), "succeeded", { on: "r2" });
  t.is(w.finish(due), undefined);
  t.deepEqual(names(w.begin({ on: "r2" })), ["a"]);
});

test("repeated failures cost one write a minute, and are all counted", (t) => {
  const w = applied();
  w.apply(B, "failed");
  const { writes } = w;
  for (let second = 0; second < 120; second++) {
    w.now += 1000;
    const plan = w.begin();
    w.finish(plan, "failed", { message: `try ${second}` });
    w.finish(plan, "failed", { message: `try ${second}` });
  }
  t.is(w.writes - writes, 2);
  t.like(w.record.attempts[0], { failures: 121, message: "try 119" });
});

test("a failure that saw a new trigger is written at once, without acknowledging it", (t) => {
  const w = applied();
  w.apply(B, "failed");
  w.trigger("t1");
  w.finish(w.begin(), "failed");
  t.like(w.record, { trigger: undefined, attempts: [{ failedTrigger: "t1", trigger: undefined }] });
});

test("progress stays until it is replaced or cleared", (t) => {
  const w = applied();
  w.apply(B, "pending", { progress: "op-1" });
  w.finish(w.begin(), "failed");
  const plan = w.begin();
  t.is(plan.progress, "op-1");
  w.finish(plan, "failed", { progress: "" });
  t.is(w.begin().progress, undefined);
});

test("cleaned drops this replica's earlier attempts, and no other's", (t) => {
  const w = applied();
  w.edit({ name: "theirs" });
  w.begin({ on: "r2" });
  w.apply(B, "failed");
  w.apply(C, "failed", { cleaned: true });
  w.edit(A);
  t.deepEqual(names(w.begin()), ["theirs", "c"]);
});

test("a failing spec that goes back and forth does not grow the record", (t) => {
  const w = applied();
  for (let round = 0; round < 20; round++) w.apply(round % 2 ? B : C, "failed");
  t.is(w.record.attempts.length, 3);
});

test("another replica takes over a pending operation, but not a later trigger's acknowledgement", (t) => {
  const w = applied();
  w.apply(B, "pending", { progress: "op-1" });
  w.trigger("t1");
  const plan = w.begin({ on: "r2" });
  t.like(plan, { progress: "op-1", reasons: ["edited", "unfinished"] });
  w.finish(plan, "succeeded", { on: "r2" });
  t.is(w.record.trigger, undefined);
  w.now += GRACE;
  w.finish(w.begin({ on: "r2" }), "succeeded", { on: "r2" });
  t.like(w.record, { trigger: "t1", attempts: { length: 0 } });
});

test("due comes once a period, in a fixed slot at least half a period after the last success", (t) => {
  const w = applied();
  const start = w.now;
  const times = [];
  for (; w.now < start + 10.5 * HOUR; w.now += 60_000) {
    const plan = w.begin();
    if (plan.action === "none") continue;
    t.like(plan, { action: "resync", reasons: ["due"] });
    w.finish(plan);
    times.push(w.now);
  }
  t.is(times.length, 10);
  t.true(times[0] - start >= HOUR / 2);
  t.true(times.slice(1).every((time, index) => Math.abs(time - times[index] - HOUR) <= 60_100));
  t.is(w.writes, 2);
});

test("a new replica does not resync a fleet for the slots before its time", (t) => {
  const w = applied();
  w.now += 100 * HOUR;
  w.servingSince = w.now;
  const plan = w.begin({ on: "r2" });
  t.is(plan.action, "none");
  w.now += plan.recheckAfterSeconds * 1000;
  t.deepEqual(w.begin({ on: "r2" }).reasons, ["due"]);
});

test("a due resync that fails is recorded, and stays to be done", (t) => {
  const w = applied();
  w.now += 2 * HOUR;
  w.finish(w.begin(), "failed", { message: "token=abc refused" });
  t.like(w.record.history.at(-1), { outcome: "failed", reasons: ["due"], message: "token=(hidden) refused" });
  t.is(w.begin({ on: "r2" }).action, "resync");
});

test("while a redacted value is or was present, each generation is an update", (t) => {
  const w = world({ redact: ["spec.pin"], groups: { x: ["spec.name"], y: ["spec.pin"] } });
  w.apply({ name: "a", pin: "1234" });
  w.apply({ name: "a", pin: "5678" }, "pending", { progress: "op-1" });
  w.edit({ name: "a", pin: "9999" });
  t.like(w.begin(), { progress: undefined, unfinished: [{ progress: "op-1" }] });
  w.finish(w.begin());
  w.edit(A);
  t.is(advance(w.record, w.observed, {}), undefined);
  const plan = w.begin();
  t.like(plan, { action: "update", groups: ["y"] });
  t.notRegex(JSON.stringify(w.resource), /"1234|"5678|"9999/);
  w.finish(plan);
  w.edit(A);
  t.is(w.begin().action, "none");
});

test("a new redact rule clears the value from the record", (t) => {
  const w = world();
  w.apply({ pin: "first-pin" });
  w.apply({ pin: "second-pin" });
  const { hash } = w.record.applied.snapshot;
  w.setRules({ redact: ["spec.pin"] });
  w.finish(w.begin());
  t.notRegex(JSON.stringify(w.resource), new RegExp(`-pin|${hash}`));
});

test("an edit beside a change of rules, or beside a new default, is still told apart", (t) => {
  const w = world({ ignore: ["spec.tier"] });
  w.apply({ name: "a", tier: "x" });
  w.setRules({});
  w.edit({ name: "b", tier: "x" });
  t.like(w.begin(), {
    reasons: ["edited", "rules-changed"],
    changes: { length: 1, 0: { path: "spec.name" } },
  });

  const v = applied();
  v.edit({ name: "b", tier: "x" });
  const schema = { properties: { spec: { properties: { tier: { default: "x" } } } } };
  t.like(compareSnapshots(v.record.applied, v.observed.snapshot, { schema }), {
    schemaChanged: true,
    changes: { length: 1 },
  });
});

test("history keeps twenty revisions, folds repeats and flapping, and holds no credential", (t) => {
  const w = world();
  for (let n = 0; n < 30; n++) w.apply({ n, password: `hunter${n}` });
  t.is(w.record.history.length, 20);
  t.notRegex(w.resource.spec.history, /hunter/);
  for (const tier of ["a", "b", "a"]) w.apply({ tier });
  t.is(w.record.history.at(-1).flapping, undefined);
  for (const tier of ["b", "a", "b"]) w.apply({ tier });
  for (const token of ["t1", "t2"]) {
    w.trigger(token);
    w.finish(w.begin());
  }
  t.like(w.record.history.slice(-3), [
    { flapping: true, count: 4, first: { generation: 32 }, generation: 35 },
    { generation: 36 },
    { reasons: ["triggered"], count: 2 },
  ]);
});

test("inference records the spec alone, once, and ends with the operator's first call", (t) => {
  const w = world({ annotations: ["*"] });
  w.object.metadata.annotations = { a: "1" };
  const inferred = (verdict) => {
    const record = infer(
      w.record ?? emptyRecord("op", w.observed.subject),
      w.observed,
      { verdict, why: "boom" },
      { now: w.now, origin: "adopted", statusSubresource: true },
    );
    if (record) w.resource = encodeRecord(record);
    return record !== undefined;
  };
  w.edit(A);
  t.deepEqual([inferred("applied"), inferred("applied"), inferred("failed")], [true, false, false]);
  t.deepEqual(w.record.applied.snapshot.view, { spec: A });
  w.edit(B);
  t.deepEqual([inferred("failed"), inferred("failed"), inferred("applied")], [true, false, true]);
  t.like(w.record.history, {
    length: 2,
    1: { outcome: "succeeded", evidence: "inferred", changes: [{ new: "b" }] },
  });
  t.like(w.begin({ inputs: { a: "1" } }), { action: "resync", reasons: ["unconfirmed"] });
  w.edit(C);
  t.false(inferred("applied"));
});

test("a value that the schema calls a password is kept out of the attempt's message", (t) => {
  const w = world();
  w.schema = { properties: { spec: { properties: { phrase: { type: "string", format: "password" } } } } };
  w.apply({ phrase: "open-sesame" }, "failed", { message: "rejected open-sesame" });
  t.is(w.record.attempts[0].message, "rejected (hidden)");
});
