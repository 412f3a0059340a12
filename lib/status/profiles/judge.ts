import { readStamp } from "../../api/stamp.ts";
import { field, isObject } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { bestClaim, type Claim } from "../claims/claim.ts";
import { type HealthReading, healthByClaims, healthByVerdict, reading } from "../claims/health.ts";
import { claimsOf } from "../claims/read.ts";
import {
  CLOCK_SKEW_MS,
  claimedGenerations,
  conditionsOf,
  hasStatus,
  listOf,
  text,
  timeOf,
} from "../signals.ts";
import { type Inference, unknown } from "../verdict.ts";
import { failureIn } from "./default-rule.ts";
import type { Profile } from "./profile.ts";

/**
 * Reads the status once. Only its health depends on the time, so a verdict may be kept until the object changes.
 * `rule` is `appliedWhen`, or the name of a profile. `health` disregards a pause.
 */
export function judge(
  object: KubeObject,
  profile: Profile,
  now?: number,
): Inference & { rule: string; health: HealthReading } {
  const claims = profile.health ? [] : (profile.claims ?? claimsOf)(object, now);
  const inference = verdictOf(object, profile, claims);
  const own =
    inference.verdict === "failed"
      ? healthByVerdict(inference)
      : (profile.health?.(object, inference, now) ?? healthByClaims(claims, inference));
  const mayHaveFailed = inference.code === "NotEvaluated" && inference.why.startsWith("failedWhen");
  const isUnknown = inference.code === "NotReconciled" || (mayHaveFailed && own.health !== "Degraded");
  const health = isUnknown ? reading(null, inference.why) : own;
  return {
    ...inference,
    rule: profile.name,
    health,
    warning: inference.warning ?? bestClaim(claims, "warning")?.why,
  };
}

/** The profile's verdict, with the rules that hold for every profile. */
export function verdictOf(object: KubeObject, profile: Profile, claims: Claim[]): Inference {
  const found = foreignStatus(object) ?? unlessRefuted(object, profile, claims);
  const undated = found.verdict === "unknown" && !found.code && claimedGenerations(object).length === 0;
  if (!undated || !isObject(object.status) || !hasStatus(object) || looksRestored(object)) return found;

  // Suppose that the status is about this generation. That is certain for the first, and an error counts anyway.
  const { generation } = object.metadata;
  const dated = {
    ...object,
    metadata: { ...object.metadata, generation: generation ?? 1 },
    status: { ...object.status, observedGeneration: generation ?? 1 },
  };
  const supposed = unlessRefuted(dated, profile, claims);
  if (supposed.verdict === "unknown") return found;
  if (generation === 1) return { code: "NeverEdited", ...supposed };
  if (supposed.verdict === "failed" && supposed.code !== "Final")
    return { ...supposed, code: "Undated", action: undefined };
  return supposed.code === "Final" || supposed.code === "NeedsAction" ? supposed : found;
}

/** Whatever a built-in profile looks at, it may not say applied beside a failure. A user's `appliedWhen` may. */
function unlessRefuted(object: KubeObject, profile: Profile, claims: Claim[]): Inference {
  const found = profile.judge(object, claims);
  if (found.verdict !== "applied" || found.code === "NotReconciled" || profile.name === "appliedWhen")
    return found;
  const failures = claims.filter(({ says, explicit }) => says === "failed" && explicit);
  const { generation } = object.metadata;
  return failureIn(failures.filter((claim) => (claim.generation ?? generation) === generation)) ?? found;
}

/** A restore keeps the status but starts counting generations again. */
export function foreignStatus(object: KubeObject): Inference | undefined {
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
