// Where an object stands, step by step: what rollouts, metrics and Events are counted from.
import type { HoldReason } from "../api/protocol.ts";
import type { ReleaseWork } from "./hold.ts";
import type { StepStatus } from "./step-status.ts";

export type StepStanding = {
  name: string;
  version?: string;
  /** `done` means done at this version. */
  state: StepStatus["state"] | "done";
  why?: HoldReason;
  /** Its work is a release's. That stays so, even once it is done, until the object's attempt succeeds. */
  release?: ReleaseWork["cause"];
  message?: string;
};

export type Standing = {
  /** Every declared step. An operator without steps has one, with the empty name. */
  steps: StepStanding[];
  /** The object holds a place in a rollout: a release's work is running, pending or failed here. */
  inFlight: boolean;
  /** When a window that holds a step next opens. */
  opensAt?: number;
};
