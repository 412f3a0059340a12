// A row of `status`, before and after the search for its cause.
import { unmasked } from "../../masker/masker.ts";
import type { Assessed } from "../../status/assess.ts";
import { needsAttention } from "../../status/attention.ts";
import type { DiagnoseOptions, Diagnosis } from "../causes/diagnose.ts";
import { isFound } from "../causes/problem.ts";
import { isChainStuck, mainChain } from "../causes/tree.ts";
import { causeWords, consequenceOf } from "../findings/causes.ts";

export type Triaged<Item> = Item & {
  /** What is at the end of its chain, masked. Absent where that is only what its own status says. */
  cause?: string;
  /** It needs attention, by its status or by its cause. */
  isProblem: boolean;
  /** It only passes requests on, to something that has a row of its own. */
  isSymptom?: boolean;
  diagnosis?: Diagnosis;
  /** Set where the row stands in an incident for a cause other than its first. */
  branch?: number;
};

/** The search starts from the object's own word, and finds its children's itself. */
export function unfolded(row: Assessed, { known }: DiagnoseOptions): Assessed {
  const health = known?.(row.object)?.assessment.health;
  return health ? { ...row, assessment: { ...row.assessment, health } } : row;
}

/** The row with what the search found. It is Degraded if it, or something that it owns or calls, does not work. */
export function withCause<Item extends Assessed>(
  row: Item,
  diagnosis: Diagnosis | undefined,
  now: number,
): Triaged<Item> {
  const { assessment } = row;
  const isProblem = needsAttention(assessment, now);
  if (!diagnosis || !isChainStuck(diagnosis.tree)) return Object.assign({}, row, { isProblem, diagnosis });
  const chain = mainChain(diagnosis.tree);
  const { problem } = diagnosis.root.cause;
  const outside = chain.findIndex(
    ({ relation }) => relation && relation !== "child" && relation !== "backend",
  );
  const own = outside < 0 ? chain : chain.slice(0, outside);
  // A StatefulSet's status does not tell a pod on a dead node from one that starts.
  const isNodeDown = diagnosis.root.cause.id.kind === "Node" && diagnosis.tree.problem !== undefined;
  const isFaulty =
    isNodeDown ||
    own.some(
      (each, index) => each.problem?.code === "Broken" || (index > 0 && each.problem?.code === "Absent"),
    );
  // A Kustomization that is Ready has done its part. The workload that fails has a row of its own.
  const isAffected = own.some((each) => each.problem);
  if (!problem || !isAffected || (problem.once && !isProblem)) return { ...row, isProblem, diagnosis };

  // An operator that reports to its sidecar has said more there.
  const keepsWarning = problem.code === "Warning" && !problem.once && assessment.evidence !== "reported";
  const words = [causeWords(diagnosis), consequenceOf(diagnosis)].filter(Boolean).join("; ");
  const cause = chain.length > 1 || isFound(problem) || keepsWarning ? words : undefined;
  const isDegraded = isFaulty && assessment.state !== "Deleting" && assessment.health.health !== "Degraded";
  const health = { health: "Degraded" as const, why: unmasked(cause ?? "") };
  return {
    ...row,
    assessment: isDegraded ? { ...assessment, health } : assessment,
    cause,
    isProblem: isProblem || cause !== undefined,
    diagnosis,
  };
}
