import test from "ava";
import { knownAfter, noticeOf } from "../../../lib/plan/announce.ts";
import { GRACE, world } from "./operator.ts";

/** A review of the object as `observed` shows it, when the operator knows of `need`. */
function review(w, observed, need, nudge = null) {
  const replica = { operator: "op", id: "r1", now: w.now, rules: w.rules, graceMs: GRACE, servingSince: 0 };
  const situation = { record: w.record, memo: {}, observed, origin: "created" };
  return noticeOf(situation, { need, nudge, announced: 1 }, replica);
}

test("work is announced once, and neither its begin nor its failure announces it again", (t) => {
  const w = world();
  w.apply({ name: "a" });
  w.edit({ name: "b" });
  const { announce, need } = review(w, w.observed, null);
  t.true(announce);
  const plan = w.begin();
  t.is(knownAfter(plan, w.observed), need);
  w.finish(plan, "failed");
  t.false(review(w, w.observed, need).announce);
  t.true(review(w, w.observed, need, "if-needed").announce);
});

test("an annotation that is set, reverted and set again between two reviews is announced again", (t) => {
  const w = world({ annotations: ["note"] });
  w.apply({ name: "a" });
  const reverted = w.observed;
  w.object.metadata.annotations = { note: "x" };
  const annotated = w.observed;
  t.true(review(w, annotated, null).announce);
  w.object.metadata.annotations = {};
  const plan = w.begin();
  t.is(plan.action, "none");
  t.true(review(w, annotated, knownAfter(plan, reverted)).announce);
});
