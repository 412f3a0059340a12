import test from "ava";
import { TRIGGER_ANNOTATION } from "../../../lib/api/annotations.ts";
import { infer } from "../../../lib/plan/background.ts";
import { encodeRecord } from "../../../lib/record/codec.ts";
import { emptyRecord } from "../../../lib/record/record.ts";
import { GRACE } from "./operator.ts";
import { A, summary, withSteps } from "./with-steps.ts";

const OTHERS = "database, restart, password";
const ALL = "database, seed, restart, password";
const FOLLOWERS = "seed (doubt), restart (doubt), password (doubt)";

for (const [title, story, expected, options] of [
  ["a list that another step names becomes empty", (w) => w.change({ roles: [] }), `update: ${OTHERS}`],
  ["an empty parent appears", (w) => w.change({ tls: {} }), `update: ${OTHERS}`],
  ["a field that no step names is edited", (w) => w.change({ region: "us" }), `update: ${OTHERS}`],
  [
    "any field is edited under a redact rule",
    (w) => w.change({ image: "v2" }),
    `update: ${OTHERS}`,
    { rules: { redact: ["spec.region"] } },
  ],
  ["a redact rule comes to cover its field", (w) => w.setRules({ redact: ["spec.rows"] }), "none"],
  ["an ignore rule comes to cover its field", (w) => w.setRules({ ignore: ["spec.rows"] }), "none"],
  [
    "a release drops it and is rolled back",
    (w) => {
      w.release({ seed: null });
      w.change({ image: "v2" });
      w.pass();
      w.release();
    },
    "none",
  ],
  [
    "a release adds a path to it",
    (w) => w.release({ seed: { on: ["spec.name", "spec.rows", "spec.region"] } }),
    "none",
  ],
  ["a release takes a path from it", (w) => w.release({ seed: { on: ["spec.name"] } }), "none"],
  [
    "a release has it name a label",
    (w) => {
      w.object.metadata.labels = { tier: "hot" };
      w.release({ seed: { on: ["spec.name", "spec.rows", "metadata.labels.tier"] } });
    },
    "none",
  ],
  [
    "a release gives it another input",
    (w) => w.release({ seed: { inputs: { dump: "1", more: "7" } } }),
    "none",
  ],
  [
    "its input takes a new form",
    (w) => w.release({ seed: { inputs: { dump: "abc" }, formerInputs: { dump: "1" } } }),
    "none",
  ],
  [
    "its input cannot be read once",
    (w) => {
      w.release({ seed: { inputs: { dump: "unreadable" } } });
      w.pass();
      w.release();
    },
    "none",
  ],
  [
    "an old trigger token is put back",
    (w) => {
      for (const token of ["t1 steps=seed", "t2"]) {
        w.trigger(token);
        w.pass();
      }
      w.trigger("t1 steps=seed");
    },
    "resync",
  ],
  [
    "a rename fails before it and is undone",
    (w) => {
      w.change({ name: "b" });
      w.failAt("database");
      w.failAt("database");
      w.change({ name: "a" });
    },
    "update: database",
  ],
  [
    "the pod that began it was killed, and the next has done it",
    (w) => {
      w.change({ rows: 2 });
      w.plan({ on: "killed" });
      w.pass();
      w.now += GRACE;
    },
    "resync",
  ],
  [
    "the operator ran without steps for a while",
    (w) => {
      w.apply({ ...A, image: "v2" });
    },
    "none",
  ],
]) {
  test(`the seed does not run when ${title}`, (t) => {
    const w = withSteps(options);
    story(w);
    t.deepEqual([w.pass(), w.pass(), w.state()], [expected, "none", "Applied"]);
    w.change({ name: "z" });
    t.regex(w.pass(), /^update: database, seed/, "it still runs for a cause of its own");
  });
}

for (const [title, story] of [
  ["a value at its paths changes", (w) => w.change({ rows: 2 })],
  ["an input changes", (w) => w.release({ seed: { inputs: { dump: "2" } } })],
  [
    "an input changes along with its form",
    (w) => w.release({ seed: { inputs: { dump: "abc" }, formerInputs: { dump: "2" } } }),
  ],
  ["a new trigger names it", (w) => w.trigger("t1 steps=seed")],
  [
    "a path is added while an edit of that field waits",
    (w) => {
      w.change({ region: "us" });
      w.release({ seed: { on: ["spec.name", "spec.rows", "spec.region"] } });
    },
  ],
  [
    "it was begun for these values, on a pod that was then killed",
    (w) => {
      w.change({ rows: 2 });
      w.plan({ on: "killed" });
    },
  ],
  [
    "it had failed before a rollback to a release without steps",
    (w) => {
      w.change({ rows: 2 });
      w.failAt("seed");
      w.finish(w.begin());
    },
  ],
  [
    "a trigger named it, and it failed, before a release dropped it for a while",
    (w) => {
      w.trigger("t1 steps=seed");
      w.failAt("seed");
      w.release({ seed: null });
      w.pass();
      w.release();
    },
  ],
]) {
  test(`the seed runs, once, when ${title}`, (t) => {
    const w = withSteps();
    w.turn = true;
    story(w);
    t.regex(w.pass(), /^\w+: seed$/);
    t.is(w.pass(), "none");
  });
}

test("a step that allows a resync is not forgotten either, if it failed before a release without steps", (t) => {
  const w = withSteps();
  w.change({ roles: [{ name: "bob" }] });
  w.failAt("password");
  w.finish(w.begin());
  t.deepEqual([w.pass(), w.pass()], ["update: password", "none"]);
});

const failedSeed = (w) => {
  w.change({ rows: 2 });
  w.failAt("seed");
  w.change({ rows: 1 });
};

const DOUBTS = [
  ["an edit is taken back after the seed failed", "taken-back", failedSeed],
  [
    "an edit is taken back after a retry that never reported",
    "taken-back",
    (w) => {
      w.change({ name: "b" });
      w.failAt("database");
      w.plan();
      w.failAt("database");
      w.change({ name: "a" });
    },
  ],
  [
    "a version is rolled back after the seed failed",
    "taken-back",
    (w) => {
      w.turn = true;
      w.release({ seed: { version: "2" } });
      w.failAt("seed");
    },
  ],
  [
    "an old leader finishes another seed late",
    "overtaken",
    (w) => {
      w.change({ rows: 2 });
      const late = w.plan({ on: "old" });
      w.change({ rows: 3 });
      w.pass();
      w.finish(late, "succeeded", { on: "old" });
    },
  ],
  [
    "its field is redacted",
    "hidden-edit",
    (w) => w.change({ rows: 2 }),
    { rules: { redact: ["spec.rows"] } },
  ],
  [
    "its field was edited while the operator had no steps",
    "without-steps",
    (w) => w.apply({ ...A, rows: 2 }),
  ],
  [
    "the record is lost",
    "no-record",
    (w) => {
      w.trigger("t1 steps=seed");
      w.pass();
      w.object.status = { ready: true };
      w.resource = undefined;
    },
  ],
  [
    "it was restored without its record",
    "no-record",
    (w) => Object.assign(w.object.metadata, { labels: { "velero.io/restore-name": "r" } }),
    { isApplied: false },
  ],
  [
    "an operator's status was all that said it is applied",
    "no-record",
    (w) => {
      const options = { now: w.now, origin: "adopted", statusSubresource: true };
      w.resource = encodeRecord(
        infer(emptyRecord("op", w.observed.subject), w.observed, { verdict: "applied" }, options),
      );
    },
    { isApplied: false },
  ],
];

for (const [title, doubt, story, options] of DOUBTS) {
  const inDoubt = (steps?) => {
    const w = withSteps(options);
    story(w);
    w.turn = true;
    w.release(steps);
    return w;
  };

  test(`when ${title}, the seed is held until a person runs or skips it`, (t) => {
    for (const skip of [false, true]) {
      const w = inDoubt();
      t.regex(w.pass(), /^[^/]*(?<!seed[^/]*)\/ seed \(doubt\)/);
      const { writes } = w;
      t.like(w.plan(), { action: "paused", editHeld: true, previous: null, unfinished: { length: 0 } });
      t.deepEqual([w.state(), w.writes, w.resource.spec.format], ["Pending", writes, 3]);
      t.like(w.statuses()[0], { name: "seed", state: "held", hold: { why: "doubt", doubt } });
      w.approve({ skip });
      t.is(w.pass().includes("seed"), !skip);
      t.like(w.record.history.at(-1), { approval: { by: "ann", steps: ["seed"], skip: skip || undefined } });
      t.deepEqual([w.pass(), w.state(), w.resource.spec.format], ["none", "Applied", 2]);
    }
  });

  test(`when ${title}, the operator's check needs no person`, (t) => {
    const w = inDoubt({ seed: { doneIf: true } });
    t.regex(w.pass(), /^[^/]*seed\?[^/]*$/);
    t.deepEqual([w.pass(), w.state()], ["none", "Applied"]);
  });
}

test("an edit that no step names is a doubt if there is no other step, until it is taken back", (t) => {
  const w = withSteps({ steps: { database: null, restart: null, password: null } });
  w.change({ region: "us" });
  t.is(w.pass(), "paused / seed (doubt)");
  w.change({ region: "eu" });
  t.deepEqual([w.pass(), w.state()], ["none", "Applied"]);
});

test("a fresh object holds nothing, even if its CRD gives it a status, and its own status later changes nothing", (t) => {
  const w = withSteps({ isApplied: false });
  w.object.status = { phase: "New" };
  w.object.metadata.managedFields = [{ manager: "kubectl", fieldsV1: { "f:spec": {} } }];
  t.is(w.failAt("database"), `initial: ${ALL}`);
  w.object.metadata.managedFields.push({ manager: "operator", fieldsV1: { "f:status": {} } });
  t.is(w.pass({ on: "r2" }), `initial: ${ALL}`);
});

test("with no record, the steps before a doubt run, and the new ones after it wait", (t) => {
  const w = withSteps({ isApplied: false });
  w.object.status = { ready: true };
  t.deepEqual([w.pass(), w.pass()], [`initial: database / ${FOLLOWERS}`, `paused / ${FOLLOWERS}`]);
  w.approve({ skip: true });
  w.turn = true;
  t.is(w.pass(), "initial: restart, password");
});

test("a check that fails leaves the doubt, and one that says no is not asked again", (t) => {
  const w = withSteps({ steps: { seed: { doneIf: true } } });
  failedSeed(w);
  t.is(w.failAt("seed"), "update: seed?");
  const plan = w.plan();
  t.is(summary(plan), "update: seed?");
  w.finish(plan, "pending", { redo: ["seed"] });
  t.is(w.pass({ on: "r2" }), "update: seed");
});

test("an approval is acted on once, so that neither a later doubt nor a lost record finds it", (t) => {
  const w = withSteps();
  failedSeed(w);
  w.pass();
  w.approve();
  t.is(w.pass(), "update: seed");
  failedSeed(w);
  t.is(w.pass(), "paused / seed (doubt)");
  Object.assign(w, { resource: undefined, object: { ...w.object, status: { ready: true } } });
  t.deepEqual([w.pass(), w.pass()], [`initial: database / ${FOLLOWERS}`, `paused / ${FOLLOWERS}`]);
});

test("a doubt holds back no other change, no request for the step, and no deletion", (t) => {
  const inDoubt = () => {
    const w = withSteps();
    failedSeed(w);
    w.pass();
    return w;
  };
  const [rotated, redone, triggered, deleted] = [inDoubt(), inDoubt(), inDoubt(), inDoubt()];
  rotated.release({ password: { inputs: { secret: "2" } } });
  t.deepEqual([rotated.pass(), rotated.state()], ["update: password / seed (doubt)", "Pending"]);
  t.is(redone.pass({ redo: ["seed"] }), "update: seed");
  triggered.annotate(TRIGGER_ANNOTATION, "t1 steps=seed");
  t.is(triggered.pass(), "update: seed");
  deleted.object.metadata.deletionTimestamp = "2027-01-01T00:00:00Z";
  t.like(deleted.plan(), {
    action: "delete",
    held: undefined,
    unfinished: [{ view: { spec: { rows: 2 } } }],
  });
});
