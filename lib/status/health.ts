// "Is it broken?", in the operator's own words. Unlike an object's state, this needs no proof of which spec was applied.
import type { KubeObject } from "../json/object.ts";
import { generalHealth } from "./health/general.ts";
import { type HealthReading, healthByVerdict, reading } from "./health/reading.ts";
import { pausedBy, profileOf } from "./profiles/catalogue.ts";
import { judge } from "./profiles/judge.ts";
import type { Profile } from "./profiles/profile.ts";

export type { Health, HealthReading } from "./health/reading.ts";

export function healthOf(object: KubeObject, profile: Profile = profileOf(object)): HealthReading {
  const { health, why, since } = read(object, profile);
  return { health, why, since };
}

function read(object: KubeObject, profile: Profile): HealthReading {
  const paused = pausedBy(object, profile);
  if (paused) return reading("Suspended", `by ${paused}`);
  const judgement = judge(object, profile);
  const { verdict, code, behind } = judgement;
  if (code === "NotReconciled") return reading(null, judgement.why);
  const own = profile.health?.(object, judgement);
  if (own) return own;
  const general = generalHealth(object);
  if (general.health === "Suspended") return general;
  if (verdict === "failed" || code === "WaitsForDependency") return healthByVerdict(judgement);
  const atWork = verdict === "working" && !behind && code !== "NeedsAction";
  if (general.health === "Healthy" && atWork) return healthByVerdict(judgement);
  return general.health === null && (atWork || verdict === "applied") ? healthByVerdict(judgement) : general;
}
