import test from "ava";
import { readStamp } from "../../../lib/api/stamp.ts";
import { waitingFields, waitingMetadata } from "../../../lib/api/stamp-fields.ts";
import { stampConditions } from "../../../lib/api/stamp-patch.ts";
import { withCurrentValues } from "../../../lib/diff/current-values.ts";
import { parsePath } from "../../../lib/json/path.ts";
import { purgeRedacted } from "../../../lib/record/purge.ts";
import { GRACE, HOUR } from "./operator.ts";
import { A, withSteps } from "./with-steps.ts";

const startDeletion = (w) => Object.assign(w.object.metadata, { deletionTimestamp: "2027-01-01T00:00:00Z" });

test("a spec that could not be cleaned up is kept and listed, makes no work, and goes once it is cleaned up", (t) => {
  const w = withSteps();
  w.change({ name: "b" });
  const plan = w.plan();
  w.finish(plan, "succeeded", { uncleaned: [plan.previousId] });
  const kept = { id: plan.previousId, view: { spec: A }, uncleaned: true };
  t.like([w.plan(), w.state()], [{ action: "none", unfinished: [kept] }, "Applied"]);
  const { writes } = w;
  w.now += 2000 * HOUR;
  w.finish(w.plan(), "succeeded", { uncleaned: [kept.id] });
  t.is(w.writes, writes);
  w.now += 2000 * HOUR;
  const resync = w.plan();
  t.like(resync, { reasons: ["due"], unfinished: [kept] });
  w.finish(resync);
  t.deepEqual(w.plan().unfinished, []);
});

test("a kept spec does not block a deletion, and loses what a new redact rule covers", (t) => {
  const w = withSteps({ spec: { ...A, pin: "first-pin" } });
  w.edit(A);
  const plan = w.plan();
  w.finish(plan, "succeeded", { uncleaned: [plan.previousId] });
  t.notRegex(JSON.stringify(purgeRedacted(w.record, ["spec.pin"])), /first-pin/);
  startDeletion(w);
  w.finish(w.plan(), "succeeded", { uncleaned: [plan.previousId] });
  t.like(w.plan(), { action: "delete", attempt: undefined });
});

test("a clean-up gets the current value of an ignored field", (t) => {
  const ignore = ["spec.dropOnDelete"];
  const w = withSteps({ spec: { ...A, dropOnDelete: true } });
  w.change({ name: "b" });
  w.failAt("database", { ignore });
  w.change({ dropOnDelete: false });
  startDeletion(w);
  t.like(w.plan({ ignore }), {
    previous: { spec: { name: "a", dropOnDelete: false } },
    unfinished: [{ view: { spec: { name: "b", dropOnDelete: false } } }],
  });
});

for (const [path, old, current, expected] of [
  ["policy.drop", { policy: { drop: true } }, {}, { policy: {} }],
  ["policy.keep", { n: 1 }, { n: 2, policy: { keep: true, other: 1 } }, { n: 1, policy: { keep: true } }],
  [
    "dbs[*].drop",
    {
      dbs: [
        { name: "a", drop: true },
        { name: "b", drop: true },
      ],
    },
    { dbs: [{ name: "b" }] },
    { dbs: [{ name: "a", drop: true }, { name: "b" }] },
  ],
  [
    "dbs[*].drop",
    {
      dbs: [
        { id: 1, drop: false },
        { id: 2, drop: false },
      ],
    },
    { dbs: [{ id: 2, drop: true }] },
    {
      dbs: [
        { id: 1, drop: false },
        { id: 2, drop: true },
      ],
    },
  ],
  [
    "dbs[*].drop",
    { dbs: { a: { drop: true }, b: { drop: true } } },
    { dbs: { b: { drop: false }, c: { drop: true } } },
    { dbs: { a: { drop: true }, b: { drop: false } } },
  ],
]) {
  test(`${path} of ${JSON.stringify(old)} takes its value from ${JSON.stringify(current)}`, (t) => {
    t.deepEqual(withCurrentValues(old, current, [parsePath(path)]), expected);
  });
}

for (const hasStopped of [false, true]) {
  test(`a deletion ${hasStopped ? "does not wait for a replica that has stopped" : "says how long an old leader may still work"}`, (t) => {
    const w = withSteps();
    w.change({ name: "b" });
    w.plan({ on: "old" });
    if (hasStopped) w.stopped.push("old");
    startDeletion(w);
    const waits = [0, 1, 2].map(() => {
      const plan = w.plan();
      w.finish(plan, "pending", { waiting: true, message: "another replica" });
      w.now += GRACE / 2;
      return plan.unfinished[0].mayRunForSeconds;
    });
    t.deepEqual(waits, hasStopped ? [undefined, undefined, undefined] : [120, 60, undefined]);
  });
}

test("a wait is no operation, and its newest reason is stored at most once a minute", (t) => {
  const w = withSteps();
  w.change({ image: "v2" });
  const wait = (message) => w.finish(w.plan(), "pending", { step: "restart", waiting: true, message });
  wait("0 of 3 pods");
  const { writes } = w;
  wait("1 of 3 pods");
  w.now += 60_000;
  wait("2 of 3 pods");
  t.like([w.statuses(), w.writes - writes], [[{ state: "pending", message: "2 of 3 pods" }], 1]);
  w.change({ image: "v3" });
  t.like(w.plan(), {
    steps: [{ progress: undefined }],
    unfinished: [{ progress: undefined, steps: undefined }],
  });
});

test("every reply has the message masked, and the stamp has no digest of a credential", (t) => {
  const w = withSteps({
    spec: { ...A, password: "hunter2-x", db: { token: "t0ken-value" } },
    isApplied: false,
  });
  for (const _ of [1, 2])
    t.is(w.finish(w.plan(), "failed", { message: "bad hunter2-x" }).message, "bad (hidden)");
  t.deepEqual(Object.keys(w.finish(w.plan()).stamp.fields), Object.keys(A));
});

for (const rules of [{}, { redact: ["spec.pin"] }]) {
  test(`a stamp shows an edit of a label or annotation that a step names, with the rules ${JSON.stringify(rules)}`, (t) => {
    const on = ['metadata.labels["a.io/tier"]', "metadata.annotations.note"];
    const w = withSteps({ rules, isApplied: false, steps: { restart: { on } } });
    w.annotate("note", "x");
    const { stamp } = w.finish(w.plan());
    const conditions = stampConditions(stamp, { keeps: ["fields"], required: [], now: 0 });
    for (const read of [stamp, readStamp({ status: { conditions } })]) {
      const after = (metadata) => waitingMetadata({ metadata: { ...w.object.metadata, ...metadata } }, read);
      t.deepEqual(after({ labels: { other: "1" } }), []);
      t.deepEqual(after({ labels: { "a.io/tier": "hot" }, annotations: {} }), [
        "label a.io/tier",
        "annotation note",
      ]);
      t.deepEqual(waitingFields(w.object, read), []);
    }
  });
}

test("a deletion says which earlier view is the object's own", (t) => {
  const w = withSteps();
  w.change({ name: "b" });
  w.failAt("database");
  w.object.metadata.deletionTimestamp = "2027-01-01T00:00:00Z";
  const { currentId, previousId, unfinished } = w.plan();
  t.deepEqual([previousId === currentId, unfinished[0].id === currentId], [false, true]);
});
