import parse from "parse-duration";

/** Milliseconds. The pattern comes first because the library skips what it does not understand. */
export function parseDuration(text: string): number {
  const milliseconds = /^(\d+(\.\d+)?(ms|s|m|h|d))+$/.test(text) ? parse(text) : null;
  if (milliseconds === null) {
    throw new SyntaxError(`${JSON.stringify(text)} is not a duration; write it like 30s, 10m or 1h30m`);
  }
  return milliseconds;
}

/** The resync period `never`. It is a number that JSON can hold, and that no real period has. */
export const NEVER = 0;

export function parsePeriod(text: string): number {
  if (text === "never") return NEVER;
  const milliseconds = parseDuration(text);
  if (milliseconds < 1000) throw new RangeError("must be at least 1s, or never");
  return milliseconds;
}
