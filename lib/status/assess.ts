import type { Evidence, Stamp } from "../api/protocol.ts";
import { readStamp } from "../api/stamp.ts";
import type { Change } from "../diff/diff.ts";
import { hashOf } from "../diff/hash.ts";
import { field, MAX_DEPTH } from "../diff/json.ts";
import { DEFAULT_VIEW_RULES } from "../diff/rules.ts";
import { viewOf } from "../diff/view.ts";
import type { Comparison } from "../record/compare.ts";
import { type Observed, observe } from "../record/observe.ts";
import { stampOf, wasCalled } from "../record/record.ts";
import { type RecordStatus, recordStatusOf } from "../record/record-status.ts";
import { type Facts, isTooDeep, recordOf } from "./facts.ts";
import { pausedBy } from "./profiles/catalogue.ts";
import { type Inference, infer } from "./profiles/inference.ts";
import { type Condition, condition, listOf, timeOf } from "./profiles/signals.ts";
import { inferredProgress, type Progress, reportedProgress, unrecordedProgress } from "./progress.ts";
import { scrub } from "./scrub.ts";
import { counted, listed } from "./words.ts";

/** Worst first. */
export const STATES = ["Failed", "Pending", "Applying", "Deleting", "Paused", "Unknown", "Applied"] as const;
export type State = (typeof STATES)[number];

export type Assessment = {
  state: State;
  /** A clause, or empty when there is nothing to add to `Applied`. Masked, but not made printable. */
  why: string;
  since?: number;
  /** Whose word `progress` rests on. */
  evidence?: Evidence;
  /** How far the current spec has come, whether or not the object is paused or being deleted. */
  progress: Progress;
  /** The last revision known to be applied. Without a record or a stamp only its generation may be known. */
  applied?: Partial<Stamp>;
  /** The edits that wait. Empty also when they are not known. */
  changes: Change[];
  /** `redact` rules whose value may have changed. */
  redacted: string[];
  pausedBy?: string;
  /** Ready, or else Available. Its words are not masked. */
  ready?: Condition;
  /** What the status alone says. Its `why` is not masked. */
  inference: Inference;
  /** Both are present when there is a record. */
  observed?: Observed;
  recordStatus?: RecordStatus;
};

export type Assessed = Facts & { assessment: Assessment };

export type Masking = { showSecrets?: boolean };

/** An object's state, and why. Every command takes it from here. */
export function assess(facts: Facts, now: number, masking: Masking = {}): Assessment {
  if (!isTooDeep(facts.object)) return assessShallow(facts, now, masking);
  const { apiVersion, kind, metadata } = facts.object;
  const bare = assessShallow({ object: { apiVersion, kind, metadata } }, now, masking);
  const progress: Progress = { state: "Unknown", why: `it nests more than ${MAX_DEPTH} levels deep` };
  return { ...bare, ...(bare.state === "Unknown" && progress), progress };
}

function assessShallow(facts: Facts, now: number, { showSecrets }: Masking): Assessment {
  const { object, tracker, schema } = facts;
  const inference = (tracker?.infer ?? infer)(object);
  const record = tracker && recordOf(facts);
  const observed = record && observe(object, tracker.kind.rules.view);
  const options = { listKeys: tracker?.kind.listKeys, mask: !showSecrets, schema };
  const recordStatus =
    record && observed && recordStatusOf(record, { ...observed, deleting: false }, options);
  const stamp = record ? record.applied && stampOf(record.applied) : trustedStamp(facts);

  let found: Progress;
  if (!record || !recordStatus) found = unrecordedProgress(facts, inference, stamp);
  else if (wasCalled(record) && !(recordStatus.state === "Applied" && stamp?.evidence === "inferred")) {
    found = reportedProgress(facts, record, recordStatus);
  } else found = inferredProgress(facts, inference, recordStatus, now);
  const clean = (text: string): string => (showSecrets ? text : scrub(text, facts));
  const progress = { ...found, why: clean(found.why) };

  const settled = progress.state === "Applied";
  const waiting = settled ? undefined : recordStatus?.comparison;
  const { generation } = object.metadata;
  const overtaken =
    settled && (recordStatus ? recordStatus.state !== "Applied" : stamp?.generation !== generation);
  const paused = pausedBy(object);
  return {
    ...progress,
    ...(paused && pause(paused, progress, waiting)),
    ...(object.metadata.deletionTimestamp && deletion(facts)),
    progress,
    applied: overtaken ? { generation, evidence: "inferred" } : stamp,
    changes: waiting?.changes ?? [],
    redacted: waiting?.redacted ?? [],
    pausedBy: paused,
    ready: condition(object, "Ready") ?? condition(object, "Available"),
    inference,
    observed,
    recordStatus,
  };
}

/** The hash of the object's view. Without a tracker it takes the default rules, unless the stamp refutes them. */
export function currentHash(facts: Facts, { observed }: Assessment): string | undefined {
  if (observed) return observed.snapshot.hash;
  const { object, tracker } = facts;
  // A short secret can be guessed from its digest.
  if (isTooDeep(object) || (object.apiVersion === "v1" && object.kind === "Secret")) return undefined;
  const hash = hashOf(viewOf(object, tracker?.kind.rules.view ?? DEFAULT_VIEW_RULES).view);
  const stamp = tracker ? undefined : readStamp(object);
  return stamp && stamp.generation === object.metadata.generation && stamp.hash !== hash ? undefined : hash;
}

/** The stamp is a copy, so it counts only where the record may exist and cannot be read. */
function trustedStamp({ object, tracker, record, gap }: Facts): Stamp | undefined {
  return record || gap?.cause === "absent" || tracker?.shared ? undefined : readStamp(object);
}

type Override = Pick<Assessment, "state" | "why" | "since">;

function pause(path: string, { state }: Progress, waiting: Comparison | undefined): Override {
  const count = (waiting?.changes.length ?? 0) + (waiting?.redacted.length ?? 0);
  const rest = count > 0 ? `; ${counted(count, "change waits", "changes wait")}` : "";
  return {
    state: "Paused",
    why: `by ${path}${state === "Failed" ? "; had failed" : rest}`,
    since: undefined,
  };
}

function deletion({ object: { metadata } }: Facts): Override {
  const finalizers = listOf(field(metadata, "finalizers")).map(String);
  const why =
    finalizers.length > 0
      ? `${finalizers.length > 1 ? "finalizers" : "finalizer"} ${listed(finalizers)}`
      : "no finalizer holds it";
  return { state: "Deleting", why, since: timeOf(metadata.deletionTimestamp) };
}
