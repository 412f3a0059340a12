// Helpers for reading a status. Nothing here trusts its shape: a saved file can hold anything.

import { isStampCondition } from "../api/stamp.ts";
import { field, isObject, type Json } from "../json/json.ts";
import type { KubeObject } from "../json/object.ts";

export type Condition = {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  /** Cluster API and Knative mark a condition that is no problem as `Info`. */
  severity?: string;
  /** Its own `observedGeneration`, else the status's. */
  generation?: number;
  since?: number;
};

/** An operator's clock may differ a little from the API server's. */
export const CLOCK_SKEW_MS = 5000;

/** Our own stamp does not count. */
export function hasStatus(object: KubeObject): boolean {
  const keys = isObject(object.status) ? Object.keys(object.status) : [];
  return keys.some((key) => (key === "conditions" ? conditionsOf(object).length > 0 : key !== "lastApplied"));
}

export function observedGeneration(object: KubeObject): number | undefined {
  return integer(field(object.status, "observedGeneration"));
}

/** Every generation that the operator's status names. */
export function claimedGenerations(object: KubeObject): number[] {
  return [observedGeneration(object), ...conditionsOf(object).map(({ generation }) => generation)].filter(
    (generation) => generation !== undefined,
  );
}

/** The operator's conditions, without our stamp. */
export function conditionsOf(object: KubeObject): Condition[] {
  return readConditions(field(object.status, "conditions"), observedGeneration(object));
}

export function readConditions(list: Json | undefined, fallbackGeneration?: number): Condition[] {
  // A few operators keep a map by type.
  const items = isObject(list)
    ? Object.entries(list).map(([type, item]) => ({ type, ...(isObject(item) && item) }))
    : listOf(list);
  return items
    .filter((item) => text(item, "type") && !isStampCondition(item))
    .map((item) => ({
      type: text(item, "type") ?? "",
      status: statusOf(field(item, "status")),
      reason: text(item, "reason"),
      message: text(item, "message"),
      severity: text(item, "severity"),
      // Generations start at 1, so 0 is a typed client's way to leave the field out.
      generation: integer(field(item, "observedGeneration")) || fallbackGeneration,
      since: timeOf(text(item, "lastTransitionTime") ?? text(item, "lastUpdateTime")),
    }));
}

/** A hand-written file may leave `True` unquoted. */
function statusOf(value: Json | undefined): string {
  if (value === true || value === "true" || value === "TRUE") return "True";
  if (value === false || value === "false" || value === "FALSE") return "False";
  return typeof value === "string" ? value : "Unknown";
}

/** The last of that type: some operators append a condition rather than replace it. */
export function condition(object: KubeObject, type: string): Condition | undefined {
  return conditionsOf(object).findLast((candidate) => candidate.type === type);
}

/** The condition of that type, if it is True. */
export function trueCondition(object: KubeObject, type: string): Condition | undefined {
  const found = condition(object, type);
  return found?.status === "True" ? found : undefined;
}

/** The operator's own words where it gave any. */
export function said({ type, status, reason, message }: Condition): string {
  if (reason && message) return message.startsWith(reason) ? message : `${reason}: ${message}`;
  return message ?? `${type} is ${status}${reason ? ` (${reason})` : ""}`;
}

export function text(value: unknown, ...keys: string[]): string | undefined {
  const found = field(value, ...keys);
  return typeof found === "string" && found !== "" ? found : undefined;
}

export function listOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

/** Argo Rollouts writes its generation as a string. */
export function integer(value: Json | undefined): number | undefined {
  if (typeof value === "string") return /^\d{1,15}$/.test(value) ? Number(value) : undefined;
  return Number.isInteger(value) ? (value as number) : undefined;
}

/** A count in the status, which Kubernetes leaves out when it is 0. */
export function count(object: KubeObject, name: string): number {
  return integer(field(object.status, name)) ?? 0;
}

export function timeOf(time: string | undefined): number | undefined {
  return Date.parse(time ?? "") || undefined;
}

export function finalizersOf({ metadata }: KubeObject): string[] {
  return listOf(field(metadata, "finalizers")).map(String);
}
