/** One thing that a status says, whether by a condition, a phase, a count or a part. */
export type Claim = {
  says: /** The operator's work has failed, or it refuses the spec. */
    | "failed"
    /** What the object stands for does not work, though its spec may be applied. */
    | "broken"
    | "paused"
    /** An edit waits, as for a restart, an approval or a window. */
    | "blocked"
    | "working"
    | "warning"
    /** The spec is applied, as Ready or Synced says. */
    | "applied"
    /** Some work is done, as a phase of Ready says. That may be left over from an earlier spec. */
    | "done"
    /** It works, which says nothing of its spec. */
    | "running";
  /** May quote the operator's messages, and is not masked. */
  why: string;
  since?: number;
  /** The generation that the claim itself names. */
  generation?: number;
  /** It comes from the words of a failure, such as Error or Invalid, and not only from a Ready that is False. */
  explicit?: boolean;
  /** How much `why` tells: 0 repeats a value, 1 has a message, and 2 names what went wrong. */
  detail?: number;
  /** What a person must do, as a clause in the imperative. */
  action?: string;
  /** It is the end of a run, such as a backup or a workflow, which is not tried again. */
  final?: boolean;
};

/** Of the claims that say one of these, the one that tells the most. Among equals it is the first. */
export function bestClaim(claims: Claim[], ...says: Claim["says"][]): Claim | undefined {
  let best: Claim | undefined;
  for (const claim of claims) {
    if (says.includes(claim.says) && (!best || (claim.detail ?? 0) > (best.detail ?? 0))) best = claim;
  }
  return best;
}
