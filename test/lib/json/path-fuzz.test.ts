import test from "ava";
import fc from "fast-check";
import { formatPath, parsePath } from "../../../lib/json/path.ts";
import { SEEDED } from "../diff/arbitraries.ts";

const FUZZ = { ...SEEDED, numRuns: 5_000 };
const REFUSAL = /^cannot read the path ".*" at character (\d+); write it like /s;

const text = fc.oneof(
  fc.constantFrom("spec", "a-b", "0", "*", ""),
  fc.string({ unit: "binary", maxLength: 6 }),
);
const piece = fc.constantFrom(
  ...'.[]"\\=,* \n-/019',
  "a",
  "u00",
  "\ud800",
  "\u2028",
  "[*]",
  "[0]",
  '["',
  '"]',
  "[k=",
);
const segment = fc.oneof(
  text,
  fc.stringMatching(/^[\w."\\[\]=,-]{0,5}$/),
  fc.nat(999_999_999),
  fc.constant({ any: true }),
  fc.array(fc.tuple(text, text), { minLength: 1, maxLength: 3 }).map((match) => ({ match })),
);
const path = fc.array(segment, { minLength: 1, maxLength: 6 });
const damaged = fc.tuple(path.map(formatPath), fc.nat(), fc.nat(2), piece).map(([printed, at, cut, put]) => {
  const start = at % printed.length;
  return printed.slice(0, start) + put + printed.slice(start + cut);
});

/** Asserts that the text is either a path, which prints as one that means the same, or clearly refused. */
function outcomeOf(t, input: string): string {
  let parsed: ReturnType<typeof parsePath>;
  try {
    parsed = parsePath(input);
  } catch (error) {
    t.true(error instanceof SyntaxError, `${error}`);
    t.true(Number(REFUSAL.exec(error.message)?.[1]) <= input.length + 1, error.message);
    t.true(error.message.length < 1_500 && !error.message.includes("\n"));
    return "refused";
  }
  t.deepEqual(parsePath(formatPath(parsed)), parsed);
  return "parsed";
}

for (const [title, inputs] of [
  ["any string", fc.oneof(fc.string(), fc.string({ unit: "binary" }))],
  ["any run of the syntax's own pieces", fc.string({ unit: piece })],
  ["a damaged path", damaged],
]) {
  test(`${title} gives a path or a clear error`, (t) => {
    const outcomes = new Set(fc.sample(inputs, FUZZ).map((input) => outcomeOf(t, input)));
    t.deepEqual([...outcomes].sort(), ["parsed", "refused"]);
  });
}

test("a printed path parses back, whatever its names hold", (t) => {
  for (const segments of fc.sample(path, FUZZ)) t.deepEqual(parsePath(formatPath(segments)), segments);
});

// A parser that backtracked or recursed would not get through these.
const LONG = 1_500_000;
for (const [title, input, outcome] of [
  ["a name", "a".repeat(LONG), "parsed"],
  ["a quoted name", `["${"a ".repeat(LONG / 2)}"]`, "parsed"],
  ["a name of escapes", `["${"\\\\".repeat(LONG / 2)}"]`, "parsed"],
  ["an unclosed quote", `a["${'\\"'.repeat(LONG / 2)}`, "refused"],
  ["a chain of fields that ends badly", `a${".a".repeat(LONG / 2)}.`, "refused"],
  ["an unclosed list of keys", `a[k=v${",k=v".repeat(LONG / 4)}`, "refused"],
  ["a run of brackets", "[".repeat(LONG), "refused"],
  ["an index", `a[${"9".repeat(LONG)}]`, "refused"],
]) {
  test(`${title} as long as the largest object is ${outcome}`, (t) => t.is(outcomeOf(t, input), outcome));
}
