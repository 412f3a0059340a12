import test from "ava";
import fc from "fast-check";
import { diff, diffViews } from "../../../lib/diff/diff.ts";
import { canonicalJson } from "../../../lib/diff/hash.ts";
import { stringifyJson } from "../../../lib/json/json.ts";
import { applyChanges } from "./apply-changes.ts";
import { json, SEEDED } from "./arbitraries.ts";

const named = (...names) => names.map((name) => ({ name }));
const cases = [
  ["reordered keys are no change", { a: 1, b: 2 }, { b: 2, a: 1 }, []],
  ["an empty object differs from an absent one", { a: {} }, {}, [{ path: "a", op: "remove", old: {} }]],
  ["null differs from absent", {}, { a: null }, [{ path: "a", op: "add", new: null }]],
  ["a list differs from an object", { a: [] }, { a: {} }, [{ path: "a", op: "replace", old: [], new: {} }]],
  [
    "a key that needs quotes gets them",
    { "a.b": 1 },
    { "a.b": 2 },
    [{ path: '["a.b"]', op: "replace", old: 1, new: 2 }],
  ],
  [
    "named items are matched by name",
    { u: [{ name: "x", r: 1 }] },
    { u: [{ name: "x", r: 2 }] },
    [{ path: "u[name=x].r", op: "replace", old: 1, new: 2 }],
  ],
  [
    "a swap is one move",
    { u: named("x", "y") },
    { u: named("y", "x") },
    [{ path: "u[name=y]", op: "move", old: 1, new: 0 }],
  ],
  [
    "the first going last is one move",
    { u: [1, 2, 3, 4] },
    { u: [2, 3, 4, 1] },
    [{ path: "u[3]", op: "move", old: 0, new: 3 }],
  ],
  [
    "an insertion among repeats moves nothing",
    { u: [0, 0, 1, 0] },
    { u: [0, 0, 0, 1, 0] },
    [{ path: "u[2]", op: "add", new: 0, index: 2 }],
  ],
  [
    "an unnamed item is edited in place",
    { u: [{ a: 1 }, { a: 2 }] },
    { u: [{ a: 1 }, { a: 3 }] },
    [{ path: "u[1].a", op: "replace", old: 2, new: 3 }],
  ],
  [
    "repeated names fall back to positions",
    { u: named("x", "x") },
    { u: named("x") },
    [{ path: "u[1]", op: "remove", old: { name: "x" } }],
  ],
];
for (const [title, before, after, changes] of cases)
  test(title, (t) => t.deepEqual(diff(before, after), changes));

test("the schema's map keys name list items", (t) => {
  const ports = (target) => ({
    spec: {
      ports: [
        { port: 53, protocol: "TCP" },
        { port: 53, protocol: "UDP", target },
      ],
    },
  });
  const changes = diff(ports(1), ports(2), { listKeys: { "spec.ports": ["port", "protocol"] } });
  t.deepEqual(changes, [{ path: "spec.ports[port=53,protocol=UDP].target", op: "replace", old: 1, new: 2 }]);
});

test("the first tracked annotation is an add of its own key", (t) => {
  t.deepEqual(diffViews({}, { metadata: { annotations: { "a/b": "c" } } }), [
    { path: 'metadata.annotations["a/b"]', op: "add", new: "c" },
  ]);
});

test("a masked diff finds changed credentials and shows none of them", (t) => {
  const spec = (secret) => ({
    password: secret,
    env: [{ name: "DB_TOKEN", value: secret }],
    twice: [
      { name: "apiKey", value: secret },
      { name: "apiKey", value: "x" },
    ],
    keyed: [{ token: secret }],
    [secret === "old-one" ? "gone" : "added"]: { deep: [{ clientSecret: secret }] },
  });
  const changes = diff(spec("old-one"), spec("new-one"), { mask: true, listKeys: { keyed: ["token"] } });
  t.deepEqual(
    changes.map(({ path }) => path),
    ["added", "env[name=DB_TOKEN].value", "gone", "keyed[0].token", "password", "twice[0].value"],
  );
  t.notRegex(stringifyJson(changes), /-one/);
});

test("a diff applied to the old view gives the new, and is empty only between equals", (t) => {
  const lists = fc.array(fc.oneof(fc.nat(4), json), { maxLength: 12 });
  const pairs = fc.oneof(fc.tuple(json, json), fc.tuple(lists, lists));
  fc.assert(
    fc.property(pairs, ([a, b]) => {
      const changes = diff({ spec: a }, { spec: b });
      t.is(canonicalJson(applyChanges({ spec: a }, changes)), canonicalJson({ spec: b }));
      t.is(changes.length === 0, canonicalJson(a) === canonicalJson(b));
    }),
    { ...SEEDED, numRuns: 3000 },
  );
});
