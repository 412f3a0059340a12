/** Up to `burst` at once, and then one for each `everyMs`. */
export type Rate = { burst: number; everyMs: number };

/** Plain data, so that there can be one for each object, in SQLite. */
export type Tokens = { left: number; at: number };

/** What is left after one is spent, or undefined if there is none. A bucket that was never used is full. */
export function spend(tokens: Tokens | undefined, { burst, everyMs }: Rate, now: number): Tokens | undefined {
  const left = tokens ? Math.min(tokens.left + Math.max(now - tokens.at, 0) / everyMs, burst) : burst;
  return left >= 1 ? { left: left - 1, at: now } : undefined;
}
