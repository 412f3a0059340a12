// A window together with something else: a redo, an approval or a crash.
import test from "ava";
import { WINDOW_ANNOTATION } from "../../../lib/api/annotations.ts";
import { withSteps } from "./with-steps.ts";

function withWindow() {
  const w = withSteps();
  w.annotate(WINDOW_ANNOTATION, "manual");
  return w;
}

const approveEdit = (w) => {
  w.change({ image: "v2" });
  w.pass();
  w.approve();
};

for (const [title, begin] of [
  [
    "waits after a redo, as one that always runs does",
    (w) => w.finish(w.plan({ redo: ["restart"] }), "pending", { step: "restart", waiting: true }),
  ],
  [
    "was approved for other values, and failed",
    (w) => {
      approveEdit(w);
      w.failAt("restart");
    },
  ],
]) {
  for (const [what, change] of [
    ["an edit", (w) => w.change({ image: "v3" })],
    ["an edit that another step shares", (w) => w.change({ image: "v3", roles: [{ name: "bob" }] })],
    ["a release", (w) => w.release({ restart: { version: "2" } })],
  ]) {
    test(`${what} waits for the window of a step that ${title}`, (t) => {
      const w = withWindow();
      w.turn = true;
      begin(w);
      change(w);
      for (const _ of [1, 2, 3]) t.regex(w.pass(), /\/ restart \(window\)$/);
      t.is(w.state(), "Pending");
      w.approve();
      t.deepEqual([w.pass(), w.pass(), w.state()], ["update: restart", "none", "Applied"]);
    });
  }
}

test("taking back an edit whose step has failed needs no window", (t) => {
  const w = withWindow();
  approveEdit(w);
  w.failAt("restart");
  w.change({ image: "v1" });
  t.is(w.pass(), "update: restart");
});

test("an object is not applied while a step that may have run for other values waits for its window", (t) => {
  const w = withSteps();
  w.change({ name: "b", image: "v2" });
  w.plan({ on: "killed" });
  w.annotate(WINDOW_ANNOTATION, "manual");
  w.change({ image: "v1" });
  t.deepEqual([w.pass(), w.state()], ["update: database, seed / restart (window)", "Pending"]);
});

test("an edit that takes the place of a doubt waits for the window, though the step had begun before", (t) => {
  const w = withSteps({ steps: { seed: { disruptive: true } } });
  w.change({ rows: 2 });
  w.failAt("seed");
  w.change({ rows: 1 });
  t.is(w.pass(), "paused / seed (doubt)");
  w.annotate(WINDOW_ANNOTATION, "manual");
  w.change({ rows: 3 });
  for (const _ of [1, 2]) t.is(w.pass(), "paused / seed (window)");
});
