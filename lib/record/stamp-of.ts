import type { Stamp } from "../api/stamp.ts";
import { fieldHashes } from "../api/stamp-fields.ts";
import type { RecordState } from "./record.ts";

/** The stamp of the last success, with the trigger that it acknowledged. Undefined before the first. */
export function appliedStamp({ applied, trigger }: RecordState): Stamp | undefined {
  if (!applied) return undefined;
  const { hash, generation, view, rules } = applied.snapshot;
  const fields = fieldHashes(view, rules);
  return {
    hash,
    generation,
    evidence: applied.evidence,
    ...(fields && { fields }),
    ...(trigger && { trigger }),
  };
}
