import test from "ava";
import { heldReadyController } from "../../sidecar/controllers/held-ready.ts";
import { Database } from "../../sidecar/store/database.ts";
import { storeIn } from "../../sidecar/store/store.ts";
import { withSteps } from "../lib/plan/with-steps.ts";

test("Ready is corrected at once if it names the generation of a held edit, and otherwise after a pause", (t) => {
  const w = withSteps();
  w.annotate("kubectl-reconcile.dev/window", "manual");
  w.change({ image: "v2" });
  w.pass();
  const { dueAt } = heldReadyController({ store: storeIn(Database.inMemory()) });
  const dueFor = (statusGeneration) =>
    dueAt({
      kind: { placement: { place: "field" } },
      key: "b",
      record: w.record,
      cached: { observed: { ...w.observed, statusGeneration }, readyByLibrary: true, changedAt: 1_000 },
    });
  t.deepEqual([dueFor(1), dueFor(2)], [3_000, { urgentAt: 1_000 }]);
});
