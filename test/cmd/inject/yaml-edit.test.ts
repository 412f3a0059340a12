import test from "ava";
import fc from "fast-check";
import { parse, stringify } from "yaml";
import { editYaml } from "../../../cmd/inject/yaml-edit.ts";
import { KUBECTL_YAML } from "../../../lib/kube/yaml.ts";

const text = fc.constantFrom(
  "a",
  "on",
  "y",
  "0644",
  "1_000",
  "1e3",
  "0o7",
  "~",
  "",
  "a #b",
  "x: y",
  "two\nlines\n",
  "$&",
  "<<",
  "12:30",
);
const key = fc.constantFrom("name", "b", "c", "d", "on");
const { map, value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    text,
    fc.nat(9),
    fc.constant(null),
    tie("map"),
    fc.array(tie("value"), { maxLength: 3 }),
  ),
  map: fc.dictionary(key, tie("value"), { minKeys: 1, noNullPrototype: true }),
}));
const style = fc.record({
  indent: fc.constantFrom(2, 4),
  indentSeq: fc.boolean(),
  compat: fc.constant("yaml-1.1"),
});

test("any edit of any document reads, as kubectl reads it, as the wanted value", (t) => {
  const property = fc.property(map, map, style, (old, wanted, options) => {
    t.deepEqual(parse(editYaml(stringify(old, options), wanted), KUBECTL_YAML), wanted);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("adding to a list and to its map, then taking both away, gives back the same text", (t) => {
  const item = map.map((fields) => ({ ...fields, name: "old" }));
  const property = fc.property(map, item, value, style, (rest, first, added, options) => {
    const old = { spec: { ...rest, list: [first] } };
    const before = `# top\n${stringify(old, options)}# bottom\n`;
    const edited = editYaml(before, { spec: { ...rest, list: [first, { name: "new" }], added } });
    t.is(editYaml(edited, old), before);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
