import test from "ava";
import { KIND_CHECKS } from "../../../cmd/doctor/kind-checks.ts";
import { says } from "../../lib/status/conditions.ts";

for (const [result, when, blind] of [
  ["warning", "no sidecar tracks the type", undefined],
  ["skipped", "a sidecar may run unseen", "you may not list leases"],
]) {
  test(`tracking gives ${result} when ${when}`, async (t) => {
    t.like((await KIND_CHECKS.tracking({ blind }))[0], { result });
  });
}

test("inference counts as applied all that status shows so, and says how many name no generation", async (t) => {
  const objects = ["Ready=True@1", "Ready=True", "Ready=False:Failed"].map((text) => ({
    apiVersion: "a.example.com/v1",
    kind: "A",
    metadata: { name: "a", generation: 1 },
    status: says(text),
  }));
  const [{ message }] = await KIND_CHECKS.inference({ sample: async () => ({ objects }) });
  t.regex(message, /shows 2 of 3 objects applied, 1 of them only until the first edit$/);
});
