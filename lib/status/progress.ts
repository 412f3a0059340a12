// Puts an object's state into words: why it is in that state, since when, and on whose evidence.

import { isAlive } from "../api/lease.ts";
import type { Evidence } from "../api/protocol.ts";
import type { Stamp } from "../api/stamp.ts";
import { type Masker, type Unmasked, unmasked } from "../masker/masker.ts";
import type { Attempt, RecordState } from "../record/record.ts";
import { isCovered, type RecordStatus } from "../record/record-status.ts";
import { revisionName } from "../text/words.ts";
import { verdictOfStamp } from "./by-stamp.ts";
import { summaryOf } from "./claims/condition-types.ts";
import { lastEdit, withWriters } from "./edits.ts";
import { type Facts, problemsOf } from "./facts.ts";
import { foreignStatus } from "./profiles/judge.ts";
import { CLOCK_SKEW_MS, conditionsOf, timeOf } from "./signals.ts";
import { type ProgressState, progressStateOf, type StateInput } from "./state.ts";
import type { Inference } from "./verdict.ts";

export type Progress = {
  state: ProgressState;
  why: string;
  since?: number;
  evidence?: Evidence;
  /** It rests on the stamp, which follows the record by a few seconds. */
  fromStamp?: boolean;
};

type ProgressInput = Facts & {
  inference: Inference;
  recorded: StateInput["recorded"];
  /** The object's own stamp, where it has to stand in for a record that cannot be read. */
  stamp: Stamp | undefined;
  mask: Masker;
  now: number;
};

export function progressOf(input: ProgressInput): Progress {
  const { object, tracker, missingRecord, recorded, now } = input;
  const operator = tracker?.operator;
  const { state, basis } = progressStateOf({
    ...input,
    recordExpected: missingRecord?.cause === "absent" && operator?.lastCallAt !== undefined,
    recordAbandoned: operator && recorded && !isAlive(operator, now) && isBehind(recorded.record, object),
    sidecarWorks: operator !== undefined && isAlive(operator, now) && problemsOf(input).length === 0,
  });
  const isRefused = tracker?.kind.refusedWrites?.some(({ write }) => write === "record");
  if (state === "Pending" && isRefused && (basis === "no-record" || basis === "record")) {
    const why = "its sidecar cannot write records, so no work can begin";
    return { state, why, since: lastEdit(object).at, evidence: "reported" };
  }
  if (basis === "no-record") {
    const since = timeOf(object.metadata.creationTimestamp);
    return { state, why: "the operator has not picked it up", since, evidence: "reported" };
  }
  if (recorded && basis === "record") return { state, ...byRecord(input, recorded), evidence: "reported" };

  const progress = byStatus(input, state);
  if (!recorded) return withoutRecord(input, progress);
  if (!recorded.status.comparison?.edited) return progress;
  const since = waitingSince(input, recorded.status, recorded.record.applied?.at);
  if (basis === "fresh-status") return { ...progress, why: "its status has only just said so", since };
  return state === "Pending" ? { ...progress, since } : progress;
}

function isBehind(
  { applied, attempts }: RecordState,
  { metadata: { generation = 0 } }: Facts["object"],
): boolean {
  return [applied, ...attempts].every((work) => (work?.snapshot.generation ?? 0) < generation);
}

function byRecord(
  input: ProgressInput,
  { record, status }: NonNullable<StateInput["recorded"]>,
): Pick<Progress, "why" | "since"> {
  const { state, current, comparison, triggered } = status;
  if (current) return { why: input.mask.text(attemptWords(current)), since: current.begunAt };
  if (state === "Applied")
    return { why: triggered ? "a trigger is unanswered" : "", since: record.applied?.at };

  const { generation } = input.object.metadata;
  const last = halfApplied(record, status).at(-1);
  let why = `the operator has not picked up ${revisionName(generation)}`;
  if (last && comparison && !comparison.edited) {
    why = `${revisionName(last.snapshot.generation, "an earlier edit")} may be half applied, and is not yet repaired`;
  } else if (last && last.outcome !== "failed" && last.snapshot.generation !== generation) {
    why = `the operator has not finished ${revisionName(last.snapshot.generation)}`;
  } else if (generation === record.applied?.snapshot.generation && comparison?.changes[0]) {
    why = `the operator has not picked up the change to ${comparison.changes[0].path}`;
  }
  return { why, since: waitingSince(input, status, last?.begunAt ?? record.applied?.at) };
}

/** The attempts, apart from the current one, whose effects no later success has cleaned up. */
export function halfApplied(record: RecordState, { others }: RecordStatus): Attempt[] {
  return others.filter((attempt) => attempt.action !== "delete" && !isCovered(record, attempt));
}

export function attemptWords({ outcome, message, progress, failures }: Attempt): Unmasked {
  if (outcome === "failed") {
    return unmasked(
      `${message ?? "the operator gave no reason"}${failures > 1 ? ` (${failures} tries)` : ""}`,
    );
  }
  if (progress) return unmasked(message ? `${message} (${progress})` : `operation ${progress}`);
  return unmasked(
    message ?? (outcome === "pending" ? "the operator waits for an operation" : "the operator is at work"),
  );
}

function byStatus({ object, inference, mask }: ProgressInput, state: ProgressState): Progress {
  const isPlain = state === "Applied" && inference.code !== "WaitsForConsumer";
  const why = isPlain ? "" : mask.text(unmasked(inference.why));
  if (state === "Unknown") return { state, why };
  const edited = state === "Failed" ? undefined : lastEdit(object).at;
  // Ready may have been True since long before this generation.
  const since =
    state === "Pending"
      ? unanswered(object, edited)
      : Math.max(inference.since ?? 0, edited ?? 0) || undefined;
  return { state, why, since, evidence: "inferred" };
}

/** A removal or a scaling leaves no time. An edit from before the object last became ready is not the one that waits. */
function unanswered(object: Facts["object"], editedAt: number | undefined): number | undefined {
  const summary = summaryOf(conditionsOf(object));
  const readyAt = summary?.status === "True" ? (summary.since ?? 0) : 0;
  return readyAt > (editedAt ?? 0) + CLOCK_SKEW_MS ? undefined : editedAt;
}

/** `inStatus` is what the rest of the status says. */
function withoutRecord(
  { object, tracker, missingRecord, stamp }: ProgressInput,
  inStatus: Progress,
): Progress {
  if (inStatus.state === "Failed" || foreignStatus(object)) return inStatus;
  const operatorCalls = tracker?.operator.lastCallAt !== undefined;
  const isUnread = missingRecord?.cause === "hidden" || missingRecord?.cause === "unreadable";
  const verdict = stamp && verdictOfStamp(object, stamp, tracker?.kind.rules.view);
  if (!stamp && operatorCalls && isUnread && inStatus.state === "Applied")
    return { state: "Unknown", why: "its status may not show failed work, and it has no stamp to say" };
  if (!stamp) return inStatus;
  if (!verdict) return { ...inStatus, fromStamp: operatorCalls };
  if (verdict.state === "Unknown") return verdict;
  // The status may have the reason for a wait, which the stamp lacks.
  if (verdict.state === "Applying" && inStatus.state === "Applying") verdict.why = inStatus.why;
  if (verdict.state !== "Pending") return { ...verdict, evidence: "reported", fromStamp: true };

  // Only the operator's report says that its work succeeded, unless nothing is left to copy that into the stamp.
  const isStale =
    stamp.evidence === "inferred" ||
    tracker?.kind.stamp.place === "none" ||
    missingRecord?.cause === "untracked";
  const overruled = inStatus.state === "Applied" ? isStale && !operatorCalls : inStatus.state !== "Unknown";
  return overruled ? inStatus : { ...verdict, since: lastEdit(object).at, evidence: stamp.evidence };
}

/** When the waiting edit was made. A time before the operator's last work belongs to some other write. */
function waitingSince({ object }: Facts, { comparison }: RecordStatus, workedAt = 0): number | undefined {
  const edits = withWriters(object, comparison?.changes.slice(0, 20) ?? []);
  const latest = Math.max(0, ...edits.map(({ at }) => at ?? 0)) || lastEdit(object).at;
  // managedFields keeps whole seconds.
  return latest !== undefined && latest + 1000 > workedAt ? latest : undefined;
}
