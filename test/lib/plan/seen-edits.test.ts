import test from "ava";
import { infer } from "../../../lib/plan/background.ts";
import { withEdits } from "../../../lib/plan/seen-edits.ts";
import { decodeRecord, encodeRecord } from "../../../lib/record/codec.ts";
import { emptyRecord } from "../../../lib/record/record.ts";
import { world } from "./operator.ts";

/** An object whose operator never calls. Generation N is made at time N, by the manager `writer-N`. */
function unmodified(spec) {
  const w = world();
  const options = { now: 1e6, origin: "created", statusSubresource: true };
  let edits = [];
  const self = {
    record: emptyRecord("op", w.observed.subject),
    edit(next) {
      w.edit(next);
      const { snapshot } = w.observed;
      const managedFields = [{ manager: `writer-${snapshot.generation}`, fieldsV1: { "f:spec": {} } }];
      edits.push({ snapshot, at: snapshot.generation, managedFields });
      return self;
    },
    write(verdict) {
      const next = verdict
        ? infer(self.record, w.observed, { verdict, why: "" }, { ...options, edits })
        : withEdits(self.record, edits, options);
      self.record = decodeRecord(encodeRecord(next));
      edits = edits.slice(-1);
      return self;
    },
    restart() {
      edits = [];
      return self;
    },
    rows: () =>
      self.record.history.map(({ at, outcome, managers, changes }) =>
        [
          at,
          outcome,
          managers,
          ...changes.map((change) => `${change.path} ${change.old}>${change.new}`),
        ].join(" "),
      ),
  };
  return self.edit(spec).write("applied");
}

const ROLLED_BACK = [
  "1 succeeded writer-1",
  "2 pending writer-2 spec.image good>bad",
  "3 succeeded writer-3 spec.image bad>good",
];

for (const [title, between] of [
  ["was written before it", (object) => object.write()],
  ["is written together with it", (object) => object],
  ["was written before a restart", (object) => object.write().restart()],
]) {
  test(`an edit without a verdict and its rollback keep their times and writers, if the edit ${title}`, (t) => {
    const object = between(unmodified({ image: "good" }).edit({ image: "bad" }));
    t.deepEqual(object.edit({ image: "good" }).write("applied").rows(), ROLLED_BACK);
    t.is(object.record.applied.snapshot.generation, 3);
  });
}

test("an edit moves no baseline, and a later verdict leaves its time alone", (t) => {
  const object = unmodified({ image: "good" }).edit({ image: "bad" }).write();
  t.is(object.record.applied.snapshot.generation, 1);
  t.is(object.write("failed").rows()[1], "2 failed writer-2 spec.image good>bad");
  t.deepEqual(object.write("applied").rows().slice(1), ["2 succeeded writer-2 spec.image good>bad"]);
});

test("two rotations of a password without a verdict are two changes", (t) => {
  const object = unmodified({ password: "one" })
    .edit({ password: "two" })
    .write()
    .edit({ password: "six" })
    .write();
  t.deepEqual(
    object.rows().slice(1),
    [2, 3].map((n) => `${n} pending writer-${n} spec.password (hidden)>(hidden)`),
  );
});

test("scaling pushes no other edit out, whether it comes in a run or between them", (t) => {
  const object = unmodified({ image: "v0", replicas: 1 });
  let replicas = 1;
  for (let version = 1; version <= 19; version++) {
    object.edit({ image: `v${version}`, replicas }).write("applied");
    for (let step = 0; step < 4; step++) {
      object.edit({ image: `v${version}`, replicas: ++replicas }).write(step % 2 ? "applied" : undefined);
    }
  }
  const { history } = object.record;
  t.is(object.rows().filter((row) => row.includes("spec.image")).length, 19);
  t.true(history.length <= 42);
  t.like(history[2], { count: 4, first: { generation: 3 }, generation: 6, changes: [{ old: 1, new: 5 }] });
  t.is(
    history.reduce((sum, { count }) => sum + count, 0),
    1 + 19 * 5,
  );
});

test("scaling pushes no other edit out for an operator that calls", (t) => {
  const w = world();
  w.apply({ image: "a", replicas: 0 });
  for (let replicas = 0; replicas < 50; replicas++) w.apply({ image: "b", replicas });
  t.is(w.record.history.length, 20);
  t.like(w.record.history[1].changes[0], { path: "spec.image", old: "a", new: "b" });
});

test("a fight that is too quick for verdicts pushes no other edit out", (t) => {
  const object = unmodified({ image: "a", tier: "x" }).edit({ image: "b", tier: "x" });
  for (let round = 0; round < 50; round++) object.edit({ image: "b", tier: round % 2 ? "x" : "X" });
  t.is(object.write().rows()[1], "2 pending writer-2 spec.image a>b");
  t.true(object.record.history[2].flapping);
});

test("history keeps 20 revisions: the last that was applied, and the newest edits", (t) => {
  const object = unmodified({ image: "v1" });
  for (let version = 2; version <= 30; version++) object.edit({ image: `v${version}` });
  t.deepEqual(
    [object.write().rows().length, ...object.record.history.slice(0, 2).map(({ generation }) => generation)],
    [20, 1, 12],
  );
});
