import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import * as v from "valibot";
import { RECORD_TYPE, recordLabels, recordName } from "../api/names.ts";
import { type Subject, subjectSchema } from "../api/subject.ts";
import { hashOf } from "../diff/hash.ts";
import { field, type Json, type JsonObject, parseJson, stringifyJson } from "../diff/json.ts";
import { joinApiVersion, type KubeObject } from "../diff/object.ts";
import { validate } from "../diff/validate.ts";
import { applyDelta, type Delta, deltaOf } from "./delta.ts";
import { formatOf, NEWEST_FORMAT } from "./format.ts";
import { type Attempt, type ObjectRecord, type RecordState, revisionSchema, stateSchema } from "./record.ts";
import { restoredAt } from "./restored.ts";
import { storedObject } from "./stored.ts";

/** etcd takes 1.5 MiB. `begin` stops short of that, so that the `finish` of what it began always fits. */
export const SIZE_LIMITS = { begin: 1_400_000, finish: 1_500_000 };
/** Smaller records stay readable with `kubectl get`. */
const COMPRESS_ABOVE = 32 * 1024;
/** Bounds the memory that reading a record takes, whatever it compresses to. */
const MAX_EXPANSION = 10;

export class RecordTooLarge extends Error {}

/** A record that was damaged, or written by a later release. It is never overwritten. */
export class UnreadableRecord extends Error {}

const envelopeSchema = storedObject({
  format: v.picklist([1, NEWEST_FORMAT]),
  operator: v.string(),
  subject: subjectSchema,
  encoding: v.picklist(["json", "brotli"]),
  state: v.string(),
  history: v.string(),
});
type Envelope = v.InferOutput<typeof envelopeSchema>;

/** The ReconcileRecord to store. To fit, it compresses, then drops history, oldest first. */
export function encodeRecord(
  { restoredAt: _, unknownSpec, ...record }: ObjectRecord,
  limit = SIZE_LIMITS.finish,
): KubeObject {
  const format = unknownSpec ? NEWEST_FORMAT : formatOf(record);
  const { operator, subject } = record;
  return {
    apiVersion: joinApiVersion(RECORD_TYPE),
    kind: RECORD_TYPE.kind,
    metadata: { name: recordName(operator, subject), labels: recordLabels(operator, subject) },
    spec: { ...unknownSpec, format, operator, subject, ...encodeBody(record, limit) } as Json,
  };
}

function encodeBody(record: ObjectRecord, limit: number): Pick<Envelope, "encoding" | "state" | "history"> {
  const { operator: _, subject, history, ...rest } = record;
  const base = record.applied?.snapshot;
  const stateText = stringifyJson({ ...rest, attempts: chain(rest.attempts, "snapshot", base) });
  const revisions = chain(history.toReversed(), "view", base?.view);
  const historyText = stringifyJson(revisions);
  if (stateText.length + historyText.length <= COMPRESS_ABOVE) {
    return { encoding: "json", state: stateText, history: historyText };
  }

  const state = compress(stateText);
  for (let count = revisions.length; ; count >>= 1) {
    const keptText = stringifyJson(revisions.slice(0, count));
    const kept = compress(keptText);
    const expanded = Buffer.byteLength(stateText) + Buffer.byteLength(keptText);
    if (state.length + kept.length <= limit && expanded <= limit * MAX_EXPANSION) {
      return { encoding: "brotli", state, history: kept };
    }
    if (count > 0) continue;
    // A delete is never refused. It makes nothing, so the view that it began with can go.
    if (record.attempts.some(isDeleteWithView)) {
      const attempts = record.attempts.map((attempt) =>
        isDeleteWithView(attempt) ? { ...attempt, snapshot: { ...attempt.snapshot, view: {} } } : attempt,
      );
      return encodeBody({ ...record, attempts }, limit);
    }
    throw new RecordTooLarge(
      `the applied view and ${rest.attempts.length} unfinished attempts of ${subject.kind} ${subject.name} ` +
        `do not fit in a record (${expanded} bytes, ${state.length} compressed; the limits are ${limit * MAX_EXPANSION} and ${limit}); ` +
        "return to an earlier spec, or ignore the large fields in the rules",
    );
  }
}

function isDeleteWithView({ action, snapshot }: Attempt): boolean {
  return action === "delete" && Object.keys(snapshot.view).length > 0;
}

/** Leaves out the history, which is most of the cost. */
export function decodeState(resource: KubeObject): RecordState {
  return reading(resource, (envelope) => stateOf(envelope, resource));
}

export function decodeRecord(resource: KubeObject): ObjectRecord {
  return reading(resource, (envelope) => {
    const state = stateOf(envelope, resource);
    const revisions = unchain(expand(envelope, envelope.history), "view", state.applied?.snapshot.view);
    return { ...state, history: validate(v.array(revisionSchema), revisions).reverse() };
  });
}

export function decodeSubject(resource: KubeObject): Subject {
  return reading(resource, ({ subject }) => subject);
}

/** Undefined where `read` meets a record that cannot be read. */
export function orUnreadable<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof UnreadableRecord) return undefined;
    throw error;
  }
}

function stateOf(envelope: Envelope, { metadata }: KubeObject): RecordState {
  const stored = expand(envelope, envelope.state) as JsonObject;
  const attempts = unchain(stored.attempts, "snapshot", field(stored, "applied", "snapshot"));
  const state = validate(stateSchema, { ...stored, attempts });
  const base = state.applied?.snapshot;
  if (base && hashOf(base.view) !== base.hash) throw new Error("the applied view does not match its hash");
  const record: RecordState = { ...state, operator: envelope.operator, subject: envelope.subject };
  const unknown = Object.entries(envelope).filter(([key]) => !Object.hasOwn(envelopeSchema.entries, key));
  if (unknown.length > 0) record.unknownSpec = Object.fromEntries(unknown) as JsonObject;
  const restored = restoredAt(record, metadata);
  return restored === undefined ? record : { ...record, restoredAt: restored };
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

/** Stores each item's `key` as a patch against the one before it. */
function chain(items: object[], key: string, base: object | undefined): object[] {
  return items.map((item, index) => {
    const previous = index === 0 ? (base as Json | undefined) : field(items[index - 1], key);
    return { ...item, [key]: deltaOf(previous, field(item, key) as Json) };
  });
}

function unchain(items: Json | undefined, key: string, base: Json | undefined): JsonObject[] {
  let previous = base;
  return (items as JsonObject[]).map((item) => {
    previous = applyDelta(previous, item[key] as Delta);
    return { ...item, [key]: previous };
  });
}

function compress(text: string): string {
  // The 4 MiB window finds the second copy of a large spec, which gzip's 32 KiB would not.
  const params = { [constants.BROTLI_PARAM_QUALITY]: 5, [constants.BROTLI_PARAM_LGWIN]: 22 };
  return brotliCompressSync(text, { params }).toString("base64");
}

function expand({ encoding }: Envelope, text: string): Json {
  if (encoding === "json") return parseJson(text);
  const maxOutputLength = SIZE_LIMITS.finish * MAX_EXPANSION;
  return parseJson(brotliDecompressSync(Buffer.from(text, "base64"), { maxOutputLength }).toString());
}
