import test from "ava";
import { Acknowledgement } from "../../../cmd/actions/trigger/acknowledgement.ts";
import { TRIGGER_ANNOTATION } from "../../../lib/api/annotations.ts";
import { assessed, bucket, NOW, recordOf, tracker } from "../../lib/status/fixtures.ts";

test("a sidecar's problem with another kind does not explain an unanswered trigger", (t) => {
  const before = bucket(1, {});
  const after = bucket(1, {}, { metadata: { annotations: { [TRIGGER_ANNOTATION]: "now" } } });
  const kinds = ["buckets", "queues"].map((plural) => ({ type: { group: "demo.example.com", plural } }));
  const outcomeWith = (resource: string) => {
    const lease = { kinds, problems: ["cannot watch"], problemCauses: [{ code: "forbidden", resource }] };
    const item = assessed({ object: after, tracker: tracker(lease), record: recordOf(before) });
    return new Acknowledgement({ views: [item], before, after }, item).judge(item, NOW).outcome;
  };
  t.is(outcomeWith("buckets.demo.example.com"), "timed out");
  t.is(outcomeWith("queues.demo.example.com"), "ignored");
});
