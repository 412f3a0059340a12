// Writes the stamp into an object's status: as the field `lastApplied`, or as conditions.
import { field, isObject, type Json, type JsonObject } from "../json/json.ts";
import { formatTime, type KubeObject } from "../json/object.ts";
import {
  ATTEMPT_CONDITION,
  isStampCondition,
  METADATA_CONDITION,
  type OptionalPart,
  rawConditions,
  STAMP_CONDITION,
  type Stamp,
  type StampPlace,
  withParts,
} from "./stamp.ts";

export const STAMP_REASONS = { reported: "Reported", inferred: "Inferred" };
const ATTEMPT_STATUS = { Succeeded: "True", Pending: "Unknown", Applying: "Unknown", Failed: "False" };

/**
 * Whether the hash and generation alone would read as a success that is not one, as when work on an annotation
 * has failed. The state then takes the place of the evidence, which every schema and status type keeps.
 */
function needsStateInEvidence({ hash, generation, state, observedGeneration }: Stamp): boolean {
  return state !== undefined && (hash === "" || generation === observedGeneration);
}

export type StampFormat = {
  place: StampPlace;
  keeps: readonly OptionalPart[];
  /** The fields that the schema demands of a condition. */
  required: string[];
  now: number;
};

/** The value of `status.lastApplied`. */
export function stampField(stamp: Stamp, keeps: StampFormat["keeps"]): JsonObject {
  const evidence = needsStateInEvidence(stamp) ? stamp.state?.toLowerCase() : stamp.evidence;
  const entries = Object.entries({ ...withParts(stamp, keeps), evidence });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as JsonObject;
}

export function stampConditions(stamp: Stamp, { keeps, required, now }: StampFormat): JsonObject[] {
  const time = formatTime(now);
  const condition = (fields: JsonObject, generation: number | undefined): JsonObject => ({
    ...Object.fromEntries(required.filter((name) => name.endsWith("Time")).map((name) => [name, time])),
    ...fields,
    lastTransitionTime: time,
    ...(generation !== undefined && { observedGeneration: generation }),
  });
  const { hash, generation, state, trigger } = stamp;
  const verdict =
    state && needsStateInEvidence(stamp)
      ? { status: "False", reason: state }
      : { status: "True", reason: STAMP_REASONS[stamp.evidence] };
  const applied = condition({ type: STAMP_CONDITION, ...verdict, message: hash }, generation);
  const message = keeps.includes("fields") && stamp.fields && JSON.stringify(stamp.fields);
  const metadata = message
    ? [condition({ type: METADATA_CONDITION, status: "True", reason: "Reported", message }, generation)]
    : [];
  if (!keeps.includes("state") || (!state && !trigger)) return [applied, ...metadata];
  const reason = state ?? "Succeeded";
  const attempt = { type: ATTEMPT_CONDITION, status: ATTEMPT_STATUS[reason], reason, message: trigger ?? "" };
  return [applied, ...metadata, condition(attempt, stamp.observedGeneration ?? generation)];
}

/**
 * A merge patch for `/status`. It carries the whole conditions list, so the resourceVersion in it is what
 * protects the operator's conditions, and a new object of the same name.
 */
export function stampPatch(object: KubeObject, stamp: Stamp, format: StampFormat): JsonObject {
  const metadata = { resourceVersion: object.metadata.resourceVersion ?? "" };
  if (format.place === "field") {
    const old = field(object.status, "lastApplied");
    const removed = Object.fromEntries(format.keeps.map((part) => [part, null]));
    const lastApplied = replacing(
      isObject(old) ? { ...removed, ...old } : old,
      stampField(stamp, format.keeps),
    );
    return { metadata, status: { lastApplied } };
  }
  const others = rawConditions(object).filter((condition) => !isStampCondition(condition));
  return { metadata, status: { conditions: [...others, ...stampConditions(stamp, format)] } };
}

/** A JSON patch for `/status` that touches only the stamp, so that other writes in between do not make it fail. */
export function stampOperations(object: KubeObject, stamp: Stamp, format: StampFormat): JsonObject[] {
  const test = (path: string, value: Json): JsonObject => ({ op: "test", path, value });
  const add = (path: string, value: Json): JsonObject => ({ op: "add", path, value });
  // A test for null passes where there is no value.
  const create = (path: string, present: Json | undefined, empty: Json): JsonObject[] =>
    present ? [] : [test(path, null), add(path, empty)];
  const start = [test("/metadata/uid", object.metadata.uid ?? ""), ...create("/status", object.status, {})];
  if (format.place === "field")
    return [...start, add("/status/lastApplied", stampField(stamp, format.keeps))];

  const removals = rawConditions(object).map((condition, index): JsonObject[] => {
    const path = `/status/conditions/${index}`;
    return isStampCondition(condition)
      ? [test(`${path}/type`, field(condition, "type") ?? ""), { op: "remove", path }]
      : [];
  });
  return [
    ...start,
    ...create("/status/conditions", field(object.status, "conditions"), []),
    ...removals.reverse().flat(),
    ...stampConditions(stamp, format).map((condition) => add("/status/conditions/-", condition)),
  ];
}

/** The merge patch that leaves nothing of `old`. A merge patch removes only the keys that it sets to null. */
export function replacing(old: Json | undefined, next: Json): Json {
  if (!isObject(old) || !isObject(next)) return next;
  return Object.fromEntries([
    ...Object.keys(old).map((key) => [key, null]),
    ...Object.entries(next).map(([key, value]) => [key, replacing(field(old, key), value)]),
  ]);
}

/** The manager that applies the conditions list whole. Our write would make its next apply conflict. */
export function atomicConditionsOwner({ metadata }: KubeObject): string | undefined {
  return metadata.managedFields?.find(({ operation, fieldsV1 }) => {
    const owned = field(fieldsV1, "f:status", "f:conditions");
    return operation === "Apply" && isObject(owned) && Object.keys(owned).length === 0;
  })?.manager;
}
