// The stamp: what the sidecar copies from a record into the object's status, for those who may not read records.
// This file has its shape and reads it; stamp-patch.ts writes it.
import { field, isObject, type Json } from "../json/json.ts";
import type { KubeObject } from "../json/object.ts";

/** The field manager of all the sidecar's writes. */
export const SIDECAR_MANAGER = "reconcile-sidecar";
export const STAMP_CONDITION = "LastApplied";
/** Beside `LastApplied`, it holds the stamp's `state` and `trigger`. */
export const ATTEMPT_CONDITION = "LastAttempt";

/** Beside `LastApplied`, it holds the entries of `fields` for labels and annotations, as JSON. */
export const METADATA_CONDITION = "LastAppliedMetadata";

export type StampPlace = "field" | "condition";

/** Work that is open for less time than this does not show in the stamp, which spares quick work a write. */
export const STAMP_OPEN_AFTER_MS = 2_000;
/** So a reader must see a stamp stand for this long to know that no work had begun when it first looked. */
export const STAMP_SETTLE_MS = STAMP_OPEN_AFTER_MS + 3_000;

const STAMP_STATES = ["Pending", "Applying", "Failed"] as const;
export type StampState = (typeof STAMP_STATES)[number];

export type Stamp = {
  /** Of the applied view. Empty if nothing has been applied yet. */
  hash: string;
  generation?: number;
  evidence: "reported" | "inferred";
  /** A short hash for each top-level field of the applied spec, and each label and annotation that a step names. */
  fields?: Record<string, string>;
  /** Present while work on `observedGeneration` has not succeeded. */
  state?: StampState;
  observedGeneration?: number;
  /** The last trigger token whose work has ended: in failure if `state` is Failed, and otherwise in success. */
  trigger?: string;
};

/** A CRD's schema, or an operator's status type, may drop any of these. No success may rest on their absence. */
export const OPTIONAL_PARTS = ["fields", "state", "observedGeneration", "trigger"] as const;
export type OptionalPart = (typeof OPTIONAL_PARTS)[number];

/** Whether both name the same applied revision. */
export function sameStamp(a: Stamp | undefined, b: Stamp | undefined): boolean {
  return a?.hash === b?.hash && a?.generation === b?.generation && a?.evidence === b?.evidence;
}

/** What the stamp says of the object at this generation. */
export function stateInStamp(stamp: Stamp, generation: number | undefined): StampState | "Applied" {
  if (stamp.state && stamp.observedGeneration === generation) return stamp.state;
  return !stamp.state && stamp.generation === generation ? "Applied" : "Pending";
}

/** A server-side apply fails on a field that the schema does not declare. */
export function withParts(stamp: Stamp, kept: readonly OptionalPart[]): Stamp {
  const narrowed = { ...stamp };
  for (const part of OPTIONAL_PARTS) if (!kept.includes(part)) delete narrowed[part];
  return narrowed;
}

/** The stamp that the object carries in that place; without a place, in either. */
export function readStamp(object: Pick<KubeObject, "status">, place?: StampPlace): Stamp | undefined {
  if (!place) return readStamp(object, "field") ?? readStamp(object, "condition");
  if (place === "field") return parse(field(object.status, "lastApplied"));
  const [applied, attempt] = [conditionOf(object, STAMP_CONDITION), conditionOf(object, ATTEMPT_CONDITION)];
  return parse({
    hash: field(applied, "message") ?? "",
    generation: field(applied, "observedGeneration"),
    evidence: String(field(applied, "reason")).toLowerCase(),
    fields: jsonOr(field(conditionOf(object, METADATA_CONDITION), "message")),
    state: field(attempt, "reason"),
    observedGeneration: field(attempt, "observedGeneration"),
    trigger: field(attempt, "message"),
  });
}

function parse(stored: unknown): Stamp | undefined {
  if (!isObject(stored) || typeof stored.hash !== "string") return undefined;
  const { hash, evidence, fields, trigger } = stored;
  const inEvidence = STAMP_STATES.find((state) => state.toLowerCase() === evidence);
  if (!inEvidence && evidence !== "reported" && evidence !== "inferred") return undefined;
  const generation = numberOr(stored.generation);
  const stamp: Stamp = { hash, generation, evidence: evidence === "inferred" ? "inferred" : "reported" };
  if (isObject(fields) && Object.values(fields).every((value) => typeof value === "string"))
    stamp.fields = fields as Record<string, string>;
  if (typeof trigger === "string" && trigger) stamp.trigger = trigger;

  const observedGeneration = numberOr(stored.observedGeneration);
  if (inEvidence)
    return { ...stamp, state: inEvidence, observedGeneration: hash ? generation : observedGeneration };
  // An operator that patches only the hash, generation and evidence leaves the state of earlier work behind.
  const state = STAMP_STATES.find((each) => each === stored.state);
  return state && (observedGeneration ?? 0) > (generation ?? 0)
    ? { ...stamp, state, observedGeneration }
    : stamp;
}

export function rawConditions({ status }: Pick<KubeObject, "status">): Json[] {
  const conditions = field(status, "conditions");
  return Array.isArray(conditions) ? conditions : [];
}

export function conditionOf(object: Pick<KubeObject, "status">, type: string): Json | undefined {
  return rawConditions(object).find((condition) => field(condition, "type") === type);
}

export function isStampCondition(condition: Json): boolean {
  const type = field(condition, "type");
  return type === STAMP_CONDITION || type === ATTEMPT_CONDITION || type === METADATA_CONDITION;
}

function jsonOr(text: Json | undefined): unknown {
  try {
    return typeof text === "string" ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

function numberOr(value: Json | undefined): number | undefined {
  return typeof value === "number" ? value : undefined;
}
