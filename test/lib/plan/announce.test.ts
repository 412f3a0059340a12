import test from "ava";
import { announcementOf, knownAfter } from "../../../lib/plan/announce.ts";
import { decide } from "../../../lib/plan/decide.ts";
import { GRACE, world } from "./operator.ts";

/** An evaluation of the object as `observed` shows it, when the operator knows of `need`. */
function evaluate(w, observed, need, reannounce = null) {
  const replica = { operator: "op", id: "r1", now: w.now, rules: w.rules, graceMs: GRACE, servingSince: 0 };
  const decisionInput = { record: w.record, localState: {}, observed, origin: "created" };
  return announcementOf(decide(decisionInput, replica), { need, reannounce, announced: 1 });
}

test("work is announced once, and neither its begin nor its failure announces it again", (t) => {
  const w = world();
  w.apply({ name: "a" });
  w.edit({ name: "b" });
  const { announce, need } = evaluate(w, w.observed, null);
  t.true(announce);
  const plan = w.begin();
  t.is(knownAfter(plan, w.observed), need);
  w.finish(plan, "failed");
  t.false(evaluate(w, w.observed, need).announce);
  t.true(evaluate(w, w.observed, need, "if-needed").announce);
});

test("an annotation that is set, reverted and set again between two evaluations is announced again", (t) => {
  const w = world({ annotations: ["note"] });
  w.apply({ name: "a" });
  const reverted = w.observed;
  w.object.metadata.annotations = { note: "x" };
  const annotated = w.observed;
  t.true(evaluate(w, annotated, null).announce);
  w.object.metadata.annotations = {};
  const plan = w.begin();
  t.is(plan.action, "none");
  t.true(evaluate(w, annotated, knownAfter(plan, reverted)).announce);
});
