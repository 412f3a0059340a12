import { pause } from "../lib/kube/deadline.ts";
/** The sidecar's only source of time, so that a test can supply its own. */
export type Clock = {
  /** Milliseconds since 1970. */
  now(): number;
  /** Resolves after the delay, or at once when the signal aborts. */
  sleep(ms: number, signal: AbortSignal): Promise<void>;
};

export const SYSTEM_CLOCK: Clock = { now: Date.now, sleep: pause };
