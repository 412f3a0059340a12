import test from "ava";
import fc from "fast-check";
import { withLastApplied } from "../../../lib/history/undo/last-applied.ts";
import { shrinksVolume } from "../../../lib/history/undo/volumes.ts";
import { parsePath } from "../../../lib/json/path.ts";
import { lastEditIn, trimmed, withSuccess } from "../../../lib/record/fold.ts";

test("whatever is folded or dropped, history keeps the spec that the last applied edit replaced", (t) => {
  const event = fc.record({
    // Few values, so that edits often go back and forth. `undefined` is a resync.
    hash: fc.constantFrom("a", "b", "a", "b", "c", undefined),
    path: fc.constantFrom("spec.replicas", "spec.version"),
    fails: fc.nat(4),
    repeats: fc.constantFrom(1, 1, 1, 25),
  });
  const property = fc.property(fc.array(event, { maxLength: 60, size: "max" }), (events) => {
    const base = { count: 1, failures: 0, managers: [], moreChanges: 0, changes: [], reasons: [] };
    let history = [{ ...base, hash: "first", outcome: "succeeded" }];
    let [applied, before, generation] = ["first", undefined, 1];
    for (const each of events.flatMap((one) => Array(one.repeats).fill(one))) {
      const hash = each.hash ?? applied;
      const changes = hash === applied ? [] : [{ path: each.path, op: "replace", old: 1, new: 2 }];
      const reasons = [`${generation++ % 2}`];
      const revision = {
        ...base,
        hash,
        previousHash: applied,
        changes,
        reasons,
        generation,
        outcome: "running",
      };
      const earlier = trimmed([...history, revision]).slice(0, -1);
      if (each.fails === 0) history = [...earlier, { ...revision, outcome: "failed" }];
      else history = withSuccess(earlier, { ...revision, outcome: "succeeded" });
      if (each.fails > 0 && hash !== applied) [before, applied] = [applied, hash];
      const found = lastEditIn(history);
      if (history[found?.replacedAt]?.hash !== before || history.length > 45) return false;
    }
    return true;
  });
  t.notThrows(() => fc.assert(property, { seed: 1, numRuns: 150 }));
});

for (const [path, old, value, shrinks] of [
  ["spec.storage.size", "100Gi", "10Gi", true],
  ["spec.storage.size", "1Ti", "900Gi", true],
  ["spec.storage.size", "10Gi", "100Gi", false],
  ["spec.storage.size", "1Gi", "1024Mi", false],
  ["spec.storage.size", "100Gi", undefined, true],
  ["spec.nodeSets[0].volumeClaimTemplates[0].spec.resources.requests.storage", "2G", "1G", true],
  ["spec.forProvider.allocatedStorage", 100, 20, true],
  ["spec.forProvider.diskSizeGb", 100, 20, true],
  ["spec.size", "100Gi", "10Gi", true],
  ["spec.size", 5, 3, false],
  ["spec.storage", { class: "fast", size: "100Gi" }, undefined, true],
  ["spec.storage", { class: "fast" }, undefined, false],
  ["spec.nodeSets[name=warm]", { storage: "100Gi" }, undefined, false],
  ["spec.template.spec.volumes", [{ ephemeral: { requests: { storage: "1Gi" } } }], undefined, false],
  ["spec.storage.replicas", 5, 3, false],
  ["spec.storage.cacheSize", "2Gi", "1Gi", false],
  ["spec.resources.requests.memory", "2Gi", "1Gi", false],
  ['spec.resources.limits["ephemeral-storage"]', "2Gi", "1Gi", false],
]) {
  test(`${path} from ${JSON.stringify(old)} to ${value} ${shrinks ? "shrinks a" : "shrinks no"} volume`, (t) => {
    t.is(shrinksVolume(parsePath(path), { old, new: value }), shrinks);
  });
}

const KEY = "kubectl.kubernetes.io/last-applied-configuration";
const TIME = "2026-01-01T00:00:00Z";
function manifestAfter(manifest, spec, restored, since?) {
  const managedFields = [
    {
      manager: "kubectl-client-side-apply",
      time: TIME,
      fieldsV1: { "f:metadata": { "f:annotations": { [`f:${KEY}`]: {} } } },
    },
    { manager: "kubectl-edit", time: TIME, fieldsV1: { "f:spec": { "f:byHand": {} } } },
  ];
  const metadata = { annotations: { [KEY]: JSON.stringify({ spec: manifest }) }, managedFields };
  const result = withLastApplied({ metadata, spec }, { metadata, spec: restored }, { since });
  return JSON.parse(result.metadata.annotations[KEY]).spec;
}

test("the last-applied annotation follows an undo, but for what was set beside the manifest", (t) => {
  const restored = { a: 1, back: true, byHand: 1 };
  t.deepEqual(manifestAfter({ a: 2, gone: 1 }, { a: 2, gone: 1, byHand: 2 }, restored), { a: 1, back: true });
});

test("an item that a webhook injected does not enter the last-applied annotation", (t) => {
  const items = (image) => ({ items: [{ name: "own" }, { name: "injected", image }] });
  const manifest = { items: [{ name: "own" }] };
  t.deepEqual(manifestAfter(manifest, items("2"), items("1")), manifest);
});

test("the last-applied annotation stays if it is older than the spec that comes back", (t) => {
  t.deepEqual(manifestAfter({ a: 1 }, { a: 1 }, { a: 1, b: 1 }, Date.parse("2026-02-01")), { a: 1 });
});
