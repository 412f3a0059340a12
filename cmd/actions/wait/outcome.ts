/** The ways in which waiting can end, with their exit codes. 1 and 2 are errors and usage, as in every command. */
export const OUTCOMES = {
  succeeded: 0,
  failed: 3,
  paused: 4,
  ignored: 5,
  "timed out": 6,
  "cannot be known": 7,
  deleted: 8,
} as const;
export type Outcome = keyof typeof OUTCOMES;

export type WaitResult = {
  /** The result if the time ran out now. */
  outcome: Outcome;
  why: string;
  /** What to show meanwhile, if not `why`. Empty shows nothing. */
  progress?: string;
  /** The outcome is final once it has held for this long. Without it, only the timeout makes it so. */
  finalAfterMs?: number;
  /** The timeout does not cut `finalAfterMs` short, as the outcome could then be a false success. */
  outlastsTimeout?: boolean;
};

/** Some operators say that they have seen something first, and withdraw Ready a moment later. */
export const SETTLE_MS = 2000;

export const GONE: WaitResult = {
  outcome: "deleted",
  why: "it is gone, or no longer matches the selector",
  finalAfterMs: 0,
};
