import { concernsOneRead } from "../cluster/operators.ts";

/** `warning`: it works, but gives less than it could. `skipped`: nothing is known either way. */
export type Verdict =
  | { result: "ok" | "skipped"; message: string }
  | { result: "warning" | "failed"; message: string; fix: string; addToStatusProperties?: string };

export type Result = { subject: string; check: string } & Verdict;

/** A check gives no verdict where it does not apply. */
export type Check<Case> = (examined: Case) => Verdict[] | Promise<Verdict[]>;

export const ok = (message: string): Verdict => ({ result: "ok", message });
export const skipped = (message: string): Verdict => ({ result: "skipped", message });

export function warning(message: string, fix: string, addToStatusProperties?: string): Verdict {
  return { result: "warning", message, fix, ...(addToStatusProperties && { addToStatusProperties }) };
}

export function failed(message: string, fix: string, addToStatusProperties?: string): Verdict {
  return { result: "failed", message, fix, ...(addToStatusProperties && { addToStatusProperties }) };
}

/** A request that the server refuses costs only the check that made it. */
export async function runChecks<Case>(
  subject: string,
  checks: Record<string, Check<Case>>,
  examined: Case,
): Promise<Result[]> {
  const results = Object.entries(checks).map(async ([check, run]) => {
    try {
      return (await run(examined)).map((verdict) => ({ subject, check, ...verdict }));
    } catch (error) {
      if (!concernsOneRead(error)) throw error;
      return [{ subject, check, ...skipped(error.message) }];
    }
  });
  return (await Promise.all(results)).flat();
}
