import test from "ava";
import { Join } from "../../../cmd/cluster/join.ts";
import { waitingEdits } from "../../../cmd/history/waiting.ts";
import { encodeRecord } from "../../../lib/record/codec.ts";
import { assessed, bucket, iso, minutesAgo, NOW, recordOf, tracker } from "../../lib/status/fixtures.ts";

const record = recordOf(bucket(1, { name: "photos-v1" }));

test("diff says when the sidecar is down", (t) => {
  const object = bucket(2, { name: "photos-v2" });
  const notesWith = (lease: object) =>
    waitingEdits(assessed({ object, record, tracker: tracker(lease) }), NOW).notes;
  t.deepEqual(notesWith({}), []);
  t.deepEqual(notesWith({ renewedAt: minutesAgo(5) }), ["Its sidecar is down."]);
});

/** The facts of a recreated and renamed bucket. A record at generation 1 came from a backup. */
function recreated(recordGeneration: number, options: object) {
  const [join] = Join.perOperator([tracker({ watchNamespaces: [] })]);
  const stored = encodeRecord({ ...record, history: [] });
  join.setRecord({ ...stored, metadata: { generation: recordGeneration, creationTimestamp: iso(1) } });
  return join.facts(join.setObject(bucket(1, { name: "photos-v2" }, { metadata: { uid: "u2" } })), options);
}

test("diff shows a rename against a restored record that is not yet taken over", (t) => {
  t.like(waitingEdits(assessed(recreated(1, { restored: true })), NOW), {
    verdict: "changes",
    changes: [{ path: "spec.name", old: "photos-v1", new: "photos-v2" }],
    notes: ["Its record was restored from a backup."],
  });
});

test("an earlier object's record counts only if it was restored, and only for diff", (t) => {
  t.is(recreated(2, { restored: true }).missingRecord.cause, "absent");
  t.is(recreated(1, {}).missingRecord.cause, "absent");
});
