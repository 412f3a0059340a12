import test from "ava";
import fc from "fast-check";
import { Activity, KEEP_MS, looksLike } from "../../../lib/loops/activity.ts";

const START = Date.UTC(2026, 0, 1);
const stamp = (ms) => new Date(START + ms).toISOString();
const fieldsOf = (path) => path.split(".").reduceRight((inner, key) => ({ [`f:${key}`]: inner }), {});

/** `owners` maps a dotted path to its field manager. */
function bucket(name, { spec = {}, status, owners = {}, metadata = {} } = {}) {
  const managedFields = Object.entries(owners).map(([path, manager]) => ({
    manager,
    fieldsV1: fieldsOf(path),
  }));
  return {
    apiVersion: "demo.example.com/v1",
    kind: "Bucket",
    metadata: { name, namespace: "prod", uid: name, managedFields, ...metadata },
    spec,
    status,
  };
}

const looper = (name, ms, more = {}) =>
  bucket(name, { status: { lastSyncTime: stamp(ms) }, owners: { status: "operator" }, ...more });

function play(everyMs, count, make, { options, redact } = {}) {
  const activity = new Activity(options);
  for (let pass = 0; pass < count; pass++) {
    activity.observe(make(pass, pass * everyMs), START + pass * everyMs, redact);
  }
  return { activity, end: START + (count - 1) * everyMs };
}

function busiestOf(...args) {
  const { activity, end } = play(...args);
  return activity.busiest(end);
}

const flipped = (pass, key = "tier", values = ["standard", "STANDARD"]) =>
  bucket("assets", {
    spec: { [key]: values[pass % 2] },
    owners: { [`spec.${key}`]: ["argocd", "operator"][pass % 2] },
  });

for (const everyMs of [20, 250, 1000, 1500, 2000]) {
  test(`a loop with a pass every ${everyMs} ms is listed within 8 s, with its path, writer and rate`, (t) => {
    const [busy] = busiestOf(everyMs, Math.floor(8000 / everyMs) + 1, (_, ms) => looper("logs", ms));
    t.like(busy, { name: "logs", namespace: "prod", writesPerSecond: Number((1000 / everyMs).toFixed(2)) });
    t.like(busy.paths, [{ path: "status.lastSyncTime", writers: ["operator"] }]);
    t.is(looksLike(busy).pattern, "wakes itself");
  });
}

const status = (value) => bucket("a", { status: value, owners: { status: "operator" } });
const condition = (value, reason, ms) => ({
  conditions: [{ type: "Ready", status: value, reason, lastTransitionTime: stamp(ms) }],
});
const ours = (pass) => ({ type: "LastApplied", status: "True", message: `sha256:${pass}` });

const scaled = (generation, replicas, manager) =>
  bucket("web", { spec: { replicas }, owners: { "spec.replicas": manager }, metadata: { generation } });
const rollout = (pass, ms) =>
  status({ updatedReplicas: pass >> 1, readyReplicas: 30 - (pass % 2), checkedAt: stamp(ms) });
/** An edit of another field each time, and then two writes by the operator. */
const answered = (pass, ms) =>
  bucket("a", {
    spec: Object.fromEntries([...Array(Math.floor(pass / 3) + 1).keys()].map((n) => [`f${n}`, n])),
    status: { checkedAt: stamp(pass % 3 ? ms : ms - 500) },
    owners: { spec: "kubectl-edit", status: "operator" },
  });

const PATTERNS = [
  ["an operator's rollout of 30 replicas", 500, 60, rollout],
  [
    "a Deployment's conditions",
    500,
    60,
    (_, ms) => ({ ...status(condition("True", "A", ms)), apiVersion: "apps/v1" }),
  ],
  ["six quick edits by two tools", 1500, 6, (pass) => scaled(pass, pass, ["kubectl-edit", "helm"][pass % 2])],
  [
    "a value tried and taken back twice",
    2000,
    5,
    (pass) => scaled(pass, pass % 2, ["kubectl-edit", "helm"][pass % 2]),
  ],
  ["quick edits that the operator answers", 500, 18, answered],
  ["an autoscaler alone", 15_000, 40, (pass) => scaled(pass, 2 + (pass % 2), "autoscaler")],
  [
    "two managers, one of them every 15 s",
    15_000,
    7,
    (pass) => scaled(pass, pass % 2, ["autoscaler", "argocd"][pass % 2]),
    "a fight",
  ],
  [
    "two managers, ten minutes apart",
    600_000,
    20,
    (pass) => scaled(pass, pass % 2, ["autoscaler", "argocd"][pass % 2]),
  ],
  [
    "two managers that each write a new time",
    1000,
    16,
    (pass, ms) => scaled(pass, stamp(ms), ["a", "b"][pass % 2]),
    "a fight",
  ],
  [
    "an observedGeneration that raises the generation",
    1000,
    9,
    (pass) => status({ observedGeneration: pass }),
    "wakes itself",
  ],
  ["a counter in status", 2000, 5, (pass) => status({ passes: pass }), "wakes itself"],
  ["a request id in an error", 1000, 9, (pass) => status({ error: `denied (${pass}f)` }), "wakes itself"],
  ["a list that only grows", 1000, 9, (pass) => status({ log: [...Array(pass + 1).keys()] }), "wakes itself"],
  ["a flapping condition", 1000, 9, (pass) => status(condition(`${pass % 2 > 0}`, "A", 0)), "wakes itself"],
  ["a status field that comes and goes", 1000, 9, (pass) => status(pass % 2 ? { a: 1 } : {}), "wakes itself"],
  ["two managers flipping a field", 1000, 9, (pass) => flipped(pass), "a fight"],
  [
    "one manager adding what another removes",
    1000,
    9,
    (p) => flipped(p, "tier", ["a", undefined]),
    "a fight",
  ],
  ["a timestamp every 5 s", 5000, 9, (_, ms) => looper("a", ms), "merely busy"],
  [
    "a script that edits the spec, and an operator that follows",
    1000,
    9,
    (pass) =>
      bucket("a", {
        spec: { n: pass },
        status: { seen: pass },
        owners: { spec: "script", status: "operator" },
      }),
    "merely busy",
  ],
  ["a timestamp every 30 s", 30_000, 50, (_, ms) => looper("a", ms)],
  ["a burst of writes within one second", 100, 9, (_, ms) => looper("a", ms)],
  [
    "a slow reconcile that goes through its phases",
    2000,
    7,
    (pass, ms) => status(condition("False", ["A", "B", "C", "D", "E", "F", "Done"][pass], ms)),
  ],
  [
    "a count of replicas that ends in Ready",
    2000,
    7,
    (pass) => status({ ready: pass, phase: pass < 6 ? "Rolling" : "Ready" }),
  ],
  ["our stamp as a field", 500, 50, (p) => status(p % 2 ? { lastApplied: { hash: `${p}` } } : undefined)],
  ["our stamp as a condition", 500, 50, (pass) => status(pass % 2 ? { conditions: [ours(pass)] } : {})],
  [
    "new versions and managed fields alone",
    500,
    50,
    (pass) => bucket("a", { owners: { spec: `m${pass}` }, metadata: { resourceVersion: `${pass}` } }),
  ],
  [
    "objects recreated under one name",
    1000,
    20,
    (pass, ms) => looper("a", ms, { metadata: { uid: `${pass}` } }),
  ],
];

for (const [title, everyMs, count, make, pattern] of PATTERNS) {
  test(`${title}: ${pattern ?? "not listed"}`, (t) => {
    const found = busiestOf(everyMs, count, make).map((busy) => looksLike(busy).pattern);
    t.deepEqual(found, pattern ? [pattern] : []);
  });
}

test("a fight names both writers, and its values only when asked", (t) => {
  const path = { path: "spec.tier", writers: ["argocd", "operator"], writes: 8 };
  t.deepEqual(busiestOf(1000, 10, (pass) => flipped(pass))[0].paths, [path]);
  t.deepEqual(busiestOf(1000, 10, (pass) => flipped(pass), { options: { values: true } })[0].paths, [
    { ...path, values: ['"standard"', '"STANDARD"'] },
  ]);
});

test("a fight at the autoscaler's pace is found within a minute, among 2,000 objects with a heartbeat", (t) => {
  const activity = new Activity();
  for (let ms = 0; ms <= 60_000; ms += 10) {
    activity.observe(looper(`b${(ms / 10) % 2000}`, ms), START + ms);
    if (ms % 15_000 === 0) activity.observe(scaled(ms, 5, "kube-controller-manager"), START + ms);
    if (ms % 15_000 === 500) activity.observe(scaled(ms, 2, "argocd"), START + ms);
  }
  t.like(activity.busiest(START + 60_000), {
    length: 1,
    0: { paths: [{ path: "spec.replicas", writers: ["argocd", "kube-controller-manager"] }] },
  });
});

test("a fight stands out from the status that each round rewrites", (t) => {
  const round = (pass) => {
    const object = flipped(pass >> 1);
    return { ...object, status: { a: pass, b: pass, c: pass, d: pass } };
  };
  t.like(looksLike(busiestOf(500, 30, round)[0]), { pattern: "a fight", path: { path: "spec.tier" } });
});

test("one edit by a person does not turn a loop into a fight", (t) => {
  const make = (pass, ms) =>
    looper("a", ms, { owners: { status: pass === 9 ? "kubectl-edit" : "operator" } });
  t.deepEqual(busiestOf(1000, 12, make)[0].paths[0].writers, ["operator"]);
});

test("a loop is kept for five minutes after its end, or until the object is forgotten", (t) => {
  const { activity, end } = play(2000, 6, (_, ms) => looper("a", ms));
  t.is(activity.busiest(end + KEEP_MS).length, 1);
  t.is(activity.busiest(end + KEEP_MS + 1).length, 0);
  activity.forget(looper("a", 0));
  t.deepEqual(activity.busiest(end), []);
});

test("the rate follows a loop that slows down", (t) => {
  const { activity, end } = play(100, 600, (_, ms) => looper("a", ms));
  for (let ms = 0; ms <= 900_000; ms += 2000) activity.observe(looper("a", 70_000 + ms), end + ms);
  t.true(activity.busiest(end + 900_000)[0].writesPerSecond < 0.6);
});

test("no credential, redacted value or Secret's data shows, even as a key in a path", (t) => {
  const options = { values: true };
  const secret = (pass) => `hunter${pass % 2}`;
  const cases = [
    [(pass) => bucket("a", { spec: { password: secret(pass) } }), [], "spec.password"],
    [(pass) => bucket("a", { spec: { db: { pin: secret(pass) } } }), ["spec.db.pin"], "spec.db.pin"],
    [
      (pass) => bucket("a", { spec: pass % 2 ? { db: { pin: "hunter" } } : {} }),
      ["spec.db.pin"],
      "spec.db.pin",
    ],
    [(pass) => bucket("a", { spec: { users: [{ name: "hunter", n: pass }] } }), ["spec.users"], "spec.users"],
    [(pass) => ({ ...bucket("a"), kind: "Secret", data: { a: secret(pass) } }), [], "data.a"],
  ];
  for (const [make, redact, path] of cases) {
    const busy = busiestOf(1000, 10, make, { options, redact });
    t.true(busy[0].paths.some((found) => found.path === path));
    t.notRegex(JSON.stringify(busy), /hunter/);
  }
});

for (const writesEach of [1, 4]) {
  test(`50,000 objects written ${writesEach} times each do not hide a slow loop`, (t) => {
    const activity = new Activity();
    let mostFollowed = 0;
    for (let step = 0; step <= 50_000; step++) {
      const ms = step / 5;
      if (ms % 2000 === 0) activity.observe(looper("logs", ms), START + ms);
      for (let write = 0; write < writesEach; write++) {
        const index = step - write * 250;
        if (index >= 0) activity.observe(bucket(`b${index}`, { status: { write } }), START + ms);
      }
      mostFollowed = Math.max(mostFollowed, activity.size.objects);
    }
    t.like(activity.busiest(START + 10_000), { length: 1, 0: { name: "logs" } });
    t.true(mostFollowed <= (writesEach === 1 ? 1 : 64));
  });
}

test("a thousand loops at once give ten names", (t) => {
  const activity = new Activity();
  for (let ms = 0; ms < 10_000; ms++) activity.observe(looper(`b${ms % 1000}`, ms), START + ms);
  t.is(activity.busiest(START + 10_000).length, 10);
});

test("loops in objects of 1 MB are found within the budget for copies", (t) => {
  const activity = new Activity();
  const spec = { blob: "x".repeat(1_000_000) };
  for (let ms = 0; ms < 10_000; ms += 100) {
    activity.observe(looper(`b${ms % 1000}`, ms, { spec }), START + ms);
    t.true(activity.size.characters <= 4_000_000);
  }
  t.true(activity.busiest(START + 10_000).length > 0);
});

test("whatever is written, the list stays small, holds no value, and does not lose a real loop", (t) => {
  const marked = fc.string().map((text) => `VALUE${text}`);
  const content = fc.dictionary(fc.string({ maxLength: 300 }), fc.oneof(marked, fc.array(marked)));
  const write = fc.record({ index: fc.nat(14), afterMs: fc.nat(400), spec: content });
  const property = fc.property(fc.array(write, { maxLength: 200, size: "max" }), (writes) => {
    const activity = new Activity({ limit: 16 });
    let [ms, nextPass] = [0, 0];
    for (const { index, afterMs, spec } of writes) {
      for (ms += afterMs; nextPass <= ms; nextPass += 2000) {
        activity.observe(looper("logs", nextPass), START + nextPass);
      }
      activity.observe(bucket(`b${index % 3 ? 0 : index}`, { spec }), START + ms);
    }
    const busy = activity.busiest(START + ms);
    t.notRegex(JSON.stringify(busy), /VALUE/);
    t.true(busy.every(({ paths }) => paths.length <= 3 && paths.every(({ path }) => path.length <= 160)));
    t.is(
      busy.some(({ name }) => name === "logs"),
      ms >= 8000,
    );
  });
  fc.assert(property, { seed: 4, numRuns: 40 });
});

test("an object nested 9,000 levels deep is passed over", (t) => {
  const deep = (pass) => JSON.parse(`${'{"a":'.repeat(9000)}${pass}${"}".repeat(9000)}`);
  t.deepEqual(
    busiestOf(1000, 10, (pass) => bucket("a", { spec: deep(pass) })),
    [],
  );
});
