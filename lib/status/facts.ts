import { type OperatorInfo, problemsFor, type TrackedKind } from "../api/lease.ts";
import type { Schema } from "../diff/schema.ts";
import { MAX_DEPTH, nestsDeeper } from "../json/json.ts";
import type { KubeObject } from "../json/object.ts";
import { type Masker, type MaskOptions, maskerOf } from "../masker/masker.ts";
import { secretPathsOf } from "../masker/schema.ts";
import type { CompareOptions } from "../record/compare.ts";
import type { RecordState, Revision } from "../record/record.ts";
import type { Inferrer } from "./profiles/inference.ts";
import type { Source } from "./sources/judge.ts";

/** One operator's sidecar, for one of its kinds. */
export type Tracker = {
  operator: OperatorInfo;
  kind: TrackedKind;
  /** With what the kind's rules add to its profile, such as `appliedWhen`. */
  infer: Inferrer;
  /** Another operator tracks the kind too, so the stamp may be that one's. */
  shared?: boolean;
};

/** Why there is no record. Only `absent` means that none exists. `why` is a clause in lower case. */
export type MissingRecord = { cause: "untracked" | "hidden" | "unreadable" | "absent"; why: string };

/** All that is known of one object, for one operator. */
export type Facts = {
  /** At the tracked API version, if there is a tracker. */
  object: KubeObject;
  /** Absent for a saved object. */
  type?: TrackedKind["type"];
  tracker?: Tracker;
  /** One of another uid is disregarded. */
  record?: RecordState & { history?: Revision[] };
  missingRecord?: MissingRecord;
  /** Tells a new default from an edit when both came at once, and which fields are passwords. */
  schema?: Schema;
  /** A Flux object's source, or a Certificate's issuer. Absent where it was not looked for. */
  source?: Source;
  /** The object was cut down after it was assessed, to save memory. This is what was known of the whole. */
  outline?: { hash?: string; hasStatus?: boolean };
};

export function recordOf({ object, record }: Facts): Facts["record"] {
  return record?.subject.uid === object.metadata.uid ? record : undefined;
}

/** The problems of the object's sidecar, less those about another kind or namespace. */
export function problemsOf({ object, tracker }: Pick<Facts, "object" | "tracker">): string[] {
  if (!tracker) return [];
  const { plural, group } = tracker.kind.type;
  const resource = group ? `${plural}.${group}` : plural;
  return problemsFor(tracker.operator, { resource, namespace: object.metadata.namespace });
}

/** The sidecar refuses such an object, and walking it could overflow the stack. */
export function isTooDeep(object: KubeObject): boolean {
  return nestsDeeper(object, MAX_DEPTH);
}

/** As `--operator` takes it. */
export function operatorId({ namespace, name }: OperatorInfo): string {
  return `${namespace}/${name}`;
}

export function compareOptionsOf({ tracker, schema }: Facts, { hides, secretPaths }: Masker): CompareOptions {
  return { listKeys: tracker?.kind.listKeys, mask: hides, secretPaths, schema };
}

export function maskerFor(facts: Facts, options?: MaskOptions): Masker {
  const redact = facts.tracker?.kind.rules.view.redact ?? [];
  const secretPaths = facts.tracker?.kind.secretPaths ?? secretPathsOf(facts.schema);
  return maskerOf({ record: recordOf(facts), object: facts.object, redact, secretPaths }, options);
}
