import test from "ava";
import fc from "fast-check";
import { stringify } from "yaml";
import { parseManifests } from "../../../../lib/kube/manifests.ts";
import { PRINTED_YAML, parseYamlDocuments, printYaml } from "../../../../lib/kube/yaml.ts";

const thing = (name, more = {}) => ({ apiVersion: "v1", kind: "Thing", metadata: { name }, ...more });
const list = (...items) => ({ apiVersion: "v1", items, kind: "List", metadata: { resourceVersion: "" } });
const printed = (value, indentSeq = false) => stringify(value, { ...PRINTED_YAML, indentSeq });
const [a, b] = [thing("a"), thing("b")];
const slice = (name) => ({ addressType: name, ...thing(name), ports: [] });

for (const [what, parts, objects] of [
  ["two Lists", [list(a), list(b)], [a, b]],
  ["an empty List and an object", [list(), a, b], [a, b]],
  ["objects with different fields", [thing("a", { spec: 1 }), thing("b", { data: 2 })]],
  ["objects with a field before apiVersion", [a, slice("b"), slice("c")]],
  ["objects that start with their kind", [a, { kind: "Thing", ...b }]],
]) {
  test(`${what}, appended with no separator, are all read`, (t) => {
    t.deepEqual(parseManifests(parts.map((part) => printed(part)).join(""), "file"), objects ?? parts);
  });
}

const yaml = printed(list(a));
const json = `${JSON.stringify(list(a), undefined, 4)}\n`;
const forbidden = 'Error from server (NotFound): pods "x" not found\n';
for (const [what, text, message] of [
  ["a prompt", `ops@host:~$ kubectl get all -o yaml\n${yaml}`, /line 1: this is a shell prompt/],
  [
    "root's prompt before JSON",
    `[root@node ~]# k get all -o json\n${json}`,
    /line 1: this is a shell prompt/,
  ],
  ["a prompt at the end", `${yaml}ops@host:~$ `, /line 10: this is a shell prompt/],
  ["a prompt after JSON", `${json}$ `, /line 17: this is a shell prompt/],
  ["PowerShell's prompt", `PS C:\\ops> kubectl get all\n${yaml}`, /line 1: this is a shell prompt/],
  ["a fence", `\n\`\`\`json\n${json}\`\`\`\n`, /line 2: this is a Markdown code fence/],
  ["describe's text", "Name:         a\nNamespace:    shop\n", /line 1: .*kubectl describe/],
  ["a table", "NAME   READY\na      1/1\n", /line 1: this is a table/],
  ["an error that is valid YAML", yaml + forbidden, /line 10: this is an error of kubectl's/],
  ["an error after JSON", json + forbidden, /line 17: this is an error of kubectl's/],
  ["a warning before JSON", `Warning: v1 Thing is deprecated\n${json}`, /line 1: this is a warning/],
  ["no-break spaces", printed(a).replace("  name", "\u00a0 name"), /line 4: it has no-break spaces/],
  ["a comment in JSON", `// saved\n${json}`, /line 1: this is a comment/],
  ["a lost indent", "apiVersion: v1\n  kind: Thing\n", /line 1: this line is indented less/],
  [
    "an object that starts with metadata",
    `${printed(a)}metadata: {}\nkind: B\n`,
    /line 6: this is a second kind/,
  ],
  ["an error in a later item", printed(list(a, b)).replace("name: b", "name: [b"), /line 1[01]: /],
  [
    "a long JSON that is cut",
    JSON.stringify(list(thing("a", { spec: "x".repeat(2 ** 21) }))).slice(0, -9),
    /ends too soon/,
  ],
  ["nesting without end", `${printed(a)}spec: ${"[".repeat(50_000)}`, /^file, line \d+: /],
]) {
  test(`${what} is refused, with the line and the cause`, (t) => {
    t.throws(() => parseManifests(text, "file"), { message });
  });
}

test("a prompt or a fence in a value is text", (t) => {
  const object = thing("a", { spec: "```\n$ kubectl get pods\nkind: Other\n- item\n" });
  t.deepEqual(parseManifests(printed(list(object, object)), "file"), [object, object]);
});

test("an item may use the anchor of another", (t) => {
  const text =
    "kind: List\nitems:\n- &a {apiVersion: v1, kind: Thing, metadata: {name: a}}\n- <<: *a\n  spec: 1\n";
  t.deepEqual(parseManifests(text, "file"), [a, thing("a", { spec: 1 })]);
});

const word = fc.constantFrom(
  ..."y No off ~ null 0644 0x1F 1_0 1e3 .5 12:30 << - --- # items: é \n \t".split(" "),
  " ",
);
const text = fc.array(fc.oneof(word, fc.string()), { maxLength: 4 }).map((parts) => parts.join(""));
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    text,
    fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n }),
    fc.constantFrom(null, true, 0.5),
    fc.array(tie("value"), { maxLength: 3 }),
    fc.dictionary(text, tie("value"), { maxKeys: 3, noNullPrototype: true }),
  ),
}));

test("a List that is read item by item is what it is as a whole", (t) => {
  const property = fc.property(fc.array(value, { maxLength: 3 }), fc.boolean(), (specs, indent) => {
    const saved = printed(list(...specs.map((spec) => thing("a", { spec }))), indent);
    t.deepEqual(parseManifests(saved, "file"), parseYamlDocuments(saved)[0].items, saved);
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});

test("both parsers read unquoted scalars alike", (t) => {
  const scalar = fc.stringMatching(/^[-+.~0-9_xXoObeEyYnN]{1,5}$/).filter((each) => !/^-$/.test(each));
  const property = fc.property(
    fc.oneof(scalar, fc.constantFrom("", "9007199254740993", "!!str 1", "! 1")),
    (each) => {
      const saved = `${printYaml(a)}spec: ${each}\n`;
      t.deepEqual(parseManifests(saved, "file"), parseYamlDocuments(saved), saved);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("a List may be longer than a document, also with comments, and its error is still placed", (t) => {
  const item = printed([thing("a", { spec: "x".repeat(2 ** 20) })]);
  const long = `kind: List\nitems: # nine\n\n# the first\n${item.repeat(9)}`;
  t.is(parseManifests(long, "file").length, 9);
  t.throws(() => parseManifests(`${long}- &a [`, "file"), { message: /line 50: Flow sequence/ });
  t.throws(() => parseManifests(`${printed(a)}spec:\n${item.repeat(9)}`, "file"), { message: /over 8 MiB/ });
});
