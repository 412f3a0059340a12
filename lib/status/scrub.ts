import { field } from "../diff/json.ts";
import { scrubbed } from "../secrets/message.ts";
import { type Facts, recordOf } from "./facts.ts";

/** A message without the values that masking and `redact` hide elsewhere. */
export function scrub(message: string, facts: Facts): string {
  const { object, tracker } = facts;
  return scrubbed(message, {
    record: recordOf(facts),
    // A ConfigMap keeps its content in `data`.
    object: { ...object, spec: object.spec ?? field(object, "data") },
    redact: tracker?.kind.rules.view.redact ?? [],
  });
}
