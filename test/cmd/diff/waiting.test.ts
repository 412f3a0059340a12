import test from "ava";
import { waitingWithCaveats } from "../../../cmd/diff/waiting.ts";
import { assessed, bucket, minutesAgo, NOW, recordOf, tracker } from "../../lib/status/fixtures.ts";

const record = recordOf(bucket(1, { name: "photos-v1" }));

test("diff says when the sidecar is down", (t) => {
  const object = bucket(2, { name: "photos-v2" });
  const notesWith = (lease: object) =>
    waitingWithCaveats(assessed({ object, record, tracker: tracker(lease) }), NOW).notes;
  t.deepEqual(notesWith({}), []);
  t.deepEqual(notesWith({ renewedAt: minutesAgo(5) }), ["Its sidecar is down."]);
});
