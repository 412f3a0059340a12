import test from "ava";
import { pino } from "pino";
import { checkedDeclaration } from "../../sidecar/api/declaration.ts";
import { Problems } from "../../sidecar/problems.ts";

const object = (properties) => ({ type: "object", properties });
const schema = object({ spec: object({ records: {} }) });

test("refused steps are a problem until steps of that kind are accepted", (t) => {
  const problems = new Problems(pino({ enabled: false }));
  const declare = (resource, path, metadata = {}) =>
    checkedDeclaration(
      { object: { metadata }, steps: [{ name: "a", on: [path] }] },
      schema,
      resource,
      problems,
    );

  t.throws(() => declare("zones.example.com", "spec.recrods"));
  declare("zones.example.com", "spec.recrods", { deletionTimestamp: "2027-01-01T10:00:00Z" });
  declare("others.example.com", "spec.records");
  t.deepEqual(problems.causes(), [{ code: "steps", resource: "zones.example.com" }]);
  t.regex(problems.list()[0], /spec.recrods is not in the schema; the nearest path is spec.records/);

  declare("zones.example.com", "spec.records");
  t.deepEqual(problems.list(), []);
});
