import { advance } from "../../lib/plan/background.ts";
import { SIZE_LIMITS } from "../../lib/record/codec.ts";
import type { ObjectRecord } from "../../lib/record/record.ts";
import type { RecordClient } from "../watch/records.ts";
import type { Controller, QueuedObject } from "./controller.ts";

/** After an edit that the rules ignore, records the new generation as applied too. */
export function advanceController({ records }: { records: RecordClient }): Controller {
  const advanced = ({ kind, cached, record }: QueuedObject): ObjectRecord | undefined =>
    cached && kind.statusSubresource ? advance(record, cached.observed) : undefined;
  return {
    name: "advance",
    dueAt: (object) => (advanced(object) ? 0 : Infinity),
    async write(object) {
      const record = advanced(object);
      return !record || (await records.write(record, object.resource, SIZE_LIMITS.begin)) ? "done" : "retry";
    },
  };
}
