import { isPaused, TRIGGER_ANNOTATION, triggeredSteps, WINDOW_ANNOTATION } from "../api/annotations.ts";
import { type Approval, readApproval } from "../api/approval.ts";
import type { Subject } from "../api/subject.ts";
import { hashOf } from "../diff/hash.ts";
import { viewOf, withoutMetadata } from "../diff/view.ts";
import type { ViewRules } from "../diff/view-rules.ts";
import { field, type JsonObject, MAX_DEPTH, nestsDeeper } from "../json/json.ts";
import type { KubeObject } from "../json/object.ts";
import { isInUse } from "./in-use.ts";
import type { Snapshot } from "./record.ts";
import { rulesFor, type Trackable, trackableMetadata } from "./step-metadata.ts";
import type { Declaration } from "./steps.ts";

/** All that a decision needs of an object. It holds no redacted value, so it may be stored. */
export type Observed = {
  subject: Subject;
  resourceVersion: string;
  createdAt: number;
  deleting: boolean;
  trigger?: string;
  /** By our own annotation, which only an operator with steps honours. */
  paused?: boolean;
  /** The text of the window annotation. */
  window?: string;
  approval?: Approval;
  /** An operator has worked on the object, whether or not a record says so. */
  inUse?: boolean;
  /** `status.observedGeneration`. */
  statusGeneration?: number;
  snapshot: Snapshot;
  /** For steps that name a label or an annotation. */
  metadata?: Trackable;
};

export class TooDeep extends Error {}

/** Throws `TooDeep`, except for an object that is being deleted, whose content is then left out. */
export function observe(object: KubeObject, rules: ViewRules): Observed {
  const { apiVersion, kind, metadata } = object;
  const tooDeep = nestsDeeper(object, MAX_DEPTH);
  if (tooDeep && !metadata.deletionTimestamp) {
    throw new TooDeep(
      `${kind} ${metadata.name} nests more than ${MAX_DEPTH} levels deep, which is the limit; flatten it`,
    );
  }
  const { view, redacted } = viewOf(tooDeep ? { metadata } : object, rules);
  // A window that is longer than this is refused, and so is its start.
  const window = metadata.annotations?.[WINDOW_ANNOTATION]?.trim().slice(0, 300);
  const approval = tooDeep ? undefined : readApproval(object);
  const statusGeneration = field(object.status, "observedGeneration");
  return {
    subject: {
      apiVersion,
      kind,
      namespace: metadata.namespace,
      name: metadata.name ?? "",
      uid: metadata.uid ?? "",
    },
    resourceVersion: metadata.resourceVersion ?? "",
    createdAt: Date.parse(metadata.creationTimestamp ?? "") || 0,
    deleting: Boolean(metadata.deletionTimestamp),
    trigger: triggerOf(metadata.annotations),
    ...(isPaused(metadata.annotations) && { paused: true }),
    ...(window !== undefined && { window }),
    ...(approval && { approval }),
    ...(isInUse(object) && { inUse: true }),
    ...(typeof statusGeneration === "number" && { statusGeneration }),
    metadata: trackableMetadata(metadata, rules),
    snapshot: { apiVersion, generation: metadata.generation, hash: hashOf(view), view, rules, redacted },
  };
}

/** Tokens are stored with every attempt, so a long one is stored as its hash. 64 steps take 4 KiB to name. */
export function triggerOf(annotations: Record<string, string> | undefined): string | undefined {
  const token = annotations?.[TRIGGER_ANNOTATION];
  const limit = triggeredSteps(token).length > 0 ? 4400 : 256;
  return token !== undefined && token.length > limit ? hashOf(token) : token;
}

/** The object as a record with these steps sees it. Use it before comparing a hash with that record's. */
export function observedFor({ declared }: { declared?: Declaration }, observed: Observed): Observed {
  const { snapshot } = observed;
  const rules = rulesFor(declared, snapshot.rules);
  if (rules === snapshot.rules) return observed;
  const view: JsonObject = {
    ...withoutMetadata(snapshot.view),
    ...viewOf({ metadata: observed.metadata }, rules).view,
  };
  return { ...observed, snapshot: { ...snapshot, rules, view, hash: hashOf(view) } };
}
