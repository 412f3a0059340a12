import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";

type Truthy<T> = Exclude<T, false | 0 | "" | null | undefined>;

/** Polls until the check returns something truthy. A check that throws counts as "not yet". */
export async function eventually<T>(
  check: () => T | Promise<T>,
  { timeoutMs = 60_000 }: { timeoutMs?: number } = {},
): Promise<Truthy<T>> {
  // Made here so that its stack leads to the caller.
  const failure = new Error();
  const deadline = Date.now() + timeoutMs;
  for (let delay = 20; ; delay = Math.min(delay * 1.5, 250)) {
    let last: string;
    try {
      const value = await check();
      if (value) return value as Truthy<T>;
      last = `it returned ${inspect(value)}`;
    } catch (error) {
      failure.cause = error;
      last = `it threw: ${error instanceof Error ? error.message : inspect(error)}`;
    }
    if (Date.now() > deadline) {
      failure.message = `Gave up after ${timeoutMs} ms on ${String(check).slice(0, 300)}\nThe last time, ${last}`;
      throw failure;
    }
    await sleep(delay);
  }
}
