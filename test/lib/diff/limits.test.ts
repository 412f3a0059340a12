import test from "ava";
import fc from "fast-check";
import { DIFF_LIMITS, diff } from "../../../lib/diff/diff.ts";
import { DEFAULT_VIEW_RULES } from "../../../lib/diff/view-rules.ts";
import { equalJson } from "../../../lib/json/json.ts";
import { overlaps, parsePath } from "../../../lib/json/path.ts";
import { PathSet } from "../../../lib/json/path-set.ts";
import { compareSnapshots } from "../../../lib/record/compare.ts";
import { observe } from "../../../lib/record/observe.ts";
import { withWriters } from "../../../lib/status/edits.ts";
import { applyChanges } from "./apply-changes.ts";
import { json, SEEDED } from "./arbitraries.ts";

const range = (length, item) => Array.from({ length }, (_, index) => item(index));
const map = (length, item) => Object.fromEntries(range(length, (index) => [`k${index}`, item(index)]));
const nested = (depth, wrap, value) => (depth === 0 ? value : nested(depth - 1, wrap, wrap(value)));
const LONG = "k".repeat(30_000);

/** Counts the reads of a value's fields, which stands for time and does not depend on the machine. */
function counted(value) {
  const counter = { reads: 0 };
  const get = (target, key) => ++counter.reads && target[key];
  return [new Proxy(value, { get }), counter];
}

for (const [title, large, path] of [
  [
    "a long key over many numbers",
    (n) => ({ [LONG]: range(10_000, (i) => i + n / 2) }),
    `spec.large.${LONG}`,
  ],
  ["150,000 replaced numbers", (n) => range(150_000, (i) => i + n / 2), "spec.large"],
  ["a map with 30,000 changed values", (n) => map(30_000, () => n), "spec.large"],
  [
    "a long item name over many fields",
    (n) => [{ name: LONG, ...map(1000, () => n) }],
    `spec.large[name=${LONG}]`,
  ],
]) {
  test(`${title} is one replace, and an edit beside it stays exact`, (t) => {
    const [before, after] = [0, 1].map((n) => ({ spec: { large: large(n), small: { size: n } } }));
    const changes = diff(before, after);
    t.is(changes.length, 2);
    t.true(changes[0].path === path && changes[0].op === "replace");
    t.deepEqual(changes[1], { path: "spec.small.size", op: "replace", old: 0, new: 1 });
    t.true(equalJson(applyChanges(before, changes), after));
  });
}

test("many lists that are each within the limits stay within them together", (t) => {
  const [before, after] = [0, 1].map((n) => ({ spec: map(200, () => range(200, (i) => i + n / 2)) }));
  const changes = diff(before, after);
  t.true(changes.length > 200 && changes.length <= DIFF_LIMITS.changes);
  t.true(equalJson(applyChanges(before, changes), after));
});

test("one edit in a very long list is still exact", (t) => {
  const list = range(150_000, (i) => i);
  t.deepEqual(diff({ list }, { list: list.with(70_000, -1) }), [
    { path: "list[70000]", op: "replace", old: 70_000, new: -1 },
  ]);
});

test.serial("however small the limits, the changes still lead to the new value", (t) => {
  const limits = { ...DIFF_LIMITS };
  t.teardown(() => Object.assign(DIFF_LIMITS, limits));
  const property = fc.property(json, json, fc.nat(6), fc.nat(60), (a, b, changes, pathCharacters) => {
    Object.assign(DIFF_LIMITS, { changes, pathCharacters });
    const found = diff({ spec: [a, b, a] }, { spec: [b, [a], b] });
    t.true(found.length <= Math.max(1, changes));
    t.true(equalJson(applyChanges({ spec: [a, b, a] }, found), { spec: [b, [a], b] }));
  });
  fc.assert(property, SEEDED);
});

for (const [title, wrap] of [
  ["objects", () => (value) => ({ a: value })],
  ["lists", (n) => (value) => [value, n]],
]) {
  test(`a large value under 190 levels of ${title} is not read again at each level`, (t) => {
    const [numbers, counter] = counted(range(1000, (i) => i));
    const before = nested(190, wrap(0), { numbers, z: 0 });
    diff({ spec: before }, { spec: nested(190, wrap(1), { numbers: range(1000, (i) => i), z: 1 }) });
    t.true(counter.reads < 20_000, `${counter.reads} reads`);
  });
}

test("telling whether an object was edited stops at the first difference", (t) => {
  const snapshot = (generation, spec) =>
    observe({ metadata: { generation }, spec }, DEFAULT_VIEW_RULES).snapshot;
  const [list, counter] = counted(range(1000, (i) => i));
  const [before, after] = [snapshot(1, { list }), snapshot(2, { list: range(1000, (i) => i + 0.5) })];
  counter.reads = 0;
  const comparison = compareSnapshots({ snapshot: before }, after);
  t.like(comparison, { edited: true, schemaChanged: false });
  t.true(counter.reads < 20, `${counter.reads} reads`);
  t.is(comparison.changes.length, 1000);
});

for (const [title, segment] of [
  ["name", (i) => `name=u${i}`],
  ["position", (i) => i],
]) {
  test(`finding the writers of every item of a list by ${title} reads managedFields once`, (t) => {
    const items = Object.fromEntries(range(300, (i) => [`k:{"name":"u${i}"}`, { "f:role": {} }]));
    const [users, counter] = counted(items);
    const managedFields = [{ manager: "helm", fieldsV1: { "f:users": users } }];
    const changes = range(300, (i) => ({ path: `users[${segment(i)}].role`, op: "replace" }));
    const listed = { keys: 0 };
    managedFields[0].fieldsV1["f:users"] = new Proxy(users, {
      ownKeys: (target) => ++listed.keys && Reflect.ownKeys(target),
    });
    t.true(withWriters({ metadata: { managedFields } }, changes).every(({ manager }) => manager === "helm"));
    t.true(counter.reads <= 300 && listed.keys <= 2);
  });
}

test("a set of paths overlaps a path exactly when one of them does", (t) => {
  const segment = fc.constantFrom(".a", ".b", "[0]", "[1]", "[*]", "[n=1]", "[n=2]", "[n=1,m=1]", "[m=2]");
  const path = fc.array(segment, { maxLength: 3 }).map((segments) => parsePath(`s${segments.join("")}`));
  const property = fc.property(fc.array(path, { maxLength: 4 }), path, (paths, other) => {
    t.is(
      new PathSet(paths).overlaps(other),
      paths.some((one) => overlaps(one, other)),
    );
  });
  fc.assert(property, SEEDED);
});
