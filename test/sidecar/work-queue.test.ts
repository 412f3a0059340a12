import test from "ava";
import { Database } from "../../sidecar/store/database.ts";
import { storeIn } from "../../sidecar/store/store.ts";

/** A queue whose objects were evaluated with these results, and a function that gives the ones due at a time. */
function evaluated(evaluations) {
  const { queue } = storeIn(Database.inMemory());
  for (const [key, evaluation] of Object.entries(evaluations)) {
    queue.enqueue(key, "Widget");
    queue.saveEvaluation({ key, announced: null }, evaluation);
  }
  const dueAt = (now) =>
    queue
      .dueEvaluations("Widget", now, 10)
      .map(({ key }) => key)
      .sort();
  return { queue, dueAt };
}

test("the operator's first call schedules the periodic resyncs, and evaluates nothing before its time", (t) => {
  const { queue, dueAt } = evaluated({
    idle: {},
    resync: { onceServingAt: 50 },
    sooner: { evaluateAt: 20, onceServingAt: 50 },
    later: { evaluateAt: 90, onceServingAt: 50 },
  });
  t.deepEqual(dueAt(60), ["sooner"]);
  queue.startServing();
  t.deepEqual([dueAt(10), dueAt(20), dueAt(50)], [[], ["sooner"], ["later", "resync", "sooner"]]);
});

test("when another replica stops, only the objects with an open attempt are evaluated", (t) => {
  const { queue, dueAt } = evaluated({ idle: {}, open: { hasAttempts: true } });
  queue.evaluateAttempts();
  t.deepEqual(dueAt(0), ["open"]);
});
