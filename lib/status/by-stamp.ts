// What an object's stamp says to someone who cannot read its record. It may say less than the record, but never
// that something is applied which is not.

import {
  conditionOf,
  readStamp,
  SIDECAR_MANAGER,
  STAMP_CONDITION,
  type Stamp,
  stateInStamp,
} from "../api/stamp.ts";
import { stampedKeys, waitingFields, waitingMetadata } from "../api/stamp-fields.ts";
import { hashOf } from "../diff/hash.ts";
import { viewOf, withoutMetadata } from "../diff/view.ts";
import { DEFAULT_VIEW_RULES, type ViewRules } from "../diff/view-rules.ts";
import { writerOf } from "../diff/writers.ts";
import { field } from "../json/json.ts";
import type { KubeObject } from "../json/object.ts";
import { timeOf } from "./signals.ts";
import type { ProgressState } from "./state.ts";
import type { Inference } from "./verdict.ts";

const COPIED = "its status was copied from another object, as by a restore";
const WHY = {
  Failed: "the operator reported a failure; only the record has its message",
  Applying: "the operator is at work",
  Pending: "the operator has not picked up a change",
};

type StampVerdict = { state: ProgressState; why: string };

/** `rules` are known only from the Lease. Undefined leaves the answer to the rest of the status. */
export function verdictOfStamp(
  object: KubeObject,
  stamp: Stamp,
  rules: ViewRules | undefined,
): StampVerdict | undefined {
  const { generation } = object.metadata;
  const named = Math.max(stamp.generation ?? 0, stamp.observedGeneration ?? 0);
  if (generation !== undefined && named > generation)
    return {
      state: "Unknown",
      why: `${COPIED}: its stamp names generation ${named}, and this is ${generation}`,
    };

  const state = stateInStamp(stamp, generation);
  if (state === stamp.state && stamp.observedGeneration === generation) return { state, why: WHY[state] };
  if (state !== "Applied") {
    const applied = stamp.hash ? `applied ${stamp.generation}` : "and none is applied";
    return { state, why: `the object shows generation ${generation}, ${applied}` };
  }
  if (stamp.evidence === "inferred") return undefined;
  const [edited] = waitingMetadata(object, stamp);
  if (edited) return { state: "Pending", why: `the operator has not picked up a change of the ${edited}` };
  // Labels and annotations change without a new generation, so only the hash can vouch for those that the rules name.
  const needsHash = generation === undefined || (rules && rules.annotations.length + rules.labels.length > 0);
  const holds = needsHash ? hashMatches(object, stamp, rules) : isOwnStamp(object, stamp, rules);
  return holds
    ? { state, why: "" }
    : { state: "Unknown", why: "it differs from its stamp, and only the record can say why" };
}

/**
 * A restore starts again at generation 1, so a status that was saved at generation 1, with a later edit waiting,
 * seems current. Only the stamp's hash shows that it is not.
 */
export function checkedByStamp(
  inference: Inference,
  object: KubeObject,
  rules: ViewRules | undefined,
): Inference {
  if (inference.verdict !== "applied" || object.metadata.generation !== 1) return inference;
  const stamp = readStamp(object);
  const isNewer = (inference.since ?? 0) > createdAt(object);
  if (stamp?.generation !== 1 || isNewer || isOwnStamp(object, stamp, rules)) return inference;
  return { ...inference, verdict: "unknown", why: `${COPIED}: its stamp is that of another spec` };
}

/** The hash alone cannot tell, as it also differs under rules that the reader does not know, or a new default. */
function isOwnStamp(object: KubeObject, stamp: Stamp, rules: ViewRules | undefined): boolean {
  if (stampedAt(object) > createdAt(object) || hashMatches(object, stamp, rules)) return true;
  // With no generation to go by, a field that the stamp leaves out counts as changed.
  return waitingFields(object, { ...stamp, generation: undefined })?.length === 0;
}

function hashMatches(object: KubeObject, stamp: Stamp, rules = DEFAULT_VIEW_RULES): boolean {
  const { hash, evidence } = stamp;
  const { labels, annotations } = stampedKeys(stamp);
  const { view } = viewOf(object, {
    ...rules,
    labels: [...rules.labels, ...labels],
    annotations: [...rules.annotations, ...annotations],
  });
  return hashOf(evidence === "inferred" ? withoutMetadata(view) : view) === hash;
}

/** When a sidecar wrote the stamp, or 0. A restore keeps this time, and gives the object a later creation time. */
function stampedAt(object: KubeObject): number {
  const writer = writerOf(object.metadata.managedFields, "status.lastApplied.hash");
  const condition = conditionOf(object, STAMP_CONDITION);
  const time = writer?.manager === SIDECAR_MANAGER ? writer.time : field(condition, "lastTransitionTime");
  return Date.parse(String(time)) || 0;
}

function createdAt({ metadata }: KubeObject): number {
  return timeOf(metadata.creationTimestamp) ?? Infinity;
}
