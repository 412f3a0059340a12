import { unmasked } from "../../masker/masker.ts";
import type { Assessed } from "../../status/assess.ts";
import { recordOf } from "../../status/facts.ts";
import type { ObjectId } from "../../status/related.ts";
import { age, ago, counted, sentence } from "../../text/words.ts";
import { mainChain } from "../causes/tree.ts";
import { CATALOGUE, FINDING_NAMES, type NamedFinding } from "./catalogue.ts";
import type { ExplainOptions, FindingInput } from "./finding.ts";
import { nextStep } from "./next.ts";

export type Explanation = {
  verdict: string;
  findings: NamedFinding[];
  /** From the object's first link down to the root cause, or the object alone if the failure starts there. */
  causes: (ObjectId & { message: string; log?: string })[];
  /** A command or a piece of advice; absent when there is nothing to do. */
  next?: string;
};

/** The verdict, the evidence for it, and one next step. The record should come with its history. */
export function explain(item: Assessed, options: ExplainOptions): Explanation {
  const found: FindingInput = { ...item, ...options, record: recordOf(item) };
  const findings = FINDING_NAMES.flatMap((name) => {
    const finding = CATALOGUE[name](found);
    return finding ? { name, ...finding } : [];
  });
  const verdict = [verdictOf(found, findings), ...findings.flatMap(({ also }) => also ?? [])].join(" ");
  return { verdict, findings, causes: causesOf(found), next: nextStep(found, findings) };
}

function causesOf({ diagnosis, assessment }: FindingInput): Explanation["causes"] {
  const [self, ...below] = diagnosis ? mainChain(diagnosis.tree) : [];
  const isOwnCause = self?.problem?.stuck || assessment.state === "Deleting";
  const chain = below.length === 0 && self && isOwnCause ? [self] : below;
  const log = diagnosis?.root.log?.line;
  return chain.map(({ id, problem, causes }) => ({
    ...id,
    message: problem?.message ?? "",
    ...(log && causes.length === 0 && { log }),
  }));
}

function verdictOf({ object, assessment, now, mask }: FindingInput, findings: NamedFinding[]): string {
  const { state, why, since, evidence, recordStatus, changes, redacted, pausedBy, progress, health } =
    assessment;
  const inferred = evidence === "inferred" && state === progress.state ? " (inferred)" : "";
  const lasting = (start?: number): string => (start === undefined ? "" : ` for ${age(now - start)}`);
  const degraded = health.health === "Degraded" && `Degraded${lasting(health.since)}`;
  if (state === "Applied") {
    const but = degraded
      ? `${degraded}: ${mask.text(health.why)}`
      : findings.find((finding) => finding.but)?.but;
    const note = assessment.inference.code === "WaitsForConsumer" && why ? `: ${why}` : "";
    return sentence(`Applied${inferred}${but ? `, but ${but}` : note}`);
  }
  if (state === "Paused") {
    const count = changes.length + redacted.length;
    const what =
      count > 0 ? counted(count, "change is", "changes are") : assessment.holdsEdit && "An edit is";
    const waiting = what ? ` ${what} waiting.` : "";
    return `Paused by ${pausedBy}.${waiting}${progress.state === "Failed" ? ` It had failed: ${sentence(progress.why)}` : ""}`;
  }
  const attempt = recordStatus?.current;
  if (state === "Failed" && attempt) {
    const often = attempt.failures > 1 ? ` ${attempt.failures} times in ${age(now - attempt.begunAt)}` : "";
    const error = sentence(mask.text(unmasked(attempt.message ?? "the operator gave no reason")));
    return `Failed${attempt.step ? ` at step ${attempt.step}` : ""}${often}: ${error} Last reported ${ago(attempt.updatedAt, now)}.`;
  }
  const held = state === "Deleting" && object.metadata.finalizers?.length ? "waiting for " : "";
  const verdict = sentence(`${state}${inferred}${lasting(since)}: ${held}${why}`);
  const words = mask.text(health.why);
  if (state === "Unknown" && !degraded) {
    // What follows is not the cause of its being Unknown.
    const but = findings.find(({ name }) => name === "causeChain")?.but;
    if (but) return `${verdict} ${sentence(`But ${but}`)}`;
    if (health.health === "Progressing") return `${verdict} ${sentence(`It is Progressing: ${words}`)}`;
  }
  if (!degraded || state === "Failed" || state === "Deleting") return verdict;
  return `${verdict} ${sentence(`It is ${degraded}${words === why ? "" : `: ${words}`}`)}`;
}
