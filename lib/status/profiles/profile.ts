import type { KubeObject } from "../../json/object.ts";
import type { Claim } from "../claims/claim.ts";
import type { HealthReading } from "../claims/health.ts";
import type { Amendment } from "../switches/switches.ts";
import type { Inference } from "../verdict.ts";

/** How one operator reports. */
export type Profile = {
  name: string;
  /** An API group (`*.` stands for it and all below it), optionally with `/Kind`. */
  owns: string[];
  /** For frameworks whose kinds can be in any group. */
  recognises?: (object: KubeObject) => boolean;
  /** What its status claims, where the general reading would be wrong. */
  claims?: (object: KubeObject, now?: number) => Claim[];
  /** Applied, failed, or neither. */
  judge: (object: KubeObject, claims: Claim[]) => Inference;
  /** For a kind whose status is known exactly. No claims are then read. It is not asked about a failure. */
  health?: (object: KubeObject, inference: Inference, now?: number) => HealthReading;
  /** What a user's profile changes in how the object is paused and triggered. */
  switches?: Amendment[];
};
