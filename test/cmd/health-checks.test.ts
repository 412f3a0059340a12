import { Environment } from "@marcbachmann/cel-js";
import test from "ava";
import fengari from "fengari";
import { healthChecks } from "../../cmd/doctor/health-checks.ts";
import { OPTIONAL_PARTS, readStamp, stateInStamp } from "../../lib/api/stamp.ts";
import { stampConditions, stampField } from "../../lib/api/stamp-patch.ts";

const type = { group: "demo.example.com", version: "v1", kind: "Bucket", plural: "buckets" };

/** In Flux's order. */
function flux(place, object) {
  const [{ failed, current }] = healthChecks("flux", [{ type, place }]).spec.healthCheckExprs;
  const cel = new Environment({ enableOptionalTypes: true, unlistedVariablesAreDyn: true });
  const values = JSON.parse(JSON.stringify(object), (_, value) =>
    typeof value === "number" ? BigInt(value) : value,
  );
  return cel.evaluate(failed, values)
    ? "Degraded"
    : cel.evaluate(current, values)
      ? "Healthy"
      : "Progressing";
}

function luaOf(value) {
  if (typeof value !== "object") return JSON.stringify(value);
  const entries = Object.entries(value).filter(([, child]) => child !== undefined);
  return `{${entries.map(([key, child]) => `${Array.isArray(value) ? "" : `${key}=`}${luaOf(child)}`)}}`;
}

function argoCd(place, object) {
  const script = healthChecks("argocd", [{ type, place }]).data[
    "resource.customizations.health.demo.example.com_Bucket"
  ];
  const { lua, lauxlib, lualib, to_luastring } = fengari;
  const state = lauxlib.luaL_newstate();
  lualib.luaL_openlibs(state);
  if (lauxlib.luaL_dostring(state, to_luastring(`obj = ${luaOf(object)}\n${script}`)))
    throw new Error(lua.lua_tojsstring(state, -1));
  lua.lua_getfield(state, -1, to_luastring("status"));
  return lua.lua_tojsstring(state, -1);
}

const applied = (generation, more = {}) => ({ hash: "sha256:a", generation, evidence: "reported", ...more });

// The object is at generation 2.
const STAMPS = [
  ["Healthy", "this generation is applied", applied(2)],
  ["Healthy", "that is inferred", applied(2, { evidence: "inferred" })],
  ["Healthy", "a trigger has succeeded", applied(2, { trigger: "t" })],
  ["Progressing", "the last generation is applied", applied(1)],
  ["Progressing", "a trigger of the last generation has succeeded", applied(1, { trigger: "t" })],
  ["Progressing", "the stamp was restored", applied(7)],
  ["Progressing", "the operator is at work", applied(1, { state: "Applying", observedGeneration: 2 })],
  ["Progressing", "it works on an annotation", applied(2, { state: "Applying", observedGeneration: 2 })],
  ["Progressing", "the last generation failed", applied(1, { state: "Failed", observedGeneration: 1 })],
  ["Degraded", "this generation failed", applied(1, { state: "Failed", observedGeneration: 2 })],
  ["Degraded", "work on an annotation failed", applied(2, { state: "Failed", observedGeneration: 2 })],
  [
    "Degraded",
    "nothing was ever applied",
    { hash: "", evidence: "reported", state: "Failed", observedGeneration: 2 },
  ],
];

for (const [expected, when, stamp] of STAMPS) {
  test(`Flux and Argo CD say ${expected} when ${when}`, (t) => {
    for (const keeps of [OPTIONAL_PARTS, []]) {
      const statuses = {
        field: { lastApplied: stampField(stamp, keeps) },
        condition: {
          conditions: [
            { type: "Ready", status: "True" },
            ...stampConditions(stamp, { keeps, required: [], now: 0 }),
          ],
        },
      };
      for (const [place, status] of Object.entries(statuses)) {
        const object = { metadata: { generation: 2 }, status };
        // A schema with room for less may hide a failure, and the checks then say what the plugin does.
        const inPlugin =
          { Applied: "Healthy", Failed: "Degraded" }[stateInStamp(readStamp(object), 2)] ?? "Progressing";
        const wanted = keeps.length > 0 ? expected : inPlugin;
        t.deepEqual([flux(place, object), argoCd(place, object)], [wanted, wanted], `${place}, ${keeps}`);
      }
    }
  });
}

test("an object with no stamp is Progressing", (t) => {
  const object = { metadata: { generation: 1 }, status: {} };
  t.deepEqual(
    [flux("field", object), flux("condition", object), argoCd("field", { metadata: object.metadata })],
    Array(3).fill("Progressing"),
  );
});

test("a failure that a later success left in the stamp does not count", (t) => {
  const object = {
    metadata: { generation: 2 },
    status: { lastApplied: applied(2, { state: "Failed", observedGeneration: 2 }) },
  };
  t.deepEqual([flux("field", object), argoCd("field", object)], ["Healthy", "Healthy"]);
});

test("a type with no place for the stamp gets no check that could never pass", (t) => {
  t.throws(() => healthChecks("flux", [{ type, place: "none" }]), {
    message: /buckets.demo.example.com has no place/,
  });
});
