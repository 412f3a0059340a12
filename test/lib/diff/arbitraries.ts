import fc from "fast-check";

export const SEEDED = { seed: 20261231, numRuns: 500 };

export const key = fc.oneof(
  fc.constantFrom("a", "b", "name", "port", "__proto__", "constructor", "a.b/c", ""),
  fc.string({ unit: "binary", maxLength: 4 }),
);

const scalar = fc.oneof(
  fc.constantFrom(null, true, false, 0, 1, 1.5, "1", "a", "b", "c"),
  fc.bigInt({ min: 2n ** 53n, max: 2n ** 63n - 1n }),
);

/** Few distinct values, so that two of them share much, as two versions of a spec do. */
export const { value: json } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 4, depthSize: "small" }, scalar, tie("object"), tie("list"), tie("named")),
  object: fc.array(fc.tuple(key, tie("value")), { maxLength: 4 }).map(Object.fromEntries),
  list: fc.array(tie("value"), { maxLength: 6 }),
  named: fc.array(
    fc.record(
      { name: fc.constantFrom("a", "b", "c", "d", "e f"), v: tie("value") },
      { noNullPrototype: true },
    ),
    { maxLength: 5 },
  ),
}));
