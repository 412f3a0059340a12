import test from "ava";
import fc from "fast-check";
import { rolloutStatusOf } from "../../lib/api/lease.ts";
import { describeRollout, rolloutStateOf } from "../../lib/rollout/report.ts";
import { countedSteps } from "../../sidecar/controllers/counted-steps.ts";
import { Database } from "../../sidecar/store/database.ts";
import { printSteps } from "../../sidecar/store/step-counts.ts";
import { storeIn } from "../../sidecar/store/store.ts";

const WANTED = [{ name: "restart", version: "2", cause: "version" }];
const STEPS = {
  old: { version: "1", state: "done" },
  waiting: { state: "held", why: "rollout", release: "version" },
  running: { state: "running", release: "version" },
  failed: { state: "failed", release: "version" },
  done: { state: "done" },
};
const PLACES = { waiting: "waiting", running: "in-flight", failed: "in-flight" };
const CIRCUMSTANCES = { paused: false, schema: "a", earlier: () => [] };

/** A fleet that waits for version 2. `becomes` is a write of an object's record, and its evaluation. */
function fleet(size, { rules = {}, listening = true } = {}) {
  const database = Database.inMemory();
  const kind = { id: "Widget", rules };
  const keys = Array.from({ length: size }, (_, index) => `widget-${String(index).padStart(5, "0")}`);
  let [version, position] = [0, 0];
  const self = {
    keys,
    now: 0,
    store: storeIn(database),
    becomes(key, stage, { written = true } = {}) {
      const { cache, queue, standings, turns } = self.store;
      if (written) cache.putRecord({ metadata: { name: key, resourceVersion: `${++version}` }, spec: {} }, 1);
      queue.enqueue(key, kind.id);
      queue.saveEvaluation({ key, announced: null }, { announcement: { name: key } });
      const standing = { steps: [{ name: "restart", version: "2", ...STEPS[stage] }] };
      const steps = printSteps(countedSteps(standing, CIRCUMSTANCES));
      turns.noteStanding(key, kind.id, standings.get(key), { steps, place: PLACES[stage] ?? null }, self.now);
      turns.notePlanned(key, kind.id, self.now);
    },
    take: (key, wanted = WANTED) => self.store.turns.take(key, kind, wanted, self.now),
    offers(after = 1_000) {
      self.now += after;
      self.store.turns.offer(kind, self.now);
      const announced = self.store.queue.announcedAfter(position, 1_000);
      position = announced.at(-1)?.position ?? position;
      return announced.map(({ line }) => JSON.parse(line).name);
    },
    report: () => self.store.turns.report(kind),
    restart() {
      self.store = storeIn(database);
      position = 0;
      self.store.turns.listen(undefined);
    },
    resume: () => self.store.turns.resume(kind.id, self.now),
    database,
  };
  self.resume();
  if (listening) self.leave = self.store.turns.listen(kind.id);
  for (const key of keys) self.becomes(key, "waiting");
  return self;
}

test("a good release reaches 1,000 objects in about 37 rounds, in a scattered order", (t) => {
  const { keys, offers, take, becomes, report } = fleet(1_000);
  const rounds = [];
  for (let offered = offers(); offered.length > 0; offered = offers()) {
    rounds.push(offered);
    t.true(offered.every((key) => take(key)));
    for (const key of offered) becomes(key, "done");
  }
  t.is(rounds[0].length, 3);
  t.true(rounds.length >= 36 && rounds.length <= 40, `${rounds.length} rounds`);
  t.deepEqual(rounds.flat().sort(), keys);
  t.true(
    new Set(
      rounds
        .flat()
        .slice(0, 10)
        .map((key) => key.slice(0, -2)),
    ).size >= 5,
  );
  t.is(rolloutStateOf(report()), "through");
});

test("whatever the order of offers, begins, writes and restarts, no more begin than there are places", (t) => {
  const action = fc.tuple(
    fc.constantFrom("offer", "begin", "begin", "write", "fail", "succeed", "evaluate", "restart"),
    fc.nat(),
  );
  const property = fc.property(fc.array(action, { minLength: 200, maxLength: 400 }), (actions) => {
    const widgets = fleet(30);
    const stages = new Map(widgets.keys.map((key) => [key, "waiting"]));
    const among = (...wanted) => widgets.keys.filter((key) => wanted.includes(stages.get(key)));
    const move = (from, to, roll) => {
      const key = among(...from)[roll % among(...from).length];
      if (key) widgets.becomes(key, stages.set(key, to).get(key));
    };
    for (const [name, roll] of actions) {
      if (name === "offer") widgets.offers(600);
      if (name === "begin")
        for (const key of among("waiting")) if (widgets.take(key)) stages.set(key, "taken");
      if (name === "write") move(["taken"], "running", roll);
      if (name === "fail") move(["running"], "failed", roll);
      if (name === "succeed") move(["running", "failed"], "done", roll);
      if (name === "evaluate")
        for (const key of among("taken")) widgets.becomes(key, "waiting", { written: false });
      if (name === "restart") {
        widgets.restart();
        widgets.resume();
      }
      if (among("taken", "running", "failed").length > 3 + Math.floor(among("done").length / 10))
        return false;
    }
    widgets.database.close();
    return true;
  });
  t.notThrows(() => fc.assert(property, { seed: 1, numRuns: 20 }));
});

test("three failures stop a rollout, and it goes on when one heals", (t) => {
  const { offers, take, becomes, report } = fleet(20);
  const first = offers();
  for (const key of first) becomes(key, take(key) && "failed");
  t.deepEqual(offers(60_000), []);
  t.is(rolloutStateOf(report()), "stopped");
  t.deepEqual(report().rollouts.map(describeRollout), ["restart, version 2: 0 of 20 done, 3 failed"]);
  becomes(first[0], "done");
  t.is(offers().length, 1);
});

test("those that are through with one version earn the next no places", (t) => {
  const { keys, offers, take, becomes } = fleet(200);
  for (const key of keys.slice(0, 100)) becomes(key, "done");
  const offered = offers();
  t.is(offered.length, 13);
  t.is(offered.filter((key) => take(key, [{ ...WANTED[0], version: "3" }])).length, 3);
});

test("maxInFlight caps the places", (t) => {
  const { keys, offers, becomes } = fleet(200, { rules: { maxInFlight: 1 } });
  for (const key of keys.slice(0, 100)) becomes(key, "done");
  t.is(offers().length, 1);
});

test("no turn is given while objects still join the line, or the cache is not complete", (t) => {
  const widgets = fleet(20);
  t.deepEqual(widgets.offers(100), []);
  const [key] = widgets.offers();
  widgets.store.turns.suspend();
  t.false(widgets.take(key));
  t.false(widgets.report().current);
  widgets.resume();
  t.is(widgets.offers().length, 1, "the place is offered again");
  widgets.restart();
  t.false(widgets.take(key));
});

test("an offer that is not answered passes to another object, and a late answer still counts", (t) => {
  const { offers, take } = fleet(20);
  const first = offers();
  const second = offers(11_000);
  t.is(new Set([...first, ...second]).size, 6);
  t.is([...first, ...second].filter((key) => take(key)).length, 3);
});

test("only an object that was offered its turn takes one, unless all fit or no stream is open", (t) => {
  const large = fleet(20);
  const offered = large.offers();
  t.deepEqual(
    large.keys.filter((key) => large.take(key)),
    offered.sort(),
  );
  const small = fleet(3);
  t.true(small.keys.every((key) => small.take(key)));
  const polling = fleet(20, { listening: false });
  t.deepEqual(polling.offers(), []);
  t.is(polling.keys.filter((key) => polling.take(key)).length, 3);
});

test("a rollout is not through while the operator is away, or has objects yet to ask about", (t) => {
  const { keys, becomes, report, leave, store } = fleet(5);
  for (const key of keys) becomes(key, "old");
  t.is(rolloutStateOf(report()), "through");
  leave();
  t.is(rolloutStateOf(report()), "progressing");
  store.turns.listen("Widget");
  for (const key of keys.slice(1)) becomes(key, "old");
  // Its begin has written the new version, which is not evaluated yet.
  store.queue.enqueue(keys[0], "Widget");
  store.turns.notePlanned(keys[0], "Widget", 0);
  t.is(report().unplanned, 1);
  becomes(keys[0], "waiting");
  t.like(report(), { unplanned: 0, rollouts: [{ waiting: 1 }] });
});

test("a waiter believes only a live sidecar's report that is newer than its wait", (t) => {
  const operator = { holder: "a", renewedAt: 1_000, durationMs: 15_000, lastCallAt: 1 };
  const rollout = { current: true, unplanned: 0, inFlight: 0, maxInFlight: 3, rollouts: [] };
  const read = (kind, options, more) => {
    const { state, why } = rolloutStatusOf({ ...operator, ...more }, kind, { now: 2_000, ...options });
    return why ?? state;
  };
  t.is(read({ rollout }), "through");
  t.is(read({ rollout }, { firstSeen: 500 }), "through");
  t.is(read({ rollout }, { firstSeen: 1_000 }), "old-report");
  t.is(read({ rollout }, { now: 20_000 }), "sidecar-down");
  t.is(read({ rollout }, {}, { lastCallAt: undefined }), "never-called");
  t.is(read({ rollout: { ...rollout, current: false } }), "not-current");
  t.is(read({}), "old-sidecar");
});

test("a new default is through where it was seen to be applied, until the schema changes again", (t) => {
  const count = (step, earlier, schema = "a") =>
    countedSteps({ steps: [{ name: "s", ...step }] }, { paused: false, schema, earlier: () => earlier });
  const through = (steps) => steps.some(({ cause, count }) => cause === "default" && count === "done");
  const done = count({ state: "done" }, count({ state: "running", release: "default" }, []));
  t.true(through(done));
  t.true(through(count({ state: "done" }, done)));
  t.false(through(count({ state: "done" }, done, "b")));
  t.false(through(count({ state: "done" }, [])));
});

test("taking and offering turns scans no table that grows with the fleet", (t) => {
  const { database, offers, take, becomes, report } = fleet(50);
  const plans = new Set();
  const all = database.all.bind(database);
  for (const method of ["run", "get", "all"]) {
    const original = database[method].bind(database);
    database[method] = (sql, ...values) => {
      for (const { detail } of all(`EXPLAIN QUERY PLAN ${sql}`, ...values)) plans.add(detail);
      return original(sql, ...values);
    };
  }
  for (const key of offers()) becomes(key, take(key) && "done");
  report();
  t.true([...plans].some((detail) => detail.includes("INDEX waiting")));
  t.deepEqual(
    [...plans].filter((detail) => /SCAN (?!turns)|TEMP B-TREE/.test(detail)),
    [],
  );
});
