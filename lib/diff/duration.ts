import parse from "parse-duration";

/** Milliseconds. The pattern comes first because the library skips what it does not understand. */
export function parseDuration(text: string): number {
  const milliseconds = /^(\d+(\.\d+)?(ms|s|m|h|d))+$/.test(text) ? parse(text) : null;
  if (milliseconds === null) {
    throw new SyntaxError(`${JSON.stringify(text)} is not a duration; write it like 30s, 10m or 1h30m`);
  }
  return milliseconds;
}
