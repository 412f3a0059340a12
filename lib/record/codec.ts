// A record as it is stored in a ReconcileRecord, and back. docs/reference/formats.md gives the stored form.

import * as v from "valibot";
import { RECORD_TYPE, recordLabels, recordName } from "../api/names.ts";
import { type Subject, subjectSchema } from "../api/subject.ts";
import { hashOf } from "../diff/hash.ts";
import { field, type Json, type JsonObject } from "../json/json.ts";
import { joinApiVersion, type KubeObject } from "../json/object.ts";
import { parsePath } from "../json/path.ts";
import { validate } from "../json/validate.ts";
import { encodeBody, expand, SIZE_LIMITS } from "./body.ts";
import { unchain } from "./chain.ts";
import { FORMATS, formatOf, NEWEST_FORMAT } from "./format.ts";
import { type ObjectRecord, type RecordState, revisionSchema, stateSchema, workedViews } from "./record.ts";
import { restoredAt } from "./restored.ts";
import { storedObject } from "./stored.ts";

/** A record that was damaged, or written by a later release. It is never overwritten. */
export class UnreadableRecord extends Error {}

const envelopeSchema = storedObject({
  format: v.picklist(FORMATS),
  operator: v.string(),
  subject: subjectSchema,
  encoding: v.picklist(["json", "brotli"]),
  state: v.string(),
  history: v.string(),
});
type Envelope = v.InferOutput<typeof envelopeSchema>;
type StoredState = v.InferOutput<typeof stateSchema>;

/** The ReconcileRecord to store. To fit, it compresses, then drops history, oldest first. */
export function encodeRecord(
  { restoredAt: _, unknownSpec, ...record }: ObjectRecord,
  limit = SIZE_LIMITS.finish,
): KubeObject {
  const { operator, subject } = record;
  const body = encodeBody(record, limit);
  const format = formatOf(record);
  return {
    apiVersion: joinApiVersion(RECORD_TYPE),
    kind: RECORD_TYPE.kind,
    metadata: { name: recordName(operator, subject), labels: recordLabels(operator, subject) },
    spec: { ...unknownSpec, format, operator, subject, ...body } as Json,
  };
}

/** Leaves out the history, which is most of the cost. */
export function decodeState(resource: KubeObject): RecordState {
  return reading(resource, (envelope) => stateOf(envelope, resource));
}

export function decodeRecord(resource: KubeObject): ObjectRecord {
  return reading(resource, (envelope) => {
    const state = stateOf(envelope, resource);
    const stored = expand(envelope, envelope.history);
    const revisions = unchain(stored, "view", state.applied?.snapshot.view, (item) =>
      validate(revisionSchema, item),
    );
    return { ...state, history: revisions.reverse() };
  });
}

export function decodeSubject(resource: KubeObject): Subject {
  return reading(resource, ({ subject }) => subject);
}

/** What `read` returns, or undefined if the record is damaged or of a later format. */
export function orUnreadable<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof UnreadableRecord) return undefined;
    throw error;
  }
}

function stateOf(envelope: Envelope, { metadata }: KubeObject): RecordState {
  const state = parseState(envelope);
  const record: RecordState = { ...state, operator: envelope.operator, subject: envelope.subject };
  const unknown = Object.entries(envelope).filter(([key]) => !Object.hasOwn(envelopeSchema.entries, key));
  if (unknown.length > 0) record.unknownSpec = Object.fromEntries(unknown) as JsonObject;
  const restored = restoredAt(record, metadata);
  return restored === undefined ? record : { ...record, restoredAt: restored };
}

function parseState(envelope: Envelope): StoredState {
  const { attempts, uncleaned, ...rest } = expand(envelope, envelope.state) as JsonObject;
  const state = validate(stateSchema, { ...rest, attempts: [] });
  const base = state.applied?.snapshot;
  const { item: attemptSchema } = stateSchema.entries.attempts;
  state.attempts = unchain(attempts, "snapshot", base, (item) => validate(attemptSchema, item));
  const { item: uncleanedSchema } = stateSchema.entries.uncleaned.wrapped;
  if (uncleaned)
    state.uncleaned = unchain(uncleaned, "snapshot", base, (item) => validate(uncleanedSchema, item));
  if (base && hashOf(base.view) !== base.hash) throw new Error("the applied view does not match its hash");
  for (const path of storedPaths(state)) parsePath(path);
  return state;
}

function storedPaths(state: StoredState): Set<string> {
  const { declared, completed = [] } = state;
  const snapshots = workedViews(state).map(({ snapshot }) => snapshot);
  return new Set([
    ...snapshots.flatMap(({ rules, redacted }) => [
      ...rules.include,
      ...rules.ignore,
      ...rules.redact,
      ...redacted,
    ]),
    ...completed.flatMap(({ on = [] }) => on),
    ...(declared ? [...declared.ignore, ...declared.steps.flatMap(({ on }) => on)] : []),
  ]);
}

function reading<Result>(resource: KubeObject, read: (envelope: Envelope) => Result): Result {
  const { name, namespace } = resource.metadata;
  const format = field(resource.spec, "format");
  if (typeof format === "number" && format > NEWEST_FORMAT) {
    throw new UnreadableRecord(
      `record ${namespace}/${name} has format ${format}, and this release reads up to ${NEWEST_FORMAT}; upgrade kubectl-reconcile`,
    );
  }
  try {
    return read(validate(envelopeSchema, resource.spec));
  } catch {
    // The cause is dropped because it can quote stored values.
    throw new UnreadableRecord(
      `record ${namespace}/${name} is damaged; restore it from a backup, ` +
        `or start afresh with: kubectl delete reconcilerecord -n ${namespace} ${name}`,
    );
  }
}
