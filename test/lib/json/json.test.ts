import test from "ava";
import fc from "fast-check";
import { parseJson, stringifyJson } from "../../../lib/json/json.ts";
import { SEEDED } from "../diff/arbitraries.ts";

for (const [text, value] of [
  ["9007199254740991", 9007199254740991],
  ["9007199254740993", 9007199254740993n],
  ['{"a": [ -9007199254740993 ,"9007199254740993"]}', { a: [-9007199254740993n, "9007199254740993"] }],
  [
    "[12345678901234567.5,0.12345678901234567,10000000000000000e3]",
    [12345678901234568, 0.12345678901234566, 1e19],
  ],
  [
    String.raw`["\\",9007199254740993,"\":9007199254740993"]`,
    ["\\", 9007199254740993n, '":9007199254740993'],
  ],
  ['{"a":9007199254740993,"a":"x"}', { a: "x" }],
]) {
  test(`${text} is read exactly`, (t) => t.deepEqual(parseJson(text), value));
}

for (const text of ["[09007199254740993]", "{9007199254740993:1,9007199254740993:1}", "[9007199254740993"]) {
  test(`${text} is not JSON`, (t) => void t.throws(() => parseJson(text), { instanceOf: SyntaxError }));
}

test("keys that mean something to JavaScript stay keys", (t) => {
  const text = '{"__proto__":9007199254740993,"a":{"__proto__":{"toJSON":1,"isLosslessNumber":true}}}';
  t.is(stringifyJson(parseJson(text)), text);
});

for (const [open, close] of [
  ['{"a":', "}"],
  ["[", "]"],
]) {
  for (const leaf of ["1", "9007199254740993"]) {
    test(`10,000 levels of ${open} around ${leaf} survive parsing and printing`, (t) => {
      const text = open.repeat(10_000) + leaf + close.repeat(10_000);
      t.true(stringifyJson(parseJson(text)) === text);
    });
  }
}

test("a large integer is exact wherever it ends, and a hash that starts with digits stays text", (t) => {
  const large = 9007199254740993n;
  t.is(parseJson(` ${large}\n`), large);
  t.deepEqual(parseJson(`[-${large} ]`), [-large]);
  t.deepEqual(parseJson(`{"a":${large}\r\n}`), { a: large });
  t.deepEqual(parseJson(`[${large},"sha256:${large}ab"]`), [large, `sha256:${large}ab`]);
});

test("a long string of escapes beside a large integer is read", (t) => {
  const text = '"'.repeat(1_500_000);
  t.true(parseJson(stringifyJson([text, 2n ** 60n]))[0] === text);
});

test("a large integer changes nothing else in what is printed", (t) => {
  const values = fc.oneof(fc.jsonValue(), fc.constant({ a: undefined, b: [undefined], c: new Date(0) }));
  fc.assert(
    fc.property(values, fc.constantFrom(undefined, 2), (value, indent) => {
      const expected = JSON.stringify([0, value], undefined, indent).replace("0", "9007199254740993");
      t.is(stringifyJson([9007199254740993n, value], indent), expected);
    }),
    SEEDED,
  );
});

test("a value that contains itself is refused", (t) => {
  const loop = { items: [] };
  loop.items.push(loop);
  t.throws(() => stringifyJson(loop), { message: /contains itself/ });
});
