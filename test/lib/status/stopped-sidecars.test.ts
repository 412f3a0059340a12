import test from "ava";
import { withoutRetired } from "../../../lib/status/stopped-sidecars.ts";

const NOW = 1_800_000_000_000;
const MINUTE = 60_000;
const sidecar = (pod, since, operator) => ({
  kind: { since },
  operator: {
    pod,
    namespace: "system",
    holder: pod,
    renewedAt: NOW,
    durationMs: 20_000,
    lastCallAt: 1,
    ...operator,
  },
});
const stopped = (more) =>
  sidecar("buckets-7c9d5b6f4-x2k4p", 0, { holder: undefined, renewedAt: NOW - 5 * MINUTE, ...more });

for (const [title, old, next, counts] of [
  ["one that began after it stopped", stopped(), sidecar("other-0", NOW - MINUTE), false],
  ["the next pod of its workload", stopped(), sidecar("buckets-5f6d8c7b9-q7w8z", NOW - 6 * MINUTE), false],
  ["another operator that ran beside it", stopped(), sidecar("other-0", NOW - 6 * MINUTE), true],
  ["any other, if it only read statuses", stopped({ lastCallAt: undefined }), sidecar("other-0", 0), false],
  ["one that has stopped too", stopped(), sidecar("other-0", NOW - MINUTE, { holder: undefined }), true],
]) {
  test(`a stopped sidecar ${counts ? "still counts" : "is left out"} beside ${title}`, (t) => {
    t.deepEqual(withoutRetired([old, next], NOW), counts ? [old, next] : [next]);
  });
}
