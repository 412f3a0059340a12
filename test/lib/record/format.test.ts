import { createHash } from "node:crypto";
import test from "ava";
import { RecordTooLarge } from "../../../lib/record/body.ts";
import { decodeRecord, encodeRecord, UnreadableRecord } from "../../../lib/record/codec.ts";
import { GRACE, world } from "../plan/operator.ts";

function failing() {
  const w = world();
  w.apply({ name: "a" });
  w.apply({ name: "b" }, "failed");
  return w;
}

/** Changes the stored JSON, as a later release would have written it. */
function rewrite({ resource }, change): void {
  const [state, history] = [resource.spec.state, resource.spec.history].map((text) => JSON.parse(text));
  change({ spec: resource.spec, state, history });
  Object.assign(resource.spec, { state: JSON.stringify(state), history: JSON.stringify(history) });
}

for (const [place, change] of Object.entries({
  spec: ({ spec }) => Object.assign(spec, { later: "kept" }),
  state: ({ state }) => Object.assign(state, { later: "kept" }),
  baseline: ({ state }) => Object.assign(state.applied, { later: "kept" }),
  snapshot: ({ state }) => Object.assign(state.applied.snapshot, { later: "kept" }),
  attempt: ({ state }) => Object.assign(state.attempts[0], { later: "kept" }),
  "attempt's reasons": ({ state }) => state.attempts[0].reasons.push("kept"),
  history: ({ history }) => Object.assign(history[1], { later: "kept" }),
  "history's reasons": ({ history }) => history[1].reasons.push("kept"),
})) {
  test(`what a later release added to a record's ${place} survives a write`, (t) => {
    const w = failing();
    rewrite(w, change);
    w.apply({ name: "c" }, "failed");
    t.regex(JSON.stringify(w.resource), /kept/);
  });
}

test("a record whose rules hold a path that cannot be read is damaged", (t) => {
  const w = failing();
  rewrite(w, ({ state }) => state.applied.snapshot.rules.ignore.push("spec..x"));
  t.throws(() => decodeRecord(w.resource), { instanceOf: UnreadableRecord, message: /damaged/ });
});

test("a record that failed edits have filled still takes an earlier spec, or a small edit", (t) => {
  const spec = (n) => ({
    text: createHash("shake256", { outputLength: 240_000 }).update(String(n)).digest("base64"),
  });
  const w = world();
  w.apply(spec(0));
  let n = 0;
  t.throws(
    () => {
      while (n < 10) w.apply(spec(++n), "failed");
    },
    { instanceOf: RecordTooLarge },
  );
  const full = w.resource;
  for (const repair of [spec(0), spec(2), { text: "" }, { ...spec(n - 1), fixed: true }]) {
    w.resource = full;
    w.edit(repair);
    const plan = w.begin();
    t.is(plan.unfinished.length, n - 1);
    t.true(w.record.attempts.at(-1).snapshot.view.spec.text === repair.text);
    w.finish(plan);
    t.is(w.record.attempts.length, 0);
  }
});

test("after failed edits of a long string that compresses well, the applied spec is still taken", (t) => {
  const spec = (n) => ({ text: `${n}`.padEnd(512 * 1024, "x") });
  const w = world();
  w.apply(spec(0));
  let n = 0;
  t.throws(
    () => {
      while (n < 40) w.apply(spec(++n), "failed");
    },
    { instanceOf: RecordTooLarge },
  );
  w.edit(spec(0));
  const plan = w.begin();
  t.is(plan.unfinished.length, n - 1);
  w.finish(plan);
  t.is(w.record.attempts.length, 0);
});

test("a write compares no attempt that it leaves alone", (t) => {
  const w = world();
  for (let n = 0; n < 5; n++) w.apply({ text: String(n).repeat(20_000) }, n > 0 ? "failed" : "succeeded");
  const { record } = w;
  for (const { snapshot } of record.attempts) {
    Object.defineProperty(snapshot.view.spec, "text", { get: () => t.fail("an attempt's view was read") });
  }
  t.is(encodeRecord(record).spec.state, w.resource.spec.state);
});

test("pods that fail at one spec in turn add to neither the plan nor the record", (t) => {
  const w = failing();
  for (let pod = 2; pod < 12; pod++) {
    w.now += GRACE;
    const plan = w.begin({ on: `r${pod}` });
    t.is(plan.unfinished.length, 1);
    w.finish(plan, "failed", { on: `r${pod}` });
  }
  t.true(w.record.attempts.length <= 3);
});

for (const [title, prepare, restored] of [
  ["one attempt that has just begun", (w) => w.begin(), false],
  ["a failed attempt", (w) => w.finish(w.begin(), "failed"), true],
  ["a baseline", (w) => w.finish(w.begin()), true],
]) {
  test(`a record with ${title}, at generation 1, ${restored ? "came" : "did not come"} from a backup`, (t) => {
    const w = world();
    w.edit({ name: "a" });
    prepare(w);
    const at = (generation) => {
      const metadata = { generation, creationTimestamp: new Date(w.now).toISOString() };
      return decodeRecord({ ...encodeRecord(w.record), metadata }).restoredAt;
    };
    t.deepEqual([at(1), at(2)], [restored ? w.now : undefined, undefined]);
  });
}
