import type { KubeObject } from "../../json/object.ts";
import type { Claim } from "../claims/claim.ts";
import type { HealthReading } from "../claims/health.ts";
import type { Judgement } from "../signals.ts";
import type { Amendment } from "../switches/switches.ts";

/** How one operator reports, pauses and is triggered. */
export type Profile = {
  name: string;
  /** An API group (`*.` stands for it and all below it), optionally with `/Kind`. */
  owns: string[];
  /** For frameworks whose kinds can be in any group. */
  recognises?: (object: KubeObject) => boolean;
  /** What its status claims, where the general reading would be wrong. */
  claims?: (object: KubeObject, now?: number) => Claim[];
  /** Applied, failed, or neither. */
  judge: (object: KubeObject, claims: Claim[]) => Judgement;
  /** For a kind whose status is known exactly. No claims are then read. It is not asked about a failure. */
  health?: (object: KubeObject, judgement: Judgement, now?: number) => HealthReading;
  /** What a user's profile changes in how the object is paused and triggered. */
  switches?: Amendment[];
  /** Any of them pauses the object. The first that fits is the one to set. */
  paused?: PauseSwitch[];
  /** A pause that has no switch on the object. Gives a noun for what pauses it. */
  pausedOtherwise?: (object: KubeObject) => string | undefined;
  /** Absent where nothing is known of how the operator wakes. */
  trigger?: Trigger;
  /** Why a trigger would harm this object, as a clause. It then takes `--force`. */
  triggerHarm?: (object: KubeObject) => string | undefined;
  /** Why the operator would not act on a trigger for this object, as a clause. It then takes `--force`. */
  triggerIgnored?: (object: KubeObject) => string | undefined;
};

export type PauseSwitch = (
  | {
      /** A field of `spec` that pauses when it is true. */
      spec: string;
    }
  | {
      annotation: string;
      /** The value to set. Without it the annotation is only ever removed. */
      value?: string;
      /** The values that pause. Without it any does. */
      matches?: { test(value: string): boolean };
    }
) & {
  /** The kinds on which it can be set, if not all. */
  kinds?: string[];
};

export type Trigger = {
  /** The operator's own. Without it any annotation wakes the operator, so ours does. */
  annotation?: string;
  /** The one value that it takes. Without it the value is a fresh timestamp. */
  value?: string;
  /** Without it the operator never says that it saw the request. */
  acknowledgement?: // `sometimes`: not by every implementation.
    | { by: "echo"; statusField: string; sometimes?: boolean }
    | { by: "change"; statusField: string }
    | { by: "removal"; when: "before the work" | "after the work" };
  /** A harmless side effect that the user should know of. */
  caveat?: string;
};

export const ANY_ANNOTATION: Trigger = {};
export const COPIED_ANNOTATION: Trigger = {
  caveat: "the operator copies annotations to the objects that it creates",
};
