// A doubt together with something else: an edit, a release, a crash or an approval.
import { randomBytes } from "node:crypto";
import test from "ava";
import { decide } from "../../../lib/plan/decide.ts";
import { withEdits } from "../../../lib/plan/seen-edits.ts";
import { standingOf } from "../../../lib/plan/standing.ts";
import { decodeRecord, encodeRecord } from "../../../lib/record/codec.ts";
import { emptyRecord } from "../../../lib/record/record.ts";
import { A, withSteps } from "./with-steps.ts";

const loseRecord = (w) =>
  Object.assign(w, { resource: undefined, object: { ...w.object, status: { ok: 1 } } });

const ORIGINS = [
  ["the record is lost", {}, loseRecord],
  ["the record is lost and the seed comes first", { database: null }, loseRecord],
  ["a release without steps applied an edit", {}, (w) => w.apply({ ...A, rows: 2 })],
];

for (const [origin, steps, story] of ORIGINS) {
  const inDoubt = (more = {}) => {
    const w = withSteps({ steps: { ...steps, ...more } });
    story(w);
    w.pass();
    w.turn = true;
    return w;
  };
  const release = (w, seed) => w.release({ ...steps, seed });
  const RUNS = /^\w+: [^/]*seed(?!\?)/;

  for (const [cause, change] of [
    ["an edit of its field", (w) => w.change({ rows: 9 })],
    ["a new input", (w) => release(w, { inputs: { dump: "2" } })],
    ["a new version", (w) => release(w, { version: "2" })],
  ]) {
    test(`${origin}: ${cause} then runs the seed, and no skip swallows that`, (t) => {
      const w = inDoubt();
      change(w);
      w.approve({ skip: true, steps: ["seed"] });
      t.regex(w.pass(), RUNS);
      t.deepEqual([w.pass(), w.state()], ["none", "Applied"]);
    });
  }

  for (const [title, change] of [
    ["an edit of another field", (w) => w.change({ image: "v2" })],
    ["a new path", (w) => release(w, { on: ["spec.name", "spec.rows", "spec.region"] })],
    ["a new form of its input", (w) => release(w, { inputs: { dump: "x" }, formerInputs: { dump: "1" } })],
    ["an unreadable input", (w) => release(w, { inputs: { dump: "unreadable" } })],
    ["an ignore rule", (w) => w.setRules({ ignore: ["spec.rows"] })],
    ["a redact rule", (w) => w.setRules({ redact: ["spec.rows"] })],
    ["an edit during a release without steps", (w) => w.apply({ ...A, rows: 7 })],
    [
      "an edit that is taken back after a crash",
      (w) => {
        const { rows } = w.object.spec;
        w.change({ rows: 9 });
        w.plan({ on: "killed" });
        w.change({ rows });
      },
    ],
    [
      "a release that drops the step and is rolled back",
      (w) => {
        release(w, null);
        w.pass();
        release(w, {});
      },
    ],
  ]) {
    test(`${origin}: the doubt outlasts ${title}`, (t) => {
      const w = inDoubt();
      change(w);
      for (const _ of [1, 2]) t.regex(w.pass(), /\/ seed \(doubt\)/);
    });
  }

  test(`${origin}: a skip does not swallow an edit that waits for the seed's window`, (t) => {
    const w = inDoubt({ seed: { disruptive: true } });
    w.annotate("kubectl-reconcile.dev/window", "manual");
    w.change({ rows: 9 });
    // The second skip comes when the record has the edit, and no longer has the doubt.
    for (const _ of [1, 2]) {
      t.true(w.statuses().find(({ name }) => name === "seed").unskippable);
      w.approve({ skip: true, steps: ["seed"] });
      t.regex(w.pass(), /\/ seed \(window\)/);
    }
  });

  test(`${origin}: the name that it had when the doubt began is cleaned up after a rename`, (t) => {
    const w = inDoubt();
    w.change({ name: "b" });
    const { previous, unfinished } = w.plan();
    t.true([previous, ...unfinished.map(({ view }) => view)].some((view) => view?.spec.name === "a"));
  });
}

test("an edit after a check has failed runs the seed without a check", (t) => {
  const w = withSteps({ steps: { seed: { doneIf: true } } });
  loseRecord(w);
  w.turn = true;
  t.regex(w.failAt("seed"), /seed\?/);
  w.change({ rows: 9 });
  t.is(w.pass(), "initial: seed, restart, password");
});

test("a skip of all that is held leaves the steps that only wait for the doubt to run", (t) => {
  const w = withSteps();
  loseRecord(w);
  w.pass();
  w.change({ roles: [{ name: "bob" }] });
  w.approve({ skip: true, steps: ["seed", "restart", "password"] });
  t.is(w.pass(), "initial: restart, password");
});

test("history keeps every approval of one generation, each once", (t) => {
  const once = { on: ["spec.region"], resyncAfter: "never" };
  const w = withSteps({ steps: { token: once, migrate: once } });
  loseRecord(w);
  w.pass();
  w.approve({ skip: true, steps: ["seed"] });
  w.pass();
  w.approve({ by: "bob", steps: ["token"] });
  w.failAt("token");
  w.approve({ by: "eve", skip: true, steps: ["migrate"] });
  w.failAt("token");
  w.pass({ on: "r2" });
  t.deepEqual(
    w.record.history.flatMap(({ approval }) => (approval ? `${approval.by} ${approval.steps}` : [])),
    ["ann seed", "bob token", "eve migrate"],
  );
});

function withSeenEdits(specs) {
  const w = withSteps({ isApplied: false, steps: { seed: { doneIf: true } } });
  w.turn = true;
  w.object.status = { phase: "Ready" };
  const edits = specs.map((fields) => {
    w.change(fields);
    return { snapshot: w.observed.snapshot, at: w.now++ };
  });
  const record = emptyRecord("op", w.observed.subject);
  w.resource = encodeRecord(withEdits(record, edits, { now: w.now, origin: "adopted" }));
  return w;
}
const earlier = ({ unfinished }) => unfinished.map(({ view }) => view.spec);

test("specs that were seen before the first call reach clean-up, until a pass succeeds", (t) => {
  const w = withSeenEdits([{ name: "x" }, { name: "y" }, { name: "x" }, { name: "z" }]);
  w.failAt("database", { on: "killed" });
  const plan = w.plan();
  t.deepEqual(
    earlier(plan)
      .map(({ name }) => name)
      .sort(),
    ["x", "y", "z"],
  );
  w.finish(plan);
  t.like(w.record, { uncleaned: undefined });
});

test("they reach a deletion and a caller without steps too, with today's credential for a masked one", (t) => {
  const specs = [
    { name: "x", password: "old-hunter2" },
    { name: "y", password: "new-hunter2" },
  ];
  const [deleted, plain] = [withSeenEdits(specs), withSeenEdits(specs)];
  deleted.object.metadata.deletionTimestamp = "2027-01-01T00:00:00Z";
  for (const plan of [deleted.plan(), plain.begin()])
    t.deepEqual(earlier(plan), [{ ...A, name: "x", password: "new-hunter2" }]);
});

/** The seed's field is edited a minute after the last success, and `manager` writes the status `after` seconds later. */
function editedElsewhere({ manager = "operator", after = 0, waited = 30, listeningSince = undefined } = {}) {
  const w = withSteps();
  const at = w.now + 60_000;
  const time = (seconds) => new Date(at + seconds * 1000).toISOString().replace(/\.\d+/, "");
  w.change({ rows: 2 });
  w.object.metadata.managedFields = [
    { manager: "kubectl", time: time(0), fieldsV1: { "f:spec": { "f:rows": {} } } },
    { manager, time: time(after), subresource: "status", fieldsV1: { "f:status": { "f:seeded": {} } } },
  ];
  return Object.assign(w, { now: at + waited * 1000, listeningSince });
}

test("an edit that an operator worked on without calling is a doubt, and a later edit is a cause", (t) => {
  const w = editedElsewhere();
  t.deepEqual([w.pass(), w.pass()], ["paused / seed (doubt)", "paused / seed (doubt)"]);
  w.now += 60_000;
  w.change({ rows: 3 });
  t.is(w.pass(), "update: seed");
});

for (const [title, options] of [
  ["the status is older than the edit", { after: -5 }],
  ["the operator calls at once", { waited: 0 }],
  ["the operator with steps was there all along", { after: 10, listeningSince: 0 }],
]) {
  test(`an edit is no doubt if ${title}`, (t) => t.is(editedElsewhere(options).pass(), "update: seed"));
}

test("with no record, a disruptive step waits for a turn, and takes a place while it fails", (t) => {
  const w = withSteps({ steps: { seed: null } });
  w.trigger("an old token");
  loseRecord(w);
  t.is(w.pass(), "initial: database / restart (rollout), password (rollout)");
  t.is(w.pass(), "paused / restart (rollout), password (rollout)");
  w.turn = true;
  t.is(w.failAt("restart"), "initial: restart, password");
  t.like(w.record, { turn: [{ name: "restart" }] });
});

test("with no record, any step that fails counts against the rollout", (t) => {
  const w = withSteps();
  loseRecord(w);
  w.failAt("database");
  const replica = { id: "r1", now: w.now, rules: w.rules, graceMs: 1, servingSince: 0 };
  const decision = decide(
    { record: w.record, observed: w.observed, localState: {}, origin: "adopted" },
    replica,
  );
  t.like(standingOf(decision, replica).steps[0], { name: "database", state: "failed", release: "version" });
});

for (const [title, fields] of [
  ["its own field", { image: "v2" }],
  ["a later step's field", { roles: [{ name: "bob" }] }],
]) {
  test(`with no record, an edit of ${title} does not wait for the disruptive step's turn`, (t) => {
    const w = withSteps({ steps: { seed: null } });
    loseRecord(w);
    w.pass();
    w.change(fields);
    t.is(w.pass(), "initial: restart, password");
  });
}

for (const [title, options, story] of [
  ["the steps come back within a second", { waited: 0 }, () => {}],
  ["another field was edited after that", { after: -5 }, (w) => w.change({ image: "v2" })],
]) {
  test(`an observedGeneration that no plan had is a doubt, even if ${title}`, (t) => {
    const w = editedElsewhere(options);
    w.object.status = { observedGeneration: w.object.metadata.generation };
    story(w);
    t.regex(w.pass(), /\/ seed \(doubt\)$/);
  });
}

test("an operator with steps may write observedGeneration before it calls", (t) => {
  const w = editedElsewhere({ listeningSince: 0 });
  w.object.status = { observedGeneration: w.object.metadata.generation };
  t.is(w.pass(), "update: seed");
});

test("views that were only seen give way, oldest first, before a record is too large to store", (t) => {
  const w = withSteps();
  const uncleaned = [1, 2, 3].map((generation) => {
    const view = { spec: { data: randomBytes(30_000).toString("base64") } };
    return { seen: true, snapshot: { ...w.observed.snapshot, generation, view } };
  });
  const stored = decodeRecord(encodeRecord({ ...w.record, uncleaned }, 70_000));
  t.deepEqual(
    stored.uncleaned.map(({ snapshot }) => snapshot.generation),
    [2, 3],
  );
});

for (const [title, name] of [
  ["adds a step that must not be repeated", "token"],
  ["says so of a step that has yet to run", "password"],
]) {
  test(`it is a doubt too if, before the first success with no record, a release ${title}`, (t) => {
    const w = withSteps();
    loseRecord(w);
    w.turn = true;
    w.pass();
    w.release({ [name]: { on: ["spec.region"], resyncAfter: "never" } });
    w.approve({ skip: true, steps: ["seed"] });
    t.true(w.pass().endsWith(`/ ${name} (doubt)`));
  });
}
