import type { Evidence } from "../api/protocol.ts";
import { readStamp, type Stamp } from "../api/stamp.ts";
import type { Change } from "../diff/diff.ts";
import { hashOf } from "../diff/hash.ts";
import { viewOf } from "../diff/view.ts";
import { DEFAULT_VIEW_RULES } from "../diff/view-rules.ts";
import { MAX_DEPTH } from "../json/json.ts";
import type { KubeObject } from "../json/object.ts";
import { type Masker, type MaskOptions, type Unmasked, unmasked } from "../masker/masker.ts";
import { stepStatuses } from "../plan/step-status.ts";
import type { Comparison } from "../record/compare.ts";
import { maskedHistory } from "../record/masked-history.ts";
import { type Observed, observe, observedFor } from "../record/observe.ts";
import { stampOf } from "../record/record.ts";
import { type RecordStatus, recordStatusOf } from "../record/record-status.ts";
import { counted, listed } from "../text/words.ts";
import { checkedByStamp } from "./by-stamp.ts";
import { presentConditions } from "./claims/condition-types.ts";
import { type Health, healthByVerdict, reading } from "./claims/health.ts";
import { compareOptionsOf, type Facts, isTooDeep, maskerFor, recordOf } from "./facts.ts";
import { PAUSED_PATH, pausedByAnnotation, pauseProfileOf, pauseWords } from "./pause-note.ts";
import { pausedBy } from "./profiles/catalogue.ts";
import { infer } from "./profiles/inference.ts";
import { type Progress, progressOf } from "./progress.ts";
import { type Condition, conditionsOf, finalizersOf, said, timeOf } from "./signals.ts";
import { judgeBySource, type SourceCode } from "./sources/judge.ts";
import { type State, stateOf } from "./state.ts";
import { heldWords, isOnlyHeld, type OpenStep } from "./steps.ts";
import type { Inference } from "./verdict.ts";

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
  /** The edits that wait, without the switch that pauses them. Empty also when they are not known. */
  changes: Change[];
  /** `redact` rules whose value may have changed. */
  redacted: string[];
  /** The steps that are not done, if the operator has steps and its record can be read. */
  steps: OpenStep[];
  pausedBy?: string;
  /** It is paused, and some edit other than the pause is not applied. */
  holdsEdit?: boolean;
  /** Set when the state rests on what the object's source says. */
  bySource?: SourceCode;
  /** Ready, or else Available. `message` starts with its reason. */
  ready?: Omit<Condition, "message"> & { message?: Unmasked };
  /** Whether it is broken, in the operator's own words, whatever has been applied. */
  health: { health: Health | null; why: Unmasked; since?: number };
  /** A Warning condition or the like, which changes neither the state nor the health. */
  warning?: Unmasked;
  /** What the status alone says. Its `code` and `action` say whether waiting can help. */
  inference: Omit<Inference, "why" | "warning"> & { why: Unmasked; rule: string; health: Health | null };
  /** Both are present when there is a record. */
  observed?: Observed;
  recordStatus?: RecordStatus;
};

/** One object as one operator sees it. An object that two operators track makes two. */
export type Assessed = Facts & { assessment: Assessment; mask: Masker };

/** An object's state, and why. Every command takes it from here. */
export function assess(given: Facts, now: number, options?: MaskOptions): Assessed {
  const mask = maskerFor(given, options);
  const { record } = given;
  // An earlier release may have stored credentials in history.
  const history = record?.history && mask.hides && maskedHistory(record.history, mask);
  const facts = history ? { ...given, record: { ...record, history } } : given;
  if (!isTooDeep(facts.object)) return { ...facts, mask, assessment: assessmentOf(facts, now, mask) };
  const { apiVersion, kind, metadata } = facts.object;
  const bare = assessmentOf({ object: { apiVersion, kind, metadata } }, now, mask);
  const progress: Progress = { state: "Unknown", why: `it nests more than ${MAX_DEPTH} levels deep` };
  return { ...facts, mask, assessment: { ...bare, ...(bare.state === "Unknown" && progress), progress } };
}

function assessmentOf(facts: Facts, now: number, mask: Masker): Assessment {
  const { object, tracker } = facts;
  const { rule, health: statusHealth, warning, ...unchecked } = (tracker?.infer ?? infer)(object, now);
  const inStatus = checkedByStamp(unchecked, object, tracker?.kind.rules.view);
  const bySource = judgeBySource(object, inStatus, facts.source);
  const ownHealth = statusHealth ?? reading(null, inStatus.why);
  const inference = { ...(bySource ?? inStatus), rule };
  const record = tracker && recordOf(facts);
  const observed = record && observedFor(record, observe(object, tracker.kind.rules.view));
  const options = compareOptionsOf(facts, mask);
  const recordStatus =
    record && observed && recordStatusOf(record, { ...observed, deleting: false }, options);
  const stamp = record ? record.applied && stampOf(record.applied) : trustedStamp(facts);
  const recorded = record && recordStatus && { record, status: recordStatus };
  const progress = progressOf({ ...facts, inference, recorded, stamp, mask, now });
  // What waits is the source's change, and not the last edit.
  if (bySource && progress.state === "Pending") progress.since = bySource.since;

  const steps =
    record && observed && progress.evidence === "reported"
      ? stepStatuses(record, observed, { ...options, rules: tracker.kind.rules, now })
      : [];
  if (progress.state === "Pending" && isOnlyHeld(steps)) progress.why = heldWords(steps);
  const settled = progress.state === "Applied";
  const { generation, deletionTimestamp } = object.metadata;
  // The status says that a later generation is applied than the record or the stamp does.
  const overtaken =
    settled && (recordStatus ? recordStatus.state !== "Applied" : stamp?.generation !== generation);
  const profile = pauseProfileOf(facts);
  const paused = pausedBy(object, profile) ?? pausedByAnnotation(facts);
  const comparison = settled ? undefined : recordStatus?.comparison;
  const waiting = comparison && {
    ...comparison,
    changes: comparison.changes.filter(({ path }) => path !== paused),
  };
  let health = ownHealth;
  // A step that waits with no operation does so for something that is not up yet, such as its pods.
  const { outcome, step, progress: operation, begunAt } = recordStatus?.current ?? {};
  if (outcome === "pending" && step && !operation && health.health !== "Degraded")
    health = reading("Progressing", progress.why, begunAt);
  if (bySource?.verdict === "failed") health = healthByVerdict(bySource);
  if (paused) health = reading("Suspended", `by ${paused}`);
  // In a list that is kept as a log, a later entry may have overtaken it.
  const present = settled ? conditionsOf(object) : presentConditions(conditionsOf(object), false);
  const [ready] = ["Ready", "Available"].flatMap(
    (type) => present.findLast((each) => each.type === type) ?? [],
  );
  const held = paused && !settled ? heldEdits(object, paused, inference, waiting) : undefined;
  return {
    ...progress,
    ...(paused && pause(paused, pauseWords(object, paused, mask, now), progress, held)),
    ...(deletionTimestamp && deletion(facts, paused)),
    state: stateOf(progress.state, { deleting: Boolean(deletionTimestamp), paused: paused !== undefined }),
    progress,
    applied: overtaken ? { generation, evidence: "inferred" } : stamp?.hash ? stamp : undefined,
    changes: waiting?.changes ?? [],
    redacted: waiting?.redacted ?? [],
    steps: steps.map(({ message: _, ...step }) => step),
    pausedBy: paused,
    // A redacted field only may have changed.
    holdsEdit: held !== undefined && waiting?.changes.length !== 0,
    bySource: bySource?.bySource,
    ready: ready && { ...ready, message: ready.message ? unmasked(said(ready)) : undefined },
    health: { ...health, why: unmasked(health.why) },
    warning: warning === undefined ? undefined : unmasked(warning),
    inference: { ...inference, why: unmasked(inference.why), health: ownHealth.health },
    observed,
    recordStatus,
  };
}

/** The hash of the object's view. Without a tracker it takes the default rules, unless the stamp refutes them. */
export function currentHash(facts: Facts, { observed }: Assessment): string | undefined {
  if (facts.outline) return facts.outline.hash;
  if (observed) return observed.snapshot.hash;
  const { object, tracker } = facts;
  // A short secret can be guessed from its digest.
  if (isTooDeep(object) || (object.apiVersion === "v1" && object.kind === "Secret")) return undefined;
  const hash = hashOf(viewOf(object, tracker?.kind.rules.view ?? DEFAULT_VIEW_RULES).view);
  const stamp = tracker ? undefined : readStamp(object);
  return stamp && stamp.generation === object.metadata.generation && stamp.hash !== hash ? undefined : hash;
}

/** The stamp is a copy, so it counts only where the record may exist and cannot be read. */
function trustedStamp({ object, tracker, record, missingRecord }: Facts): Stamp | undefined {
  return record || missingRecord?.cause === "absent" || tracker?.shared ? undefined : readStamp(object);
}

/** What a pause holds back. Without a record only the generations tell, and a switch in the spec has raised one itself. */
function heldEdits(
  { metadata }: KubeObject,
  path: string,
  { behind, observed }: Inference,
  waiting: Comparison | undefined,
): string | undefined {
  if (waiting) {
    const count = waiting.changes.length + waiting.redacted.length;
    return count > 0 ? counted(count, "change waits", "changes wait") : undefined;
  }
  const edits = behind && observed !== undefined ? (metadata.generation ?? 0) - observed : 0;
  return edits > (path.startsWith("metadata.") ? 0 : 1) ? "an edit waits" : undefined;
}

type Override = Pick<Assessment, "why" | "since">;

function pause(
  path: string,
  words: string | undefined,
  { state }: Progress,
  held: string | undefined,
): Override {
  const rest = held ? `; ${held}` : "";
  return {
    why: `by ${path}${words ? ` (${words})` : ""}${state === "Failed" ? "; had failed" : rest}`,
    since: undefined,
  };
}

function deletion({ object }: Facts, paused: string | undefined): Override {
  const { kind, metadata } = object;
  const finalizers = finalizersOf(object);
  const why =
    finalizers.length > 0
      ? `${finalizers.length > 1 ? "finalizers" : "finalizer"} ${listed(finalizers)}`
      : kind === "Namespace"
        ? "its content must be deleted first"
        : "no finalizer holds it";
  const held = paused === PAUSED_PATH ? `; its clean-up is paused by ${paused}` : "";
  return { why: why + held, since: timeOf(metadata.deletionTimestamp) };
}
