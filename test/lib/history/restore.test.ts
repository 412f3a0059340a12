import test from "ava";
import fc from "fast-check";
import { viewOf } from "../../../lib/diff/view.ts";
import { DEFAULT_VIEW_RULES } from "../../../lib/diff/view-rules.ts";
import { restore } from "../../../lib/history/undo/restore.ts";
import { maskValue } from "../../../lib/secrets/mask.ts";

const user = (name, role, note?) => ({ name, role, ...(note && { note }) });

const TRACKED = [
  [
    "an ignored field stays, in a map that is otherwise removed",
    { ignore: ["spec.tls.note"] },
    [{ a: 1 }, { a: 2, tls: { on: true, note: "x" } }, { a: 1, tls: { note: "x" } }],
  ],
  [
    "ignored fields follow their items when the order is put back",
    { ignore: ["spec.users[*].note"] },
    [
      { users: [user("a", "r", "old"), user("b", "r"), user("gone", "r")] },
      { users: [user("new", "r", "n"), user("b", "w", "B"), user("a", "r", "A")] },
      { users: [user("a", "r", "A"), user("b", "r", "B"), user("gone", "r")] },
    ],
  ],
  [
    "an ignored item stays where it is",
    { ignore: ["spec.users[name=bot]"] },
    [
      { users: [user("a", "r")] },
      { users: [user("bot", "w"), user("a", "w")] },
      { users: [user("bot", "w"), user("a", "r")] },
    ],
  ],
  [
    "only an included field changes",
    { include: ["spec.users[*].role"] },
    [
      { a: 1, users: [user("a", "r")] },
      { a: 2, users: [user("b", "w")] },
      { a: 2, users: [user("b", "r")] },
    ],
  ],
  [
    "no item is removed from a list that is tracked in part",
    { include: ["spec.users[*].role"] },
    [
      { users: [user("a", "r")] },
      { users: [user("a", "w"), user("b", "w")] },
      { users: [user("a", "w"), user("b", "w")] },
    ],
    ["spec.users"],
  ],
];

for (const [title, given, [earlier, current, expected], unrestored = []] of TRACKED) {
  test(title, (t) => {
    const rules = { ...DEFAULT_VIEW_RULES, ...given };
    const [wanted, seen] = [earlier, current].map((spec) => viewOf({ spec }, rules).view);
    const options = { partialItems: rules.include.length > 0 };
    t.deepEqual(restore({ live: { spec: current }, seen, wanted }, options), {
      value: { spec: expected },
      unrestored,
      absent: [],
    });
  });
}

test("a masked value is never written: it keeps its current value, or stays absent", (t) => {
  const earlier = {
    tier: "a",
    password: "first-Secret1",
    url: "postgres://app:first-Secret1@old/db",
    users: [{ name: "gone", password: "third-Secret3" }],
  };
  const live = { tier: "b", password: "other-Secret2", url: "postgres://app:other-Secret2@new/db" };
  const sides = { live, seen: maskValue(live), wanted: maskValue(earlier) };
  t.deepEqual(restore(sides, { masked: true }), {
    value: { ...live, tier: "a", users: [{ name: "gone" }] },
    unrestored: [],
    absent: ["users[name=gone].password"],
  });
});

for (const [earlier, current] of [
  ["postgres://app:first-Secret1@db/app", "postgres://app:first-Secret1@typo/app"],
  ["host=db password=first-Secret1", "host=typo port=1 password=first-Secret1"],
  ["a://u:first-Secret1@a b://u:other-Secret2@b", "a://u:first-Secret1@x b://u:other-Secret2@y"],
]) {
  test(`the hidden parts of ${earlier} come from the current string`, (t) => {
    const [wanted, seen] = [earlier, current].map((url) => maskValue({ url }));
    t.notRegex(wanted.url, /Secret/);
    const { value } = restore({ live: { url: current }, seen, wanted }, { masked: true, fillIn: true });
    t.deepEqual(value, { url: earlier });
  });
}

test("where the view shows everything, the result is exactly the earlier value", (t) => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(null, true, 0, "a", "b", 2n ** 62n + 1n),
      fc.array(tie("value"), { maxLength: 5 }),
      fc.dictionary(fc.constantFrom("name", "x", "constructor"), tie("value"), { noNullPrototype: true }),
    ),
  }));
  const property = fc.property(value, value, (earlier, current) => {
    const [wanted, live] = [{ spec: earlier }, { spec: current }];
    t.deepEqual(restore({ live, seen: live, wanted }), { value: wanted, unrestored: [], absent: [] });
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
