// What is shown of held steps and of a wait, from records that the planner made.
import test from "ava";
import { judgeApplied } from "../../../cmd/actions/wait/applied.ts";
import { whyText } from "../../../cmd/render/status.ts";
import { WINDOW_ANNOTATION } from "../../../lib/api/annotations.ts";
import { assess } from "../../../lib/status/assess.ts";
import { needsAttention } from "../../../lib/status/attention.ts";
import { HOUR, world } from "../plan/operator.ts";
import { tracker } from "./fixtures.ts";

const config = { name: "config", on: ["spec.size"] };
const restart = { name: "restart", on: ["spec.image"], disruptive: true };
const seed = { name: "seed", on: ["spec.data"], resyncAfter: "never" };

function appliedWith(steps, metadata = {}) {
  const w = world({ rollout: "paced" });
  Object.assign(w.object.metadata, metadata);
  w.edit({ size: 1, image: "a", data: "a" });
  w.finish(w.begin({ steps }));
  return w;
}

/** An hour later, as: the state, the health, `!` if it is a problem, and what `wait` would end with. */
function shown(w) {
  const now = w.now + HOUR;
  const tracked = tracker({ renewedAt: now });
  tracked.kind.rules = w.rules;
  const item = assess({ object: w.object, record: w.record, tracker: tracked }, now);
  const { state, health } = item.assessment;
  const marks = [
    state,
    health.health,
    needsAttention(item.assessment, now) && "!",
    judgeApplied(item, now, {}).outcome,
  ];
  return `${marks.filter(Boolean).join(" ")}: ${whyText(item, now)}`;
}

test("an edit that waits for its window is Pending with the next opening, and no problem", (t) => {
  const w = appliedWith([config, restart], { annotations: { [WINDOW_ANNOTATION]: "0 2 1 6 * for 2h" } });
  w.edit({ size: 1, image: "b", data: "a" });
  w.begin({ steps: [config, restart] });
  t.regex(
    shown(w),
    /^Pending timed out: step restart waits for its window, which opens at 2027-06-01T02:00:00Z$/,
  );
});

test("a doubt is Pending with its reason, and a problem", (t) => {
  const w = appliedWith([seed]);
  w.edit({ size: 2, image: "a", data: "a" });
  w.begin({ steps: [seed] });
  t.regex(
    shown(w),
    /^Pending ! timed out: step seed must not be repeated, and may be done: a field that no step names/,
  );
});

test("a release's held work leaves the object Applied", (t) => {
  const w = appliedWith([config, restart]);
  w.begin({ steps: [config, { ...restart, version: "2" }] });
  t.is(shown(w), "Applied succeeded: step restart waits for its turn in the rollout");
});

test("a step that waits shows its reason as Progressing", (t) => {
  const w = appliedWith([config]);
  w.edit({ size: 2, image: "a", data: "a" });
  w.finish(w.begin({ steps: [config] }), "pending", {
    step: "config",
    message: "1 of 2 pods are ready",
    waiting: true,
  });
  t.regex(shown(w), /^Applying Progressing ! timed out: step config .*: 1 of 2 pods are ready$/);
});
