import type { Judgement } from "../signals.ts";

/** Worst first. */
export const HEALTHS = ["Degraded", "Progressing", "Suspended", "Healthy"] as const;
export type Health = (typeof HEALTHS)[number];

export type HealthReading = {
  /** Null where the status does not say. */
  health: Health | null;
  /** May quote the operator's messages, and is not masked. */
  why: string;
  since?: number;
  /** The operator says that its work is done or has failed, and not only that it is Running or is not Available. */
  conclusive?: boolean;
};

export function reading(health: Health | null, why: string, since?: number): HealthReading {
  return { health, why, since };
}

const BY_VERDICT = { applied: "Healthy", failed: "Degraded", working: "Progressing", unknown: null } as const;

export function healthByVerdict({ verdict, why, since }: Judgement): HealthReading {
  return reading(BY_VERDICT[verdict], why, since);
}
