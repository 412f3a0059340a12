// An object's health, from the claims of its status and the verdict that was drawn from them.
import type { Inference } from "../verdict.ts";
import { bestClaim, type Claim } from "./claim.ts";

/** Worst first. */
export const HEALTHS = ["Degraded", "Progressing", "Suspended", "Healthy"] as const;
export type Health = (typeof HEALTHS)[number];

export type HealthReading = {
  /** Null where the status does not say. */
  health: Health | null;
  /** May quote the operator's messages, and is not masked. */
  why: string;
  since?: number;
};

export function reading(health: Health | null, why: string, since?: number): HealthReading {
  return { health, why, since };
}

const BY_VERDICT = { applied: "Healthy", failed: "Degraded", working: "Progressing", unknown: null } as const;

export function healthByVerdict({ verdict, why, since }: Inference): HealthReading {
  return reading(BY_VERDICT[verdict], why, since);
}

/** The first that fits decides. */
export function healthByClaims(claims: Claim[], inference: Inference): HealthReading {
  const { verdict, code, behind } = inference;
  if (code === "WaitsForDependency") return healthByVerdict(inference);
  const by = (health: Health, ...says: Claim["says"][]): HealthReading | undefined => {
    const claim = bestClaim(claims, ...says);
    return claim && reading(health, claim.why, claim.since);
  };
  const good = claims.find(({ says }) => says === "applied" || says === "done" || says === "running");
  const isAtWork = verdict === "working" && !behind && code !== "NeedsAction";
  return (
    (bestClaim(claims, "failed") ? undefined : by("Suspended", "paused")) ??
    by("Degraded", "failed", "broken") ??
    by("Progressing", "working") ??
    (good && !isAtWork ? reading("Healthy", good.why, good.since) : undefined) ??
    (isAtWork || verdict === "applied"
      ? healthByVerdict(inference)
      : reading(null, "its status does not say how it is doing"))
  );
}
