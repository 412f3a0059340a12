import { concernsOneRead } from "../cluster/operators.ts";

/** `warning`: it works, but gives less than it could. `skipped`: nothing is known either way. */
export type CheckResult =
  | { result: "ok" | "skipped"; message: string }
  | { result: "warning" | "failed"; message: string; fix: string; addToStatusProperties?: string };

export type NamedResult = { subject: string; check: string } & CheckResult;

/** A check gives no verdict where it does not apply. */
export type Check<Case> = (examined: Case) => CheckResult[] | Promise<CheckResult[]>;

export const ok = (message: string): CheckResult => ({ result: "ok", message });
export const skipped = (message: string): CheckResult => ({ result: "skipped", message });

export function warning(message: string, fix: string, addToStatusProperties?: string): CheckResult {
  return { result: "warning", message, fix, ...(addToStatusProperties && { addToStatusProperties }) };
}

export function failed(message: string, fix: string, addToStatusProperties?: string): CheckResult {
  return { result: "failed", message, fix, ...(addToStatusProperties && { addToStatusProperties }) };
}

/** A request that the server refuses costs only the check that made it. */
export async function runChecks<Case>(
  subject: string,
  checks: Record<string, Check<Case>>,
  examined: Case,
): Promise<NamedResult[]> {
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
