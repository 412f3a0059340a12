import test from "ava";
import fc from "fast-check";
import { parseJson } from "../../../lib/json/json.ts";
import { listParts } from "../../../lib/kube/list-parts.ts";

async function read(text, size) {
  const bytes = Buffer.from(text);
  const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
    bytes.subarray(at * size, (at + 1) * size),
  );
  const whole = { items: [], list: undefined };
  for await (const part of listParts(chunks, parseJson)) {
    if (part.items) whole.items.push(...part.items);
    else whole.list = part.list;
  }
  return whole;
}

const tricky = fc.string({ unit: fc.constantFrom(...'"\\[]{},: é🙂') });
const item = fc.dictionary(tricky, fc.oneof(tricky, fc.array(fc.dictionary(tricky, tricky)), fc.integer()));

test("a list gives the same objects and metadata wherever it is cut, and wherever its metadata is", async (t) => {
  const property = fc.asyncProperty(
    fc.array(item),
    tricky,
    fc.integer({ min: 1, max: 80 }),
    fc.boolean(),
    async (items, token, size, first) => {
      const metadata = { continue: token, resourceVersion: "7" };
      const text = JSON.stringify(first ? { metadata, items } : { items, metadata }, undefined, size % 2);
      t.deepEqual(await read(text, size), { items: JSON.parse(text).items, list: { metadata, items: [] } });
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test("null is no items, and a large integer stays exact", async (t) => {
  t.deepEqual(await read('{"metadata":{},"items":null}', 5), {
    items: [],
    list: { metadata: {}, items: null },
  });
  t.deepEqual((await read('{"items":[{"a":9007199254740993}]}', 5)).items, [{ a: 9007199254740993n }]);
});

test("a list that is cut short is refused, wherever that is", async (t) => {
  const text = '{"metadata":{},"items":[{"a":"b"},{"c":[1,2]}]}';
  for (let length = 0; length < text.length; length++) await t.throwsAsync(read(text.slice(0, length), 4));
});
