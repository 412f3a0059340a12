import test from "ava";
import { DEFAULT_VIEW_RULES } from "../../lib/diff/view-rules.ts";
import { observe } from "../../lib/record/observe.ts";
import type { CachedObject } from "../../sidecar/store/cache.ts";
import { Database } from "../../sidecar/store/database.ts";
import { SeenEdits } from "../../sidecar/store/seen-edits.ts";

/** Shows the store one generation for each spec, as a watch would. */
function watched(specs) {
  const edits = new SeenEdits(Database.inMemory());
  let before: CachedObject | undefined;
  for (const [index, spec] of specs.entries()) {
    const object = { metadata: { uid: "u", generation: index + 1 }, spec };
    const observed = observe(object, DEFAULT_VIEW_RULES);
    edits.note("key", before, { object, observed, fromList: false, now: index });
    before = { observed, changedAt: index, listed: true };
  }
  return { edits, generations: edits.of("key", "u").map(({ snapshot }) => snapshot.generation) };
}

test("an edit is stored with the spec before it, and a new generation of the same spec is no edit", (t) => {
  t.deepEqual(watched([{ a: 1 }, { a: 1 }]).generations, []);
  const { edits, generations } = watched([{ a: 1 }, { a: 2 }, { a: 1 }]);
  t.deepEqual(generations, [1, 2, 3]);
  t.like(edits.waiting("key", "u", 1), { count: 2, since: 1, fillsUp: 0 });
});

test("large edits that cannot be written are thinned out, and the oldest and the newest stay", (t) => {
  const { edits, generations } = watched([..."abcdefgh"].map((letter) => ({ a: letter.repeat(1_100_000) })));
  t.deepEqual(generations, [1, 6, 7, 8]);
  t.like(edits.waiting("key", "u", 1), { fillsUp: 1 });
});
