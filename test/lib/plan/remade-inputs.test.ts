import test from "ava";
import { withSteps } from "./with-steps.ts";

const reading = (value, seed = {}) => ({
  seed: { inputs: { dump: value }, ...seed },
  password: { inputs: { secret: value } },
});
const applied = (seed?) => withSteps({ steps: reading("keyed:dump:01:aa", seed) });

test("a Secret that is made again is a doubt for the seed, which a skip ends", (t) => {
  const w = applied();
  w.release(reading("keyed:dump:02:bb"));
  t.deepEqual([w.pass(), w.pass()], ["update: password / seed (doubt)", "paused / seed (doubt)"]);
  w.approve({ skip: true });
  t.notRegex(w.pass(), /seed/);
  t.deepEqual([w.pass(), w.state()], ["none", "Applied"]);
});

test("the seed's check answers that doubt", (t) => {
  const w = applied({ doneIf: true });
  w.release(reading("keyed:dump:02:bb", { doneIf: true }));
  t.deepEqual([w.pass(), w.pass()], ["update: seed?, password", "none"]);
});

for (const [title, value, before = () => {}] of [
  ["its content changes", "keyed:dump:01:bb"],
  ["it reads another Secret", "keyed:other:02:bb"],
  ["its field is edited too", "keyed:dump:02:bb", (w) => w.change({ rows: 2 })],
  [
    "it had failed for new content before the Secret was made again",
    "keyed:dump:02:cc",
    (w) => {
      w.release(reading("keyed:dump:01:bb"));
      w.failAt("seed");
    },
  ],
  [
    "the content changes after the doubt began",
    "keyed:dump:02:cc",
    (w) => {
      w.release(reading("keyed:dump:02:bb"));
      w.pass();
    },
  ],
]) {
  test(`the seed runs if ${title}`, (t) => {
    const w = applied();
    before(w);
    w.release(reading(value));
    t.deepEqual([w.pass(), w.pass()], ["update: seed, password", "none"]);
  });
}
