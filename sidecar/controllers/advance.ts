import { advance } from "../../lib/plan/advance.ts";
import { SIZE_LIMITS } from "../../lib/record/body.ts";
import { withMaskedHistory } from "../../lib/record/history.ts";
import type { ObjectRecord } from "../../lib/record/record.ts";
import type { RecordClient } from "../watch/records.ts";
import type { Controller, QueuedObject } from "./controller.ts";

/** Updates a record where no work is needed, as after an edit that the rules ignore or a new storage version. */
export function advanceController({ records }: { records: RecordClient }): Controller {
  const advanced = ({ cached, record, replica }: QueuedObject): ObjectRecord | undefined =>
    cached && advance(record, cached.observed, replica);
  return {
    name: "advance",
    dueAt: (object) => (advanced(object) ? 0 : Infinity),
    async write(object) {
      const record = advanced(object);
      const masked = record && withMaskedHistory(record, object.replica);
      return !masked || (await records.write(masked, object.resource, SIZE_LIMITS.begin)) ? "done" : "retry";
    },
  };
}
