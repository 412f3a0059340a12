import test from "ava";
import { placeStamp } from "../../../lib/api/placement.ts";
import { OPTIONAL_PARTS, readStamp, stateInStamp } from "../../../lib/api/stamp.ts";
import { fieldHash, fieldHashes, waitingFields } from "../../../lib/api/stamp-fields.ts";
import { stampConditions, stampField } from "../../../lib/api/stamp-patch.ts";
import { viewOf } from "../../../lib/diff/view.ts";
import { DEFAULT_VIEW_RULES } from "../../../lib/diff/view-rules.ts";

const APPLIED = { hash: "sha256:1", generation: 1, evidence: "reported" };
const STAMPS = ["Pending", "Applying", "Failed"].flatMap((state) => [
  { ...APPLIED, state, observedGeneration: 1, trigger: "t" },
  { ...APPLIED, state, observedGeneration: 2 },
  { hash: "", generation: undefined, evidence: "reported", state, observedGeneration: 1 },
]);
const FORMS = {
  field: (stamp, keeps) => ({ lastApplied: stampField(stamp, keeps) }),
  condition: (stamp, keeps) => ({ conditions: stampConditions(stamp, { keeps, required: [], now: 0 }) }),
};

for (const [place, statusOf] of Object.entries(FORMS)) {
  test(`every stamp is read back from its ${place}`, (t) => {
    for (const stamp of [
      APPLIED,
      { ...APPLIED, trigger: "t" },
      { ...APPLIED, evidence: "inferred" },
      ...STAMPS,
    ])
      t.deepEqual(readStamp({ status: statusOf(stamp, OPTIONAL_PARTS) }), stamp);
  });

  test(`unfinished work never reads as applied from a ${place} without the optional parts`, (t) => {
    for (const stamp of STAMPS) {
      const state = stateInStamp(readStamp({ status: statusOf(stamp, []) }), stamp.observedGeneration);
      t.is(state, stamp.generation === stamp.observedGeneration ? stamp.state : "Pending");
    }
  });
}

test("a failure is over once the spec is edited, or a success is patched over it", (t) => {
  const failed = { ...APPLIED, state: "Failed", observedGeneration: 2 };
  t.is(stateInStamp(failed, 3), "Pending");
  t.is(stateInStamp(readStamp({ status: { lastApplied: { ...failed, generation: 2 } } }), 2), "Applied");
});

test("a field's hash is fixed, whatever the order of its keys", (t) => {
  t.is(fieldHash({ b: 2, a: 1 }), "43258cff783fe703");
});

const SPEC = { name: "a", roles: [{ name: "r", pin: "1" }], note: "n" };
for (const [when, rules, generation, spec, waiting] of [
  ["nothing changed", {}, 1, SPEC, []],
  ["an edit was reverted", {}, 3, SPEC, []],
  [
    "fields were changed, added and removed",
    {},
    2,
    { name: "b", roles: SPEC.roles, constructor: 1 },
    ["constructor", "name", "note"],
  ],
  ["a restore brought another spec", {}, 1, { ...SPEC, name: "b" }, ["name"]],
  ["a redacted value cannot have changed", { redact: ["spec.roles[*].pin"] }, 1, SPEC, []],
  ["a redacted value may have changed", { redact: ["spec.roles[*].pin"] }, 2, SPEC, ["roles"]],
  ["the rules include a field in part", { include: ["spec.name", "spec.roles[*].name"] }, 1, SPEC, []],
]) {
  test(`[${waiting}] wait when ${when}`, (t) => {
    const all = { ...DEFAULT_VIEW_RULES, ...rules };
    const fields = fieldHashes(viewOf({ spec: SPEC }, all).view, all);
    t.deepEqual(waitingFields({ metadata: { generation }, spec }, { ...APPLIED, fields }), waiting);
    t.is("roles" in fields, Object.keys(rules).length === 0);
  });
}

test("without fields in the stamp, it cannot be told which wait", (t) => {
  t.is(waitingFields({ metadata: { generation: 2 }, spec: SPEC }, APPLIED), undefined);
});

test("a trigger is kept only where its state is", (t) => {
  const object = (properties) => ({ type: "object", properties });
  const [text, integer] = [{ type: "string" }, { type: "integer" }];
  const keeps = (more) => {
    const lastApplied = object({ hash: text, generation: integer, evidence: text, ...more });
    return placeStamp("auto", {
      statusSubresource: true,
      schema: object({ status: object({ lastApplied }) }),
    }).keeps;
  };
  t.deepEqual(keeps({ trigger: text, fields: { type: "object" } }), []);
  t.deepEqual(keeps({ trigger: text, state: text, observedGeneration: integer }), OPTIONAL_PARTS.slice(1));
});
