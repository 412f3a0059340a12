// How far an object's current spec has come, by each of the three kinds of evidence.
import { isAlive } from "../api/lease.ts";
import type { Evidence, Stamp } from "../api/protocol.ts";
import { hashOf } from "../diff/hash.ts";
import { DEFAULT_VIEW_RULES } from "../diff/rules.ts";
import { viewOf } from "../diff/view.ts";
import type { Attempt, RecordState } from "../record/record.ts";
import { isCovered, type RecordStatus } from "../record/record-status.ts";
import { lastEdit, withWriters } from "./changes/edits.ts";
import type { Facts } from "./facts.ts";
import { foreignStatus, type Inference } from "./profiles/inference.ts";
import { timeOf } from "./profiles/signals.ts";
import { revisionName } from "./words.ts";

export type Progress = {
  state: "Applied" | "Pending" | "Applying" | "Failed" | "Unknown";
  why: string;
  since?: number;
  evidence?: Evidence;
};

/** The operator calls the sidecar for this object, so the record has the last word. */
export function reportedProgress(facts: Facts, record: RecordState, recordStatus: RecordStatus): Progress {
  const { state, current, comparison, triggered } = recordStatus;
  const reported = (rest: Omit<Progress, "evidence">): Progress => ({ ...rest, evidence: "reported" });
  if (current) {
    const outcome = current.outcome === "failed" ? "Failed" : "Applying";
    return reported({ state: outcome, why: attemptWords(current), since: current.begunAt });
  }
  if (state === "Applied") {
    return reported({ state, why: triggered ? "a trigger is unanswered" : "", since: record.applied?.at });
  }
  const { generation } = facts.object.metadata;
  const last = halfApplied(record, recordStatus).at(-1);
  const since = waitingSince(facts, recordStatus, last?.begunAt ?? record.applied?.at);
  let why = `the operator has not picked up ${revisionName(generation)}`;
  if (last && comparison && !comparison.edited) {
    why = `${revisionName(last.snapshot.generation, "an earlier edit")} may be half applied, and is not yet repaired`;
  } else if (last && last.outcome !== "failed" && last.snapshot.generation !== generation) {
    why = `the operator has not finished ${revisionName(last.snapshot.generation)}`;
  } else if (comparison?.changes[0] && generation === record.applied?.snapshot.generation) {
    why = `the operator has not picked up the change to ${comparison.changes[0].path}`;
  }
  return reported({ state: "Pending", why, since });
}

/** The attempts whose effects no later success was told of, apart from the one at work now. */
export function halfApplied(record: RecordState, { others }: RecordStatus): Attempt[] {
  return others.filter((attempt) => attempt.action !== "delete" && !isCovered(record, attempt));
}

export function attemptWords({ outcome, message, progress, failures }: Attempt): string {
  if (outcome === "failed") {
    return `${message ?? "the operator gave no reason"}${failures > 1 ? ` (${failures} tries)` : ""}`;
  }
  if (progress) return message ? `${message} (${progress})` : `operation ${progress}`;
  return (
    message ?? (outcome === "pending" ? "the operator waits for an operation" : "the operator is at work")
  );
}

/** An inferred baseline gives the diff. The state is the status's, which may have turned bad since. */
export function inferredProgress(
  facts: Facts,
  inference: Inference,
  recordStatus: RecordStatus,
  now: number,
): Progress {
  const progress = byStatus(facts, inference);
  if (!recordStatus.comparison?.edited) return progress;
  const since = waitingSince(facts, recordStatus, facts.record?.applied?.at);
  const operator = facts.tracker?.operator;
  const confirming = operator && isAlive(operator, now) && operator.problems.length === 0;
  // Some operators take a new generation first, and withdraw Ready a moment later.
  if (progress.state === "Applied" && confirming) {
    return { state: "Applying", why: "its status has only just said so", since, evidence: "inferred" };
  }
  if (progress.state === "Unknown") return { ...progress, state: "Pending", since, evidence: "inferred" };
  return progress.state === "Pending" ? { ...progress, since } : progress;
}

/** With no record there is the status, and perhaps the stamp in it. */
export function unrecordedProgress(facts: Facts, inference: Inference, stamp: Stamp | undefined): Progress {
  const { object, tracker, gap } = facts;
  const { generation, creationTimestamp } = object.metadata;
  const progress = byStatus(facts, inference);
  if (progress.state === "Failed" || foreignStatus(object)) return progress;
  if (!stamp) {
    const awaited = gap?.cause === "absent" && tracker?.operator.lastCallAt !== undefined;
    if (!awaited || progress.state !== "Unknown") return progress;
    const why = "the operator has not picked it up";
    return { state: "Pending", why, since: timeOf(creationTimestamp), evidence: "reported" };
  }
  if (stamp.generation !== undefined && generation !== undefined && stamp.generation !== generation) {
    if (stamp.generation > generation) {
      const why = `its stamp is from another life: it names generation ${stamp.generation}, and this is ${generation}`;
      return { state: "Unknown", why };
    }
    if (progress.state !== "Unknown") return progress;
    const why = `the object shows generation ${generation}, applied ${stamp.generation}`;
    return { state: "Pending", why, since: lastEdit(object).at, evidence: stamp.evidence };
  }
  return stamp.evidence === "reported" ? byCurrentStamp(facts, stamp) : progress;
}

function byCurrentStamp({ object, tracker }: Facts, stamp: Stamp): Progress {
  const rules = tracker?.kind.rules.view ?? DEFAULT_VIEW_RULES;
  const dated = stamp.generation !== undefined && stamp.generation === object.metadata.generation;
  // Labels and annotations change without a new generation, so only the hash can vouch for them.
  const specOnly = rules.annotations.length + rules.labels.length === 0;
  if ((dated && specOnly) || hashOf(viewOf(object, rules).view) === stamp.hash) {
    return { state: "Applied", why: "", evidence: "reported" };
  }
  return { state: "Unknown", why: "it differs from its stamp, and only the record can say why" };
}

function byStatus({ object }: Facts, { verdict, why, behind, since }: Inference): Progress {
  const evidence = "inferred";
  if (verdict === "unknown") return { state: "Unknown", why };
  if (verdict === "failed") return { state: "Failed", why, since, evidence };
  const edited = lastEdit(object).at;
  if (behind) return { state: "Pending", why, since: edited, evidence };
  // Ready may have been True since long before this generation.
  const latest = Math.max(since ?? 0, edited ?? 0) || undefined;
  if (verdict === "working") return { state: "Applying", why, since: latest, evidence };
  return { state: "Applied", why: "", since: latest, evidence };
}

/** A time from before the last known work belongs to some other write, so the edit's own is unknown. */
function waitingSince({ object }: Facts, { comparison }: RecordStatus, workedAt = 0): number | undefined {
  const edits = withWriters(object, comparison?.changes.slice(0, 20) ?? []);
  const latest = Math.max(0, ...edits.map(({ at }) => at ?? 0)) || lastEdit(object).at;
  // managedFields keeps whole seconds.
  return latest !== undefined && latest + 1000 > workedAt ? latest : undefined;
}
