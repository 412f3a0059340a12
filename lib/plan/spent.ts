// An old trigger token or approval comes back when a manifest is reverted. It must not run a step a second time.
import { triggeredSteps } from "../api/annotations.ts";
import { sha256 } from "../diff/hash.ts";

const MAX_SPENT = 100;

const digestOf = (text: string): string => sha256(text).slice(0, 8);

export function isSpent(spent: string[] | undefined, tokenOrApproval: string): boolean {
  return spent?.includes(digestOf(tokenOrApproval)) === true;
}

/** A token that names no step runs only what is safe to repeat, and is not kept. */
export function withSpent(
  spent: string[] | undefined,
  { triggers, approval }: { triggers: (string | undefined)[]; approval?: string },
): string[] | undefined {
  const added = [...triggers.filter((token) => triggeredSteps(token).length > 0), approval].flatMap((text) =>
    text === undefined || isSpent(spent, text) ? [] : digestOf(text),
  );
  return added.length > 0 ? [...new Set([...(spent ?? []), ...added])].slice(-MAX_SPENT) : spent;
}
