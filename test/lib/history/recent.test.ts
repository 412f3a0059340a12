import test from "ava";
import { changesSince } from "../../../lib/history/recent.ts";
import { EMPTY_ROW } from "../../../lib/history/timeline.ts";
import { config, minute, time, wrote } from "./writes.ts";

test("the timeline has each change once, and no resync or write of a status", (t) => {
  const object = config([
    wrote("editor", 20),
    wrote("scaler", 20),
    { ...wrote("operator", 40), subresource: "status" },
  ]);
  const row = (at, more) => ({ ...EMPTY_ROW, outcome: "applied", at: minute(at), ...more });
  const recorded = [row(25, { action: "update", managers: ["editor"] }), row(26, { action: "resync" })];
  const fetched = [5, 30].map((at) => ({ revision: `main@${at}`, outcome: "applied", at: minute(at) }));
  t.deepEqual(
    changesSince(minute(10), object, { recorded, fetched }).map(({ source, at, managers }) => [
      source,
      at,
      managers,
    ]),
    [
      ["record", minute(25), ["editor"]],
      ["flux", minute(30), []],
      ["managedFields", minute(20), ["scaler"]],
    ],
  );
});

test("a manager's write may have been to the metadata that it owns", (t) => {
  const fieldsOf = (owned) => {
    const managedFields = [wrote("kubectl-patch", 5, { "f:data": { "f:key": {} }, "f:metadata": owned })];
    return changesSince(minute(1), { metadata: { creationTimestamp: time(0), managedFields } })[0].fields;
  };
  t.deepEqual(fieldsOf({ "f:finalizers": {} }), ["data.key", "metadata.finalizers"]);
  const applied = { ".": {}, "f:kubectl.kubernetes.io/last-applied-configuration": {} };
  t.deepEqual(fieldsOf({ "f:annotations": applied }), ["data.key"]);
});
