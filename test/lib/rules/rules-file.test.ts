import test from "ava";
import { checkRules, listKeysOf, resolveSchema } from "../../../lib/diff/schema.ts";
import { parseRulesFile, rulesForTypes } from "../../../lib/rules/rules-file.ts";

const clean =
  "kinds:\n  - resource: buckets.demo.example.com\n    ignore: [spec.b, spec.a]\n    resyncAfter: 1h30m\n";
const entry = (lines) => `kinds:\n  - resource: buckets\n    ${lines}\n`;

test("a rules file gets its defaults, and its paths in order", (t) => {
  t.deepEqual(parseRulesFile(clean), [
    {
      resource: "buckets.demo.example.com",
      view: { include: [], ignore: ["spec.a", "spec.b"], redact: [], annotations: [], labels: [] },
      groups: {},
      resyncAfterMs: 5_400_000,
    },
  ]);
  t.deepEqual(rulesForTypes(["Buckets"]), parseRulesFile(entry("")));
});

for (const [title, text] of Object.entries({
  CRLF: clean.replaceAll("\n", "\r\n"),
  CR: clean.replaceAll("\n", "\r"),
  "a BOM": `\ufeff${clean}`,
  "comments and empty documents": `# rules\n---\n---\n${clean}---\n# end\n`,
  "an empty key": `${clean}    redact:\n    groups:\n`,
  "a version": `version: 1\n${clean}`,
  "merge keys":
    "kinds:\n  - <<: {ignore: [spec.a, spec.b], resyncAfter: 90m}\n    resource: buckets.demo.example.com\n",
  JSON: '{"kinds": [{"resource": "buckets.demo.example.com", "ignore": ["spec[\\"a\\"]", "spec.b"], "resyncAfter": "90m"}]}',
})) {
  test(`a file with ${title} reads like a clean one`, (t) =>
    t.deepEqual(parseRulesFile(text), parseRulesFile(clean)));
}

for (const [text, message] of [
  ["", /kinds: names nothing to track/],
  ["kinds: [", /not valid YAML: .* at line 1/],
  [clean.replace("resource: ", "resource:\u00a0"), /at line 2.*no-break spaces/],
  ["version: 2", /version: expected 1/],
  ["kinds: [{ignore: []}]", /kinds\[0\]\.resource: is required/],
  ["kinds: [{resource: secrets}]", /Secrets are never tracked/],
  ["kinds: [{resource: a}, {resource: A}]", /a is listed twice/],
  [entry("ignores: []"), /kinds\[0\]\.ignores: unknown field/],
  [entry("ignore: spec.a"), /kinds\[0\]\.ignore: expected Array/],
  [entry("ignore: [spec..a]"), /kinds\[0\]\.ignore\[0\]: cannot read the path/],
  [entry("include: [status.a]"), /include\[0\]: status.a is never part of a view/],
  [entry("redact: [metadata.labels.a]"), /redact\[0\]: .*cannot be redacted/],
  [entry("groups: {a: [5]}"), /groups\.a\[0\]: expected string/],
  [entry("annotations: [a*b]"), /annotations\[0\]: expected a key/],
  [entry("resyncAfter: 60"), /resyncAfter: "60" is not a duration/],
  [entry("resyncAfter: 0s"), /resyncAfter: must be at least 1s/],
  ["#".repeat(70_000), /limit of 64 KiB/],
]) {
  test(`a bad file is refused with ${message}`, (t) =>
    void t.throws(() => parseRulesFile(text), { message }));
}

const text = { type: "string" };
const port = {
  type: "object",
  properties: { port: { type: "integer" }, self: { $ref: "#/components/schemas/Port" } },
};
const ports = {
  type: "array",
  items: { allOf: [{ $ref: "#/components/schemas/Port" }] },
  "x-kubernetes-list-map-keys": ["port"],
};
const properties = {
  tier: text,
  ports,
  tags: { type: "object", additionalProperties: text },
  open: { "x-kubernetes-preserve-unknown-fields": true },
};
const schema = resolveSchema({ properties: { spec: { type: "object", properties } } }, { Port: port });

for (const [path, nearest] of [
  ["spec.ports[port=1].self.anything", undefined],
  ["spec.tags.any", undefined],
  ["spec.open.a[*].b", undefined],
  ["spec.teir", "spec.tier"],
  ["spec.ports.prot", "spec.ports[*].port"],
  ["spec.ports[name=a].port", "spec.ports[*].port"],
  ["spec.tier.deeper", "spec.tier"],
]) {
  test(`${path} is ${nearest ? `corrected to ${nearest}` : "allowed"}`, (t) => {
    const [rules] = parseRulesFile(entry(`ignore: ["${path}"]`));
    t.deepEqual(
      checkRules(rules, schema),
      nearest ? [`ignore: ${path} is not in the schema; the nearest path is ${nearest}`] : [],
    );
  });
}

test("list keys come from the schema", (t) => t.deepEqual(listKeysOf(schema), { "spec.ports": ["port"] }));
