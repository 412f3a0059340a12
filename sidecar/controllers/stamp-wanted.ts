// Decides which stamp an object should have, and whether the one that it has will do.
import { type OptionalPart, type Stamp, sameStamp, stateInStamp } from "../../lib/api/stamp.ts";
import { metadataEntries } from "../../lib/api/stamp-fields.ts";
import type { Schema } from "../../lib/diff/schema.ts";
import { equalJson } from "../../lib/json/json.ts";
import type { RecordState } from "../../lib/record/record.ts";
import type { RecordStatus } from "../../lib/record/record-status.ts";
import { appliedStamp } from "../../lib/record/stamp-of.ts";

/** No `trigger --wait` can still be waiting for an older answer, so an upgrade or a new pod writes none. */
const ACKNOWLEDGE_WITHIN_MS = 10 * 60_000;

export type StampInput = {
  record: RecordState;
  /** Absent if the operator has never called for the object. Its own status then tells how work is going. */
  status: Pick<RecordStatus, "state" | "current"> | undefined;
  generation: number | undefined;
  present: Stamp | undefined;
  /** Whether the rest of the object's status says that it is applied. */
  looksApplied: boolean;
  schema?: Schema;
};

/**
 * A write to status while the operator is at work makes the operator's own status update conflict. So running
 * work is stamped only where a reader would otherwise take it for done or failed. After an edit to the spec,
 * the stamp's older generation says enough.
 */
export function wantedStamp({
  record,
  status,
  generation,
  present,
  looksApplied,
  schema,
}: StampInput): Stamp | undefined {
  const applied = appliedStamp(record, schema);
  if (!status || status.state === "Applied") return applied;
  const { state, current } = status;
  const misread = applied
    ? applied.generation === generation
    : present
      ? stateInStamp(present, generation) !== "Pending"
      : looksApplied;
  if (!misread && state !== "Failed" && current?.outcome !== "pending") return applied;
  const trigger = state === "Failed" ? current?.failedTrigger : record.trigger;
  return { hash: "", ...applied, evidence: "reported", state, observedGeneration: generation, trigger };
}

export type StampGap =
  /** A reader takes the object for applied, and it is not. */
  | "false-success"
  /** The stamp is absent, or says something else that is out of date. */
  | "outdated"
  /** It lacks only a state, a trigger or the labels that steps name, which the operator's status type may be dropping. */
  | "incomplete";

type GapOptions = { keeps: readonly OptionalPart[]; now: number };

/** Undefined if the present stamp will do. One that lacks only the spec's `fields` does, to spare the write. */
export function stampGap(wanted: Stamp, input: StampInput, { keeps, now }: GapOptions): StampGap | undefined {
  const { present, generation, record, status } = input;
  const state = stateInStamp(wanted, generation);
  const shown = present && stateInStamp(present, generation);
  if (wanted.state && (shown ? shown === "Applied" : input.looksApplied)) return "false-success";
  if (!present || !sameStamp(present, wanted)) return "outdated";
  if (present.fields && !equalJson(present.fields, wanted.fields)) return "outdated";
  if (!present.fields && keeps.includes("fields") && metadataEntries(wanted.fields)) return "incomplete";
  if (shown !== state) {
    if (shown !== "Pending" || present.observedGeneration === generation) return "outdated";
    return keeps.includes("state") ? "incomplete" : undefined;
  }
  const endedAt = state === "Failed" ? status?.current?.updatedAt : record.applied?.at;
  const unacknowledged =
    state !== "Pending" && wanted.trigger !== undefined && wanted.trigger !== present.trigger;
  const awaited = now - (endedAt ?? 0) < ACKNOWLEDGE_WITHIN_MS;
  return unacknowledged && awaited && keeps.includes("trigger") ? "incomplete" : undefined;
}
