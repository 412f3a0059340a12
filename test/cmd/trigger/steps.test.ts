import test from "ava";
import { stepsToAsk } from "../../../cmd/actions/trigger/steps.ts";
import { TRIGGER_ANNOTATION } from "../../../lib/api/annotations.ts";

const token = "2027-01-01T10:00:00Z steps=seed";
const object = { metadata: { annotations: { [TRIGGER_ANNOTATION]: token } } };
const declared = { steps: [{ name: "seed" }, { name: "roles" }] };

for (const [title, attempt, expected] of [
  ["repeats the steps of a token that no attempt has taken up", {}, ["seed", "roles"]],
  ["leaves out those of a token that a failing attempt has taken up", { trigger: token }, ["roles"]],
]) {
  test(`a trigger ${title}`, (t) => {
    const record = { declared, confirmed: 1, attempts: [{ begun: 2, outcome: "failed", ...attempt }] };
    t.deepEqual(stepsToAsk([{ record }], object, ["roles"]), expected);
  });
}
