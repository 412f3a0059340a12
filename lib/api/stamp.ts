import { field, isObject, type Json, type JsonObject } from "../diff/json.ts";
import type { KubeObject } from "../diff/object.ts";
import type { Stamp } from "./protocol.ts";

export const STAMP_CONDITION = "LastApplied";
/** The field manager of all the sidecar's writes. */
export const SIDECAR_MANAGER = "reconcile-sidecar";
export const STAMP_REASONS = { reported: "Reported", inferred: "Inferred" };

export type StampPlace = "field" | "condition";

export function sameStamp(a: Stamp | undefined, b: Stamp | undefined): boolean {
  return a?.hash === b?.hash && a?.generation === b?.generation && a?.evidence === b?.evidence;
}

/** The stamp that the object carries in that place; without a place, in either. */
export function readStamp(object: KubeObject, place?: StampPlace): Stamp | undefined {
  if (!place) return readStamp(object, "field") ?? readStamp(object, "condition");
  if (place === "field") {
    const stamp = field(object.status, "lastApplied");
    return asStamp(field(stamp, "hash"), field(stamp, "generation"), field(stamp, "evidence"));
  }
  const condition = conditionsOf(object).find(isStamp);
  const evidence = String(condition?.reason).toLowerCase();
  return asStamp(condition?.message, condition?.observedGeneration, evidence);
}

function asStamp(hash?: Json, generation?: Json, evidence?: Json): Stamp | undefined {
  if (typeof hash !== "string" || (evidence !== "reported" && evidence !== "inferred")) return undefined;
  return { hash, generation: typeof generation === "number" ? generation : undefined, evidence };
}

/**
 * A merge patch for `/status`. It carries the whole conditions list, so the resourceVersion in it is what
 * protects the operator's conditions, and a new object of the same name.
 * `required` are the fields that the schema demands of a condition.
 */
export function stampPatch(
  object: KubeObject,
  stamp: Stamp,
  { place, required, now }: { place: StampPlace; required: string[]; now: number },
): JsonObject {
  const metadata = { resourceVersion: object.metadata.resourceVersion ?? "" };
  if (place === "field") return { metadata, status: { lastApplied: stamp as JsonObject } };
  const time = new Date(now).toISOString().replace(/\.\d+Z$/, "Z");
  const condition: JsonObject = {
    ...Object.fromEntries(required.filter((name) => name.endsWith("Time")).map((name) => [name, time])),
    type: STAMP_CONDITION,
    status: "True",
    reason: STAMP_REASONS[stamp.evidence],
    message: stamp.hash,
    lastTransitionTime: time,
    ...(stamp.generation !== undefined && { observedGeneration: stamp.generation }),
  };
  const existing = conditionsOf(object);
  const conditions = existing.some(isStamp)
    ? existing.map((other) => (isStamp(other) ? condition : other))
    : [...existing, condition];
  return { metadata, status: { conditions } };
}

/** The manager that applies the conditions list whole. Our write would make its next apply conflict. */
export function atomicConditionsOwner({ metadata }: KubeObject): string | undefined {
  return metadata.managedFields?.find(({ operation, fieldsV1 }) => {
    const owned = field(fieldsV1, "f:status", "f:conditions");
    return operation === "Apply" && isObject(owned) && Object.keys(owned).length === 0;
  })?.manager;
}

function conditionsOf(object: KubeObject): JsonObject[] {
  const conditions = field(object.status, "conditions");
  return Array.isArray(conditions) ? (conditions as JsonObject[]) : [];
}

function isStamp(condition: Json): boolean {
  return field(condition, "type") === STAMP_CONDITION;
}
