// Reads the health of any kind from its status. docs/health.md gives these rules, and how often they are right.
import { isObject, isTooLarge, type Json, type JsonObject } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { hasStatus, readConditions } from "../signals.ts";
import { ConditionSigns } from "./conditions.ts";
import { NOT_NOW, readCounts, readError, readFailedParts, readPhases } from "./fields.ts";
import { HEALTHS, type Health, type HealthReading, reading } from "./reading.ts";
import { wordsOf } from "./vocabulary.ts";

// Enough for `status.parents[0].conditions` and `status.components.db.phase`.
const MAX_PART_DEPTH = 2;

export function generalHealth(object: KubeObject): HealthReading {
  if (!hasStatus(object)) return reading(null, "it has no status");
  const status = object.status as JsonObject;
  const own = readStatus(status, object.spec);
  if (own && own.health !== "Healthy") return own;
  if (isTooLarge(status)) return own ?? reading(null, "its status is too large to read");
  // An object is no better than a part of it that fails. A count of failures may be of tries that are over.
  const parts = (own?.conclusive ? undefined : readFailedParts(status)) ?? readParts(status, MAX_PART_DEPTH);
  const found = parts?.health === "Degraded" ? parts : (own ?? parts);
  return found ?? reading(null, "its status does not say how it is doing");
}

/** The first rule that fits decides. */
function readStatus(status: JsonObject, spec?: Json): HealthReading | undefined {
  const conditions = new ConditionSigns(readConditions(status.conditions));
  const phases = readPhases(status);
  const phase = (health: Health): HealthReading | undefined => phases.find((each) => each.health === health);
  const counts = readCounts(status, spec);
  // Not every operator clears its error field once it has recovered.
  const failure =
    conditions.failing() ?? phase("Degraded") ?? (conditions.summary() ? undefined : readError(status));
  return (
    conditions.paused() ??
    phase("Suspended") ??
    (failure && { ...failure, conclusive: true }) ??
    conditions.busy() ??
    phase("Progressing") ??
    conditions.unmet() ??
    (counts?.health === "Progressing" ? counts : undefined) ??
    conditions.summary() ??
    phase("Healthy") ??
    conditions.met() ??
    counts
  );
}

/** A status that says nothing itself may hold one for each parent, cluster or component. The worst decides. */
function readParts(whole: JsonObject | Json[], depth: number): HealthReading | undefined {
  if (depth === 0) return undefined;
  const readings = Object.entries(whole).flatMap(([key, part]) => {
    if (key === "conditions" || NOT_NOW.test(wordsOf(key))) return [];
    if (Array.isArray(part)) return readParts(part, depth - 1) ?? [];
    return (isObject(part) && (readStatus(part) ?? readParts(part, depth - 1))) || [];
  });
  const worst = HEALTHS.map((health) => readings.find((each) => each.health === health)).find(Boolean);
  return worst && { ...worst, conclusive: false };
}
