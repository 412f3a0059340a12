import type { Stamp } from "../api/stamp.ts";
import { fieldHashes } from "../api/stamp-fields.ts";
import { type RecordState, stampOf } from "./record.ts";

/** The stamp of the last success, with the trigger that it acknowledged. Undefined before the first. */
export function appliedStamp({ applied, trigger }: RecordState): Stamp | undefined {
  if (!applied) return undefined;
  const fields = fieldHashes(applied.snapshot.view, applied.snapshot.rules);
  return { ...stampOf(applied), ...(fields && { fields }), ...(trigger && { trigger }) };
}
