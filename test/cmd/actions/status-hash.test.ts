import test from "ava";
import { hasAnswered, statusHash } from "../../../cmd/actions/status-hash.ts";

const wrote = (manager, time, part = "f:status") => ({ manager, time, fieldsV1: { [part]: {} } });
const OPERATOR = wrote("operator", "2027-01-01T00:00:00Z");
const LATER = "2027-01-01T00:05:00Z";
const object = (status = {}, managedFields = [OPERATOR]) => ({
  metadata: { managedFields },
  status: { phase: "Running", ...status },
});
const stamped = (evidence) =>
  object({ lastApplied: { hash: "sha256:a", evidence } }, [OPERATOR, wrote("reconcile-sidecar", LATER)]);
const withSteps = (rollout) => ({ record: { declared: {} }, tracker: { kind: { rules: { rollout } } } });

for (const [what, item, isAnswer] of [
  ["another status", { object: object({ version: "2" }) }, true],
  ["a status that went back to what it was", { object: object({}, [wrote("operator", LATER)]) }, true],
  ["a spec that the operator reports as applied", { object: stamped("reported") }, true],
  ["a stamp that the sidecar inferred", { object: stamped("inferred") }, false],
  ["a stamp in a condition", { object: object({ conditions: [{ type: "LastApplied" }] }) }, false],
  ["an edit of the spec", { object: object({}, [OPERATOR, wrote("editor", LATER, "f:spec")]) }, false],
  ["silence under a sidecar that paces", { object: object(), ...withSteps("paced") }, true],
  ["silence under one that does not", { object: object(), ...withSteps("immediate") }, false],
]) {
  test(`${what} is ${isAnswer ? "an" : "no"} answer`, (t) => {
    t.is(hasAnswered(item, statusHash(object())), isAnswer);
  });
}
