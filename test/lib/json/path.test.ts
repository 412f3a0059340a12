import test from "ava";
import fc from "fast-check";
import { touchedGroups } from "../../../lib/diff/groups.ts";
import { writerOf } from "../../../lib/diff/writers.ts";
import { formatPath, parsePath } from "../../../lib/json/path.ts";
import { key, SEEDED } from "../diff/arbitraries.ts";

for (const [text, path] of [
  ["spec.users[name=alice].role", ["spec", "users", { match: [["name", "alice"]] }, "role"]],
  ['metadata.annotations["a.b/c"]', ["metadata", "annotations", "a.b/c"]],
  ["spec.ports[*].nodePort", ["spec", "ports", { any: true }, "nodePort"]],
  [
    'a[0][k="x y",n=1]',
    [
      "a",
      0,
      {
        match: [
          ["k", "x y"],
          ["n", "1"],
        ],
      },
    ],
  ],
]) {
  test(`${text} parses and prints alike`, (t) => {
    t.deepEqual(parsePath(text), path);
    t.is(formatPath(path), text);
  });
}

for (const text of [
  "",
  ".spec",
  "spec.",
  "spec..a",
  "spec[",
  "spec[name=]",
  "spec[-1]",
  'spec["\\x"]',
  "spec a",
]) {
  test(`${JSON.stringify(text)} is refused with its position`, (t) => {
    t.throws(() => parsePath(text), { message: /at character \d+; write it like/ });
  });
}

test("a printed path parses back", (t) => {
  const match = fc
    .array(fc.tuple(key, key), { minLength: 1, maxLength: 3 })
    .map((pairs) => ({ match: pairs }));
  const path = fc.array(fc.oneof(key, fc.nat(1e6), fc.constant({ any: true }), match), { minLength: 1 });
  fc.assert(
    fc.property(path, (segments) => void t.deepEqual(parsePath(formatPath(segments)), segments)),
    SEEDED,
  );
});

const groups = {
  storage: ["spec.name", "spec.disk.size"],
  access: ["spec.users[*].role"],
  alice: ["spec.users[name=alice]"],
};
for (const [edits, touched] of [
  [["spec.name"], ["storage"]],
  [["spec.users[name=bob].role"], ["access"]],
  [["spec.users[name=alice].role"], ["access", "alice"]],
  [["spec.users[1].role"], ["access", "alice"]],
  [
    ["spec.name", "spec.other"],
    ["storage", "access", "alice"],
  ],
  [["spec.disk"], ["storage", "access", "alice"]],
]) {
  test(`an edit of ${edits.join(" and ")} touches ${touched.join(", ")}`, (t) =>
    t.deepEqual(touchedGroups(groups, edits), touched));
}

test("a path's writer is the latest manager that owns it", (t) => {
  const entry = (manager, time, spec) => ({ manager, time, fieldsV1: { "f:spec": spec } });
  const managed = [
    entry("creator", "2026-03", {}),
    entry("late", "2026-02", { "f:tier": {}, "f:users": { 'k:{"name":"bob"}': { "f:role": {} } } }),
    entry("early", "2026-01", {
      "f:tier": {},
      "f:atomic": {},
      "f:users": { 'k:{"name":"al"}': { "f:role": {} } },
    }),
  ];
  const paths = [
    "spec.tier",
    "spec.users[name=al].role",
    "spec.users[name=bob]",
    "spec.atomic[3].x",
    "spec.gone",
  ];
  t.deepEqual(
    paths.map((path) => writerOf(managed, path)?.manager),
    ["late", "early", "late", "early", undefined],
  );
});
