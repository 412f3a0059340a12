import test from "ava";
import fc from "fast-check";
import { canonicalJson, hashOf } from "../../../lib/diff/hash.ts";
import { viewOf } from "../../../lib/diff/view.ts";
import { DEFAULT_VIEW_RULES } from "../../../lib/diff/view-rules.ts";
import { equalJson, parseJson, stringifyJson } from "../../../lib/json/json.ts";
import { json, SEEDED } from "./arbitraries.ts";

const annotations = {
  "a.io/x": "1",
  "b.io/y": "2",
  "kubectl.kubernetes.io/last-applied-configuration": "{}",
  "kubectl-reconcile.dev/requestedAt": "t",
};
const users = [{ name: "al", role: "r", pw: "s" }, { name: "bo" }];
const object = {
  apiVersion: "v1",
  kind: "K",
  metadata: { name: "n", annotations, labels: { l: "1" } },
  spec: { a: 1, users },
  status: { s: 1 },
};

for (const [title, rules, view] of [
  ["the spec alone by default", {}, { spec: object.spec }],
  ["what include names", { include: ["spec.a", "spec.none"] }, { spec: { a: 1 } }],
  [
    "every item's place when include goes into a list",
    { include: ["spec.users[*].role"] },
    { spec: { users: [{ role: "r" }, {}] } },
  ],
  [
    "the keys of an included item",
    { include: ["spec.users[name=al].role"] },
    { spec: { users: [{ name: "al", role: "r" }] } },
  ],
  [
    "no ignored item or field",
    { ignore: ["spec.users[name=bo]", "spec.users[*].pw"] },
    { spec: { a: 1, users: [{ name: "al", role: "r" }] } },
  ],
  ["a parent that ignore emptied", { ignore: ["spec.a", "spec.users"] }, { spec: {} }],
  [
    "named metadata",
    { ignore: ["spec"], annotations: ["a.io/*"], labels: ["l"] },
    { metadata: { annotations: { "a.io/x": "1" }, labels: { l: "1" } } },
  ],
  [
    "neither kubectl's annotation nor ours",
    { ignore: ["spec"], annotations: ["*"] },
    { metadata: { annotations: { "a.io/x": "1", "b.io/y": "2" } } },
  ],
  ["no metadata when none is left", { ignore: ["spec", "metadata.labels.l"], labels: ["*"] }, {}],
]) {
  test(`a view holds ${title}`, (t) =>
    t.deepEqual(viewOf(object, { ...DEFAULT_VIEW_RULES, ...rules }).view, view));
}

test("the view has every field beside the spec, or instead of it", (t) => {
  const { spec: _, ...configMap } = object;
  t.deepEqual(viewOf({ ...configMap, other: 2 }, DEFAULT_VIEW_RULES).view, { other: 2 });
  t.deepEqual(viewOf({ ...object, other: 2 }, DEFAULT_VIEW_RULES).view, { spec: object.spec, other: 2 });
});

test("redaction drops the value and names only the rules that found one", (t) => {
  const { view, redacted } = viewOf(object, {
    ...DEFAULT_VIEW_RULES,
    redact: ["spec.absent", "spec.users[*].pw"],
  });
  t.deepEqual(view.spec.users, [{ name: "al", role: "r" }, { name: "bo" }]);
  t.deepEqual(redacted, ["spec.users[*].pw"]);
});

test("the hash of a view never changes", (t) => {
  // printf '{"spec":{"name":"a"}}' | sha256sum
  t.is(
    hashOf({ spec: { name: "a" } }),
    "sha256:b1914b3388b970c00e550b839d00e8e5f96108d45a03132269dfc093e2a175f4",
  );
});

test("canonical JSON sorts by UTF-16 code units and keeps large integers", (t) => {
  const text =
    '{"\\ufb33":1E30, "\\ud83d\\ude00":[9007199254740993, -9007199254740993, 1.50, -0], "10":"\\u001f", "9":null}';
  t.is(
    canonicalJson(parseJson(text)),
    '{"10":"\\u001f","9":null,"😀":[9007199254740993,-9007199254740993,1.5,0],"\ufb33":1e+30}',
  );
});

test("canonical JSON is the same whether or not the keys come sorted", (t) => {
  fc.assert(
    fc.property(json, (value) => {
      const text = canonicalJson({ spec: value });
      t.is(canonicalJson(parseJson(text)), text);
      // This deep, nothing is left to the built-in printer.
      t.is(canonicalJson([[0, [2n ** 60n, { spec: value }]]]), `[[0,[${2n ** 60n},${text}]]]`);
    }),
    SEEDED,
  );
});

test("JSON survives printing and parsing", (t) => {
  fc.assert(
    fc.property(json, (value) => void t.true(equalJson(parseJson(stringifyJson(value)), value))),
    SEEDED,
  );
});
