// "Is it broken?", in the operator's own words. Unlike an object's state, this needs no proof of which spec was applied.
import type { KubeObject } from "../json/object.ts";
import { type HealthReading, reading } from "./claims/health.ts";
import { pausedBy, profileOf } from "./profiles/catalogue.ts";
import { judge } from "./profiles/judge.ts";
import type { Profile } from "./profiles/profile.ts";

export function healthOf(
  object: KubeObject,
  profile: Profile = profileOf(object),
  now?: number,
): HealthReading {
  const paused = pausedBy(object, profile);
  return paused ? reading("Suspended", `by ${paused}`) : judge(object, profile, now).health;
}
