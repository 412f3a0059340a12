import { readStamp } from "../../api/stamp.ts";
import { field, isObject } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import {
  claimedGenerations,
  conditionsOf,
  hasStatus,
  type Judgement,
  listOf,
  text,
  timeOf,
  unknown,
} from "../signals.ts";
import type { Profile } from "./profile.ts";

// An operator's clock may be a little behind the API server's.
const CLOCK_SKEW_MS = 5000;

/** The profile's verdict, with the rules that hold for every profile. */
export function judge(object: KubeObject, profile: Profile): Judgement {
  const found = foreignStatus(object) ?? profile.judge(object);
  const undated = found.verdict === "unknown" && !found.code && claimedGenerations(object).length === 0;
  if (!undated || !isObject(object.status) || !hasStatus(object) || looksRestored(object)) return found;

  // Suppose that the status is about this generation. That is certain for the first, and an error counts anyway.
  const { generation } = object.metadata;
  const supposed = profile.judge({
    ...object,
    metadata: { ...object.metadata, generation: generation ?? 1 },
    status: { ...object.status, observedGeneration: generation ?? 1 },
  });
  if (supposed.verdict === "unknown") return found;
  if (generation === 1) return { code: "NeverEdited", ...supposed };
  return supposed.verdict === "failed" ? { ...supposed, code: "Undated", action: undefined } : found;
}

/** A restore keeps the status but starts counting generations again. */
export function foreignStatus(object: KubeObject): Judgement | undefined {
  const { generation } = object.metadata;
  const observed = Math.max(...claimedGenerations(object));
  if (generation === undefined || observed <= generation) return undefined;
  const why = `its status was copied from another object, as by a restore: it names generation ${observed}, and this is ${generation}`;
  return { ...unknown(why), observed };
}

/** For a status that names no generation. */
function looksRestored(object: KubeObject): boolean {
  const { generation, creationTimestamp, labels } = object.metadata;
  if ((readStamp(object)?.generation ?? 0) > (generation ?? Infinity)) return true;
  const times = conditionsOf(object).flatMap(({ since }) => since ?? []);
  const created = timeOf(creationTimestamp);
  if (created && times.length > 0) return times.every((time) => time < created - CLOCK_SKEW_MS);
  // With no status subresource every write raises the generation, so a status at the first came with the object.
  const cameWithIt = listOf(field(object.metadata, "managedFields")).some(
    (entry) => !text(entry, "subresource") && field(entry, "fieldsV1", "f:status") !== undefined,
  );
  return generation === 1 && (cameWithIt || field(labels, "velero.io/restore-name") !== undefined);
}
