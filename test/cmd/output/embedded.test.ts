import test from "ava";
import { changesWithin } from "../../../cmd/output/embedded.ts";
import { signedText } from "../../../cmd/output/values.ts";
import { diff } from "../../../lib/diff/diff.ts";

const shown = (old, value) =>
  diff({ s: old }, { s: value }, { mask: true })
    .flatMap((change) => changesWithin(change))
    .map((change) => `${change.path} ${signedText(change, 100)}`);

for (const [title, old, value, expected] of [
  ["one line stays one change", "a", "b", ['s "a" → "b"']],
  [
    "every changed line of a script is shown",
    "set -e\nfetch\nbuild\ntest\nship\n",
    "set -eu\nfetch\ntest\nship\nnotify\n",
    ['s › line 1 "set -e" → "set -eu"', 's › line 3 "build" → (absent)', 's › line 5 (absent) → "notify"'],
  ],
  [
    "every changed field of JSON is shown",
    '{"a":1,"b":{"c":true}}',
    '{"b":{"c":false},"a":2}',
    ["s › a 1 → 2", "s › b.c true → false"],
  ],
  [
    "fields, comments and nested text of YAML are shown",
    "# old\nimage:\n  tag: a\nrun: |\n  one\n  two\n",
    "# new\nimage:\n  tag: b\nrun: |\n  one\n  2\n",
    ['s › image.tag "a" → "b"', 's › run › line 2 "two" → "2"', 's › line 1 "# old" → "# new"'],
  ],
  [
    "YAML that differs only in layout is shown by lines",
    "a: 1\nb: x\n",
    'a: 1\nb: "x"\n',
    ['s › line 2 "b: x" → "b: \\"x\\""'],
  ],
  [
    "a repeated key loses no change",
    "a: 1\na: 2\nb: 1\n",
    "a: 3\na: 2\nb: 2\n",
    ['s › line 1 "a: 1" → "a: 3"', 's › line 3 "b: 1" → "b: 2"'],
  ],
  [
    "an alias of itself is shown by lines",
    "a: &x [*x]\nb: 1",
    "a: &x [*x]\nb: 2",
    ['s › line 2 "b: 1" → "b: 2"'],
  ],
  [
    "a password that changed beside another field is shown as changed",
    "password: one\ntoken: same1\nsize: 1\n",
    "password: two\ntoken: same1\nsize: 2\n",
    ["s › password (hidden, changed)", "s › size 1 → 2"],
  ],
]) {
  test(title, (t) => t.deepEqual(shown(old, value), expected));
}

test("a text whose lines all changed is paired by position", (t) => {
  const lines = (word) => Array.from({ length: 2000 }, (_, index) => `${word} ${index}`).join("\n");
  t.is(shown(lines("old"), lines("new")).at(-1), 's › line 2000 "old 1999" → "new 1999"');
});
