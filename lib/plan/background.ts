// The record of an operator that never calls the sidecar. When the operator's own status says that a generation was
// applied or has failed, the sidecar notes that here, with the evidence `inferred`.
import { equalJson } from "../json/json.ts";
import type { KubeObject } from "../json/object.ts";
import { storedMessage } from "../masker/message.ts";
import { secretPathsOf } from "../masker/schema.ts";
import { sameContent } from "../record/compare.ts";
import { closeRevision, type RevisionSource } from "../record/history.ts";
import type { Observed } from "../record/observe.ts";
import { type ObjectRecord, type Snapshot, wasCalled } from "../record/record.ts";
import { causeOf, type EditOptions, type SeenEdit, specOnly, withEdits } from "./seen-edits.ts";

/** What the operator's own status has said of the observed generation. `why` may quote `object`. */
export type Signal = { verdict: "applied" | "failed"; why: string; object?: KubeObject };

type InferOptions = EditOptions & {
  statusSubresource: boolean;
  /** The generations that the watch showed up to the observed one, oldest first. */
  edits?: SeenEdit[];
  /** When the observed generation was made, in case it is not among `edits`. */
  editedAt?: number;
};

/**
 * What the verdict would add to the record: a revision, or only a newer generation for a view that is applied already.
 * Undefined if the record has it. This makes no diff, so it is cheap enough for every watch event.
 */
export function inferenceDue(
  record: ObjectRecord,
  observed: Observed,
  verdict: Signal["verdict"],
  statusSubresource: boolean,
): "revision" | "generation" | undefined {
  if (wasCalled(record) || observed.deleting || observed.snapshot.generation === undefined) return undefined;
  const snapshot = specOnly(observed.snapshot);
  const before = record.applied?.snapshot;
  const last = record.history.at(-1);
  if (before && !isNewer(snapshot, before)) {
    // The generation is recorded already. But after new rules or a new API version it has another view, which is
    // stored so that later edits are compared with it.
    const reshaped = before.apiVersion !== snapshot.apiVersion || !equalJson(before.rules, snapshot.rules);
    if (!reshaped || verdict !== "applied" || before.generation !== snapshot.generation) return undefined;
  } else if (before && sameContent(before, snapshot) && (!last || last.outcome === "succeeded")) {
    return verdict === "applied" && statusSubresource ? "generation" : undefined;
  }
  return verdict === "failed" && last?.outcome === "failed" && last.hash === snapshot.hash
    ? undefined
    : "revision";
}

/** The record with the edits that its history lacks, and the verdict on the last of them. Undefined if no write is due. */
export function infer(
  stored: ObjectRecord,
  observed: Observed,
  { verdict, why, object }: Signal,
  options: InferOptions,
): ObjectRecord | undefined {
  if (wasCalled(stored) || observed.deleting) return undefined;
  const snapshot = specOnly(observed.snapshot);
  const { now, managedFields, edits = [] } = options;
  const current = { snapshot, at: options.editedAt ?? now, managedFields };
  const record = withEdits({ ...stored, subject: observed.subject }, [...edits, current], options);
  const due = inferenceDue(record, observed, verdict, options.statusSubresource);
  if (due === undefined) return undefined;
  if (due === "generation" && record.applied) return { ...record, applied: { ...record.applied, snapshot } };

  const { redact } = snapshot.rules;
  const sources = { record, object, redact, secretPaths: secretPathsOf(options.schema) };
  const work: RevisionSource = {
    ...causeOf(record.applied?.snapshot, snapshot, options),
    snapshot,
    begunAt: now,
    failures: verdict === "failed" ? 1 : 0,
    message: verdict === "failed" ? storedMessage(why, sources) : undefined,
  };
  if (verdict === "failed") return closeRevision(record, work, "failed", options);
  const applied = { snapshot, inputs: {}, evidence: "inferred" as const, at: now };
  return { ...closeRevision(record, work, "succeeded", options), applied };
}

function isNewer(a: Snapshot, b: Snapshot): boolean {
  return (a.generation ?? 0) > (b.generation ?? 0);
}
