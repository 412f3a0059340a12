import test from "ava";
import { WINDOW_ANNOTATION } from "../../../lib/api/annotations.ts";
import { parseWindow, windowAt } from "../../../lib/api/window.ts";
import { HOUR } from "./operator.ts";
import { A, summary, withSteps } from "./with-steps.ts";

const V2 = { restart: { version: "2" } };
const WAITS = "none / restart (rollout)";
const time = (text) => Date.parse(`2027-${text}:00Z`);

function withWindow(window = "manual", options?) {
  const w = withSteps(options);
  w.annotate(WINDOW_ANNOTATION, window);
  return w;
}

for (const [title, release, name] of [
  ["a new version", (w) => w.release(V2), "restart"],
  ["a new step", (w) => w.release({ backup: { on: ["spec.name"] } }), "backup"],
  ["a new input", (w) => w.release({ restart: { inputs: { config: "1" } } }), "restart"],
  [
    "a new default",
    (w) => {
      w.schema = {
        properties: {
          spec: { "x-kubernetes-preserve-unknown-fields": true, properties: { pool: { default: 5 } } },
        },
      };
      w.release({ restart: { on: ["spec.image", "spec.pool"] } });
      w.object.spec = { ...A, pool: 5 };
    },
    "restart",
  ],
]) {
  test(`${title} waits for the object's turn, while the object stays applied`, (t) => {
    const w = withSteps();
    release(w);
    t.is(w.pass(), `none / ${name} (rollout)`);
    const { writes } = w;
    t.deepEqual([w.pass(), w.state(), w.writes], [`none / ${name} (rollout)`, "Applied", writes]);
    t.like(w.statuses(), [{ name, state: "held", hold: { why: "rollout" } }]);
    w.turn = true;
    t.regex(w.failAt(name), new RegExp(`: ${name}$`));
    w.turn = false;
    t.regex(w.pass({ on: "r2" }), new RegExp(`: ${name}$`), "work that has begun needs no second turn");
    t.deepEqual([w.pass({ on: "r2" }), w.record.turn], ["none", undefined]);
  });
}

test("a rollback runs the step where the release came, and nowhere else", (t) => {
  const [failed, done, waiting] = [withSteps(), withSteps(), withSteps()];
  for (const w of [failed, done, waiting]) {
    w.release(V2);
    w.turn = w !== waiting;
    if (w === failed) w.failAt("restart");
    else w.pass();
    w.release();
    w.turn = true;
  }
  t.deepEqual([failed.pass(), done.pass(), waiting.pass()], ["resync: restart", "update: restart", "none"]);
});

test("a release that renames a step and is rolled back runs nothing where it did not come", (t) => {
  const w = withSteps();
  w.release({ restart: null, roll: { on: ["spec.image"] } });
  t.is(w.pass(), "none / roll (rollout)");
  w.release();
  t.is(w.pass(), "none");
});

for (const [title, change, expected] of [
  ["an edit of the step's field", (w) => w.change({ image: "v2" }), "update: restart"],
  ["an edit of another step's field", (w) => w.change({ rows: 2 }), "update: seed / restart (rollout)"],
  ["a trigger", (w) => w.trigger("t1"), "update: database, restart, password"],
  [
    "a Secret",
    (w) => w.release({ ...V2, password: { inputs: { secret: "2" } } }),
    "update: password / restart (rollout)",
  ],
  [
    "a resync",
    (w) => Object.assign(w, { now: w.now + 2000 * HOUR }),
    "resync: database, password / restart (rollout)",
  ],
  ["an immediate rollout", (w) => w.setRules({ rollout: "immediate" }), "update: restart"],
  ["an approval", (w) => w.approve(), "update: restart"],
  [
    "an edit for a later step of the same release",
    (w) => {
      w.release({ ...V2, password: { version: "2" } });
      w.change({ roles: [{ name: "bob" }] });
    },
    "update: restart, password",
  ],
]) {
  test(`during a rollout, ${title} leads to "${expected}"`, (t) => {
    const w = withSteps();
    w.release(V2);
    t.is(w.pass(), WAITS);
    change(w);
    t.deepEqual([w.pass(), w.state()], [expected, "Applied"]);
    t.is(w.pass(), expected.includes("/") ? WAITS : "none");
  });
}

test("an object that was failing already takes no place, and one that fails in its turn keeps it until the next version", (t) => {
  const [failing, healthy] = [withSteps(), withSteps()];
  failing.change({ name: "b" });
  failing.failAt("database");
  for (const w of [failing, healthy]) {
    w.turn = true;
    w.release(V2);
    w.failAt(w === failing ? "database" : "restart");
  }
  t.deepEqual(
    [failing.record.turn, healthy.record.turn],
    [undefined, [{ name: "restart", version: "2", cause: "version" }]],
  );
  healthy.release({ restart: { version: "3" } });
  healthy.failAt("restart");
  t.is(healthy.record.turn, undefined);
});

test("a step that a release adds is checked first, in the object's turn", (t) => {
  const w = withSteps();
  w.release({ index: { resyncAfter: "never", doneIf: true } });
  t.is(w.pass(), "none / index (rollout)");
  w.turn = true;
  t.deepEqual([w.pass(), w.pass()], ["update: index?", "none"]);
});

test("a manual rollout waits for approval and then for its turn, and approval opens no window and skips no turn", (t) => {
  const w = withWindow("manual", { rules: { rollout: "manual" } });
  w.release(V2);
  const answers = [1, 2, 3, 4].map(() => {
    const before = w.pass();
    w.approve();
    return before;
  });
  t.deepEqual(answers, ["none / restart (approval)", "none / restart (window)", WAITS, WAITS]);
  w.turn = true;
  t.is(w.pass(), "update: restart");
  t.like(w.record.history.at(-1), { approval: { by: "ann", steps: ["restart"] } });
});

test("an approval does not cover a version that came after it", (t) => {
  const w = withSteps({ rules: { rollout: "manual" } });
  w.turn = true;
  w.release(V2);
  w.pass();
  w.approve();
  w.release({ restart: { version: "3" } });
  t.is(w.pass(), "none / restart (approval)");
});

test("a Secret rotates while an edit waits for its window, and the old spec is cleaned up only after both", (t) => {
  const w = withWindow();
  w.change({ image: "v2" });
  t.deepEqual([w.pass(), w.state()], ["paused / restart (window)", "Pending"]);
  w.release({ password: { inputs: { secret: "2" } } });
  const plan = w.plan();
  t.is(summary(plan), "update: password / restart (window)");
  t.like(plan, { editHeld: true, previous: null, unfinished: { length: 0 } });
  t.is(w.finish(plan).stamp, undefined);
  t.deepEqual([w.pass(), w.state()], ["paused / restart (window)", "Pending"]);
  w.approve();
  t.like(w.plan(), { steps: [{ name: "restart", changes: [{ new: "v2" }] }], previous: { spec: A } });
  t.deepEqual([w.pass(), w.pass(), w.state()], ["update: restart", "none", "Applied"]);
});

test("a held edit that is taken back leaves nothing owed", (t) => {
  for (const edit of [{ image: "v2" }, { region: "us" }]) {
    const w = withWindow("manual", { steps: { database: { disruptive: true } } });
    w.change(edit);
    t.regex(w.pass(), /^paused/);
    w.edit(A);
    t.deepEqual([w.pass(), w.state()], ["none", "Applied"]);
  }
});

test("an edit that no step names is still owed by a held step after the others have run for it", (t) => {
  const w = withWindow();
  w.change({ region: "us" });
  t.is(w.pass(), "update: database / restart (window), password (window)");
  t.like(w.statuses(), [{ name: "restart" }, { name: "password", hold: { after: "restart" } }]);
  w.approve();
  t.is(w.pass(), "update: restart, password");
});

test("a later step waits if it is owed for the same field, and not if it only names it", (t) => {
  const w = withWindow("manual", { steps: { password: { on: ["spec.image", "spec.roles"] } } });
  w.change({ image: "v2" });
  t.is(w.pass(), "paused / restart (window), password (window)");
  const v = withWindow("manual", { steps: { restart: { on: ["spec.image", "spec.roles"] } } });
  v.change({ image: "v2" });
  v.release({ restart: { on: ["spec.image", "spec.roles"] }, password: { inputs: { secret: "2" } } });
  t.is(v.pass(), "update: password / restart (window)");
});

test("an approval is for the step's present values", (t) => {
  const w = withWindow();
  w.change({ image: "v2" });
  w.approve();
  w.change({ image: "v3", name: "b" });
  t.is(w.failAt("database"), "update: database, seed / restart (window)");
  w.approve();
  t.is(w.failAt("database"), "update: database, seed, restart");
  w.change({ rows: 2 });
  t.is(w.failAt("database"), "update: database, seed, restart");
  w.change({ image: "v4" });
  t.is(w.pass(), "update: database, seed / restart (window)");
});

test("a step starts only within its window, and goes on past the window's end", (t) => {
  const w = withWindow("0 2 * * SAT for 2h Europe/Berlin");
  w.now = time("01-15T12:00");
  w.change({ image: "v2", name: "b" });
  t.is(w.failAt("database"), "update: database, seed / restart (window)");
  t.like(w.plan(), { recheckAfterSeconds: 13 * 3600 });
  t.like(w.statuses().at(-1), { hold: { opensAt: time("01-16T01:00") } });
  w.now = time("01-16T02:30");
  t.is(w.failAt("database"), "update: database, seed, restart");
  w.now = time("01-16T03:00");
  t.is(w.pass(), "update: database, seed / restart (window)");
  w.now = time("01-23T01:00");
  t.is(w.failAt("restart"), "update: restart");
  w.now = time("01-23T09:00");
  t.is(w.pass({ on: "r2" }), "update: restart");
});

test("a window holds a resync without a write, and never a new object or a trigger that names the step", (t) => {
  const w = withSteps({ rules: { window: "manual" } });
  t.is(w.state(), "Applied");
  w.now += 2000 * HOUR;
  const { writes } = w;
  t.deepEqual(
    [w.pass(), w.pass(), w.writes],
    ["resync: database, password / restart (window)", "none / restart (window)", writes],
  );
  w.approve();
  t.is(w.pass(), "resync: restart");
  w.now += 2000 * HOUR;
  t.is(w.pass(), "resync: database, password / restart (window)");
  w.trigger("t1 steps=restart");
  t.is(w.pass(), "resync: restart");
});

test("an abandoned operation is listed while an edit is held, but not its spec", (t) => {
  const w = withWindow();
  w.change({ name: "b" });
  w.finish(w.plan(), "pending", { step: "database", progress: "op-1" });
  w.change({ name: "c", image: "v2" });
  t.like(w.plan().unfinished, [{ view: { spec: { name: "c" } }, steps: [{ progress: "op-1" }] }]);
});

for (const [text, message] of [
  ["Saturdays", /five cron fields/],
  ["", /five cron fields/],
  ["0 2 * * SAT", /five cron fields/],
  ["0 25 * * SAT for 2h", /hour: 25/],
  ["0 2 30 2 * for 2h", /no day that exists/],
  ["0 2 * * SAT for soon", /"soon" is not a duration/],
  ["0 2 * * SAT for 2h Mars/Olympus", /Mars\/Olympus/],
  [`0 2 * * ${"1,".repeat(200)}1 for 2h`, /longer than 256/],
]) {
  test(`the window "${text.slice(0, 40)}" cannot be read, holds the step and says so`, (t) => {
    t.throws(() => parseWindow(text), { message });
    const w = withWindow(text);
    w.change({ image: "v2" });
    t.regex(w.plan().held[0].message, message);
  });
}

for (const [text, now, opensAt] of [
  ["0 2 * * SAT for 2h", "01-16T01:59", "01-16T02:00"],
  ["0 2 * * SAT for 2h", "01-16T02:00"],
  [" 0 2 * * sat  for 2h\n", "01-16T03:59"],
  ["0 2 * * SAT for 2h", "01-16T04:00", "01-23T02:00"],
  ["0 22 * * FRI for 2d", "01-17T12:00"],
  ["0 2 * * SAT for 2h Europe/Berlin", "07-01T00:00", "07-03T00:00"],
  // The clocks skip this hour, so it opens as they do.
  ["30 2 * * SUN for 1h Europe/Berlin", "03-27T00:00", "03-28T01:00"],
]) {
  test(`at ${now} UTC, ${JSON.stringify(text)} ${opensAt ? `opens at ${opensAt}` : "is open"}`, (t) => {
    t.like(windowAt(text, time(now)), { isOpen: !opensAt, opensAt: opensAt && time(opensAt) });
  });
}
