import test from "ava";
import { PAUSED_ANNOTATION, triggeredSteps, triggerToken } from "../../../lib/api/annotations.ts";
import { InvalidInput } from "../../../lib/json/validate.ts";
import { stepStatuses, stepsToRun } from "../../../lib/plan/step-status.ts";
import { GRACE, HOUR, world } from "./operator.ts";

const A = { name: "a", roles: [{ name: "ann", grant: "read" }] };
const B = { ...A, roles: [{ name: "ann", grant: "write" }] };
const ALL = ["seed", "roles", "password"];
const names = ({ steps }) => steps.map(({ name }) => name);
const reasons = ({ steps }) => Object.fromEntries(steps.map(({ name, reasons }) => [name, reasons.join()]));

/** An operator with three steps. Each key of `changed` that names one is merged over it. */
function request({ seed, roles, password, ...changed } = {}) {
  return {
    steps: [
      { name: "seed", on: ["spec.name", "spec.rows"], resyncAfter: "never", ...seed },
      { name: "roles", on: ["spec.name", "spec.roles"], ...roles },
      { name: "password", on: ["spec.name", "spec.roles[*].name"], inputs: { secret: "1" }, ...password },
    ],
    ignore: ["spec.description"],
    ...changed,
  };
}

function applied(rules?) {
  const w = world(rules);
  w.edit(A);
  w.finish(w.begin(request()));
  w.writes = 0;
  return w;
}

const object = (properties) => ({ type: "object", properties });
const schemaWith = (more) =>
  object({
    spec: object({
      name: {},
      rows: {},
      description: {},
      roles: { items: object({ name: {}, grant: {} }) },
      ...more,
    }),
  });

for (const [title, spec, changed, expected] of [
  ["nothing", A, {}, {}],
  ["a grant", B, {}, { roles: "edited" }],
  ["the name", { ...A, name: "b" }, {}, { seed: "edited", roles: "edited", password: "edited" }],
  ["an ignored field", { ...A, description: "x" }, {}, {}],
  ["a field that no step names", { ...A, tier: 1 }, {}, { roles: "edited", password: "edited" }],
  ["an input", A, { password: { inputs: { secret: "2" } } }, { password: "inputs-changed" }],
  ["a version", A, { roles: { version: "2" } }, { roles: "version-changed" }],
  ["a step's paths, by one that is not set", A, { seed: { on: ["spec.name", "spec.more"] } }, {}],
  ["a step's period", A, { roles: { resyncAfter: "2h" } }, {}],
  ["a step's name", A, { roles: { name: "grants" } }, { grants: "new" }],
]) {
  test(`a change of ${title} runs ${Object.keys(expected).join(", ") || "no step"}`, (t) => {
    const w = applied();
    if (spec !== A) w.edit(spec);
    const plan = w.begin(request(changed));
    t.deepEqual(reasons(plan), expected);
    t.is(plan.action, plan.steps.length > 0 ? "update" : "none");
    if (plan.attempt) w.finish(plan);
    t.is(w.record.applied.snapshot.hash, w.observed.snapshot.hash);
    const { writes } = w;
    t.true(writes <= 2);
    t.like([w.begin(request(changed)), w.writes], [{ action: "none" }, writes]);
  });
}

for (const [title, before, after, expected] of [
  ["a named field arrives with its parent", {}, { tls: { cert: "c" } }, ["x"]],
  ["a named field arrives in an empty parent", { tls: {} }, { tls: { cert: "c" } }, ["x"]],
  ["an empty parent arrives", {}, { tls: {} }, ["x", "y"]],
  ["a named field arrives with an unnamed one", {}, { tls: { cert: "c", key: "k" } }, ["x", "y"]],
]) {
  test(`when ${title}, steps and groups agree on what runs`, (t) => {
    const groups = { x: ["spec.tls.cert"], y: ["spec.other"] };
    const steps = Object.entries(groups).map(([name, on]) => ({ name, on }));
    const ran = [{ steps }, {}].map((sent) => {
      const w = world({ groups });
      w.edit(before);
      w.finish(w.begin(sent));
      w.edit(after);
      const plan = w.begin(sent);
      return plan.steps ? names(plan) : plan.groups;
    });
    t.deepEqual(ran, [expected, expected]);
  });
}

test("steps that are done are not repeated by a retry, on any replica, and history names the one that failed", (t) => {
  const w = world();
  w.edit(A);
  const first = w.begin(request());
  t.like(first, { action: "initial", reasons: ["created"] });
  w.finish(first, "failed", { done: ["seed"], step: "roles", message: "denied" });
  t.deepEqual(names(w.begin(request())), ["roles", "password"]);
  t.deepEqual(names(w.begin(request({ on: "r2" }))), ["roles", "password"]);
  w.finish(w.begin(request({ on: "r2" })), "failed", { on: "r2", step: "roles" });
  t.like(w.record.history, [{ steps: ALL, step: "roles", outcome: "failed" }]);
});

test("after A, a failed B and A again, only the step that B touched runs", (t) => {
  const w = applied();
  w.edit(B);
  w.finish(w.begin(request()), "failed", { step: "roles" });
  w.edit(A);
  t.deepEqual(reasons(w.begin(request())), { roles: "unfinished" });
});

test("a step's changes start from the view that it was last done with, and it names its changed inputs", (t) => {
  const w = applied();
  const rotated = request({ password: { inputs: { secret: "2" } } });
  w.edit(B);
  w.finish(w.begin(rotated), "failed", { done: ["roles"], step: "password" });
  w.edit(A);
  t.like(w.begin(rotated).steps, [
    { name: "roles", changes: [{ old: "write", new: "read" }] },
    { name: "password", changedInputs: ["secret"], changes: { length: 0 } },
  ]);
});

test("an edit that no step names is not applied twice because another edit follows a failure", (t) => {
  const w = applied();
  w.edit({ ...A, tier: 1 });
  w.finish(w.begin(request()), "failed", { done: ["seed"], step: "roles" });
  w.edit({ ...B, tier: 1 });
  t.deepEqual(names(w.begin(request())), ["roles", "password"]);
});

test("a new default runs nothing, until a step names it", (t) => {
  const w = applied();
  w.schema = schemaWith({ pool: { default: 5 } });
  w.object.spec = { ...A, pool: 5 };
  t.is(w.begin(request()).action, "none");
  const plan = w.begin(request({ roles: { on: ["spec.name", "spec.roles", "spec.pool"] } }));
  t.deepEqual([plan.action, reasons(plan)], ["resync", { roles: "schema-changed" }]);
});

test("each step has its own period, and a periodic resync writes nothing", (t) => {
  const sent = request({ password: { resyncAfter: "1m" } });
  const w = world();
  w.edit(A);
  w.finish(w.begin(sent));
  const runs = { seed: 0, roles: 0, password: 0 };
  for (const end = w.now + 10 * HOUR; w.now < end; w.now += 60_000) {
    const plan = w.begin(sent);
    for (const name of names(plan)) runs[name]++;
    if (plan.attempt) w.finish(plan);
  }
  t.is(runs.seed, 0);
  t.true(runs.roles >= 9 && runs.roles <= 10 && runs.password >= 290, JSON.stringify(runs));
  t.is(w.writes, 2);
});

test("resyncAfter: never in the rules ends periodic resyncs, but not triggers", (t) => {
  const w = applied({ resyncAfter: "never" });
  w.now += 100 * HOUR;
  t.like(w.begin(request()), { action: "none", recheckAfterSeconds: 0 });
  w.trigger("t1");
  t.deepEqual(names(w.begin(request())), ["roles", "password"]);
});

for (const [asked, expected] of [
  [[], ["roles", "password"]],
  [["seed"], ["seed"]],
  [["sead"], ["roles", "password"]],
]) {
  test(`a trigger for [${asked}] runs ${expected.join(", ")}, once`, (t) => {
    const w = applied();
    const token = triggerToken("2027-01-01T10:00:00.123456789Z", asked);
    t.deepEqual(triggeredSteps(token), asked);
    w.trigger(token);
    const plan = w.begin(request());
    t.deepEqual(names(plan), expected);
    w.finish(plan);
    t.deepEqual([w.record.trigger, w.begin(request()).action], [token, "none"]);
  });
}

for (const [title, change, changed] of [
  ["the view", (w) => w.edit({ ...B, rows: 1 })],
  ["the trigger", (w) => w.trigger("t1")],
  ["an input", () => {}, { password: { inputs: { secret: "2" } } }],
  ["a version", () => {}, { roles: { version: "2" } }],
]) {
  test(`a terminal failure stalls every replica until ${title} changes`, (t) => {
    const w = applied();
    w.edit(B);
    w.finish(w.begin(request()), "failed", { step: "roles", terminal: true, message: "no such grant" });
    w.now += 10 * HOUR;
    for (const on of ["r1", "r2"]) {
      const failure = { step: "roles", message: "no such grant" };
      t.like(w.begin(request({ on })), { action: "stalled", attempt: undefined, failure });
    }
    t.like(stepStatuses(w.record, w.observed), [{ name: "roles", state: "stalled" }]);
    change(w);
    t.true(names(w.begin(request(changed))).includes("roles"));
    t.truthy(w.begin(request(changed)).attempt);
  });
}

test("a step's operation outlasts an edit of another step, and is abandoned by an edit of its own", (t) => {
  const w = applied();
  w.edit({ ...A, rows: 1 });
  w.finish(w.begin(request()), "pending", { step: "seed", progress: "op-1" });
  w.edit({ ...B, rows: 1 });
  t.like(w.begin(request({ on: "r2" })), {
    steps: [{ name: "seed", progress: "op-1" }],
    unfinished: [{ steps: undefined }],
  });
  w.edit({ ...B, rows: 2 });
  const { steps, unfinished } = w.begin(request({ on: "r2" }));
  t.is(steps[0].progress, undefined);
  t.deepEqual(
    unfinished.flatMap((entry) => entry.steps ?? []),
    [{ name: "seed", progress: "op-1" }],
  );
});

test("redo is durable before the step acts, from begin or from finish, and refuses an unknown name", (t) => {
  const w = applied();
  const plan = w.begin(request({ redo: ["seed"] }));
  t.deepEqual(reasons(plan), { seed: "unfinished" });
  w.finish(plan, "pending", { redo: ["password"] });
  t.throws(() => w.finish(plan, "pending", { redo: ["rols"] }), { message: /rols is not a step/ });
  t.deepEqual(names(w.begin(request({ on: "r2" }))), ["seed", "password"]);
});

for (const clean of [true, false]) {
  test(`a pod that ${clean ? "ends cleanly costs no" : "is killed costs one"} more run of what it owed`, (t) => {
    const w = applied();
    w.edit(B);
    w.finish(w.begin(request()), "failed", { step: "roles" });
    const run = () => {
      const plan = w.begin(request({ on: "r2" }));
      if (plan.attempt) w.finish(plan, "succeeded", { on: "r2" });
      return names(plan);
    };
    t.deepEqual(run(), ["roles"]);
    if (clean) w.stopped.push("r1");
    t.deepEqual(run(), []);
    w.now += GRACE;
    t.deepEqual([run(), run()], [clean ? [] : ["roles"], []]);
  });
}

test("moving from groups to steps runs nothing again", (t) => {
  const w = world({ groups: { storage: ["spec.name"], access: ["spec.roles"] } });
  w.edit(A);
  w.finish(w.begin({ inputs: { credentials: "1" } }));
  w.edit(B);
  const grouped = w.begin({ inputs: { credentials: "1" } });
  t.like(grouped, { groups: ["access"], skippedGroups: ["storage"], steps: undefined });
  w.finish(grouped, "failed");
  const plan = w.begin(request());
  t.deepEqual(names(plan), ["roles"]);
  w.finish(plan);
  t.deepEqual([w.resource.spec.format, w.begin(request()).action], [2, "none"]);
});

test("an input that changes during the move to steps is not lost", (t) => {
  const w = world();
  w.edit(A);
  w.finish(w.begin({ inputs: { credentials: "0" } }));
  t.deepEqual(reasons(w.begin(request())), { password: "inputs-changed" });
});

test("a step may name an annotation that the rules do not, and its old value is in previous", (t) => {
  const w = applied();
  const sent = request({ roles: { on: ["spec.name", "spec.roles", 'metadata.annotations["a.io/tier"]'] } });
  t.is(w.begin(sent).action, "none");
  for (const tier of ["hot", "cold"]) {
    w.object.metadata.annotations = { "a.io/tier": tier, "a.io/other": tier };
    t.like(stepStatuses(w.record, w.observed), [{ name: "roles", state: "owed", reasons: ["edited"] }]);
    const plan = w.begin(sent);
    t.deepEqual(reasons(plan), { roles: "edited" });
    if (tier === "cold") t.deepEqual(plan.previous.metadata, { annotations: { "a.io/tier": "hot" } });
    w.finish(plan);
  }
});

test("a redacted value may have changed with any generation, so the steps that name it run", (t) => {
  const w = world({ redact: ["spec.roles[*].grant"] });
  w.edit(A);
  w.finish(w.begin(request()));
  w.edit(B);
  t.deepEqual(names(w.begin(request())), ["roles"]);
});

test("a pause holds back edits and deletion, but only for a caller with steps", (t) => {
  const w = applied();
  w.edit(B);
  w.object.metadata.annotations = { [PAUSED_ANNOTATION]: "true" };
  t.like(w.begin(request()), { action: "paused", attempt: undefined });
  w.object.metadata.deletionTimestamp = "2027-01-01T00:00:00Z";
  t.like([w.begin(request()).action, w.writes, w.begin().action], ["paused", 0, "delete"]);
});

test("the plugin is told which steps wait, run and failed, and which a manifest would run", (t) => {
  const w = applied();
  const states = () => stepStatuses(w.record, w.observed).map(({ name, state }) => `${name} ${state}`);
  const before = w.observed;
  t.deepEqual(states(), []);
  w.edit({ ...A, rows: 1, roles: [] });
  t.deepEqual(stepsToRun(w.record, before, w.observed), ALL);
  t.deepEqual(states(), ["seed owed", "roles owed", "password owed"]);
  const plan = w.begin(request());
  w.finish(plan, "pending", { done: ["seed"] });
  t.deepEqual(states(), ["roles running", "password owed"]);
  w.finish(plan, "failed", { done: ["seed", "roles"], step: "password" });
  t.deepEqual(states(), ["password failed"]);
  const failing = w.observed;
  w.edit({ ...w.object.spec, rows: 2 });
  t.deepEqual(stepsToRun(w.record, failing, w.observed), ["seed"]);
});

for (const [changed, message] of [
  [
    { roles: { on: ["spec.rolles"] } },
    /steps\[name=roles\].on: spec.rolles is not in the schema; the nearest path is spec.roles$/,
  ],
  [{ roles: { on: ["status.ready"] } }, /never part of a view/],
  [{ roles: { on: ["metadata.finalizers"] } }, /only labels and annotations/],
  [{ roles: { on: ["spec..x"] } }, /cannot read the path/],
  [{ roles: { name: "seed" } }, /seed is listed twice/],
  [{ roles: { resyncAfter: "soon" } }, /resyncAfter: "soon" is not a duration/],
  [{ ignore: ["spec.descripton"] }, /^ignore: .* nearest path is spec.description$/],
  [{ redo: ["sead"] }, /the steps are seed, roles, password/],
]) {
  test(`${JSON.stringify(changed)} is refused with its cause`, (t) => {
    const w = applied();
    w.schema = schemaWith({});
    t.throws(() => w.begin(request(changed)), { instanceOf: InvalidInput, message });
  });
}

test("a group may have its own period, or none, and a trigger may name it", (t) => {
  const w = world({
    groups: {
      seed: { on: ["spec.name"], resyncAfter: "never" },
      roles: ["spec.roles"],
      password: { resyncAfter: "10m" },
    },
  });
  w.apply(A);
  const runs = { seed: 0, roles: 0, password: 0 };
  for (const end = w.now + 10 * HOUR; w.now < end; w.now += 60_000) {
    const plan = w.begin();
    for (const name of plan.groups) runs[name]++;
    if (plan.attempt) w.finish(plan);
  }
  t.true(runs.seed === 0 && runs.roles >= 9 && runs.roles <= 10 && runs.password >= 59, JSON.stringify(runs));
  w.trigger(triggerToken("t1", ["seed"]));
  t.like(w.begin(), { groups: ["seed"], skippedGroups: ["roles", "password"] });
});
