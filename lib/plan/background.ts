// The changes to a record that no call asks for. Each gives the record to write, or undefined if none is due.
import { hashOf } from "../diff/hash.ts";
import { equalJson } from "../diff/json.ts";
import type { KubeObject } from "../diff/object.ts";
import { withoutMetadata } from "../diff/view.ts";
import { compareSnapshots, sameContent } from "../record/compare.ts";
import { closeRevision, type HistoryOptions, type RevisionSource } from "../record/history.ts";
import type { Observed } from "../record/observe.ts";
import { type ObjectRecord, type Snapshot, wasCalled } from "../record/record.ts";
import { storedMessage } from "../secrets/message.ts";
import type { InitialReason } from "./decide.ts";

/** What the operator's own status has said of the observed generation. `why` may quote `object`. */
export type Signal = { verdict: "applied" | "failed"; why: string; object?: KubeObject };

export type InferOptions = HistoryOptions & { origin: InitialReason; statusSubresource: boolean };

export function infer(
  record: ObjectRecord,
  observed: Observed,
  { verdict, why, object }: Signal,
  options: InferOptions,
): ObjectRecord | undefined {
  if (wasCalled(record) || observed.deleting || observed.snapshot.generation === undefined) return undefined;
  // A status speaks of a generation, which labels and annotations are no part of.
  const view = withoutMetadata(observed.snapshot.view);
  const snapshot = { ...observed.snapshot, view, hash: hashOf(view) };
  const before = record.applied?.snapshot;
  const applied = { snapshot, inputs: {}, evidence: "inferred" as const, at: options.now };
  const last = record.history.at(-1);

  if (before && !isNewer(snapshot, before)) {
    // New rules or a new version give the same generation another view, and later edits are measured from that.
    const reshaped = before.apiVersion !== snapshot.apiVersion || !equalJson(before.rules, snapshot.rules);
    if (!reshaped || verdict !== "applied" || before.generation !== snapshot.generation) return undefined;
  } else if (record.applied && sameContent(record.applied.snapshot, snapshot) && last?.outcome !== "failed") {
    const advances = verdict === "applied" && options.statusSubresource;
    return advances ? { ...record, applied: { ...record.applied, snapshot } } : undefined;
  }
  if (verdict === "failed" && last?.outcome === "failed" && last.hash === snapshot.hash) return undefined;

  const work: RevisionSource = {
    ...causeOf(record, snapshot, options),
    snapshot,
    begunAt: options.now,
    failures: verdict === "failed" ? 1 : 0,
    message:
      verdict === "failed"
        ? storedMessage(why, { record, object, redact: snapshot.rules.redact })
        : undefined,
  };
  const own = { ...record, subject: observed.subject };
  if (verdict === "failed") return closeRevision(own, work, "failed", options);
  return { ...closeRevision(own, work, "succeeded", options), applied };
}

function causeOf(
  { applied }: ObjectRecord,
  snapshot: Snapshot,
  options: InferOptions,
): Pick<RevisionSource, "action" | "reasons"> {
  if (!applied) return { action: "initial", reasons: [options.origin] };
  const { edited, schemaChanged, rulesChanged } = compareSnapshots(applied, snapshot, options);
  if (edited) return { action: "update", reasons: ["edited"] };
  return {
    action: "resync",
    reasons: [rulesChanged ? "rules-changed" : schemaChanged ? "schema-changed" : "unfinished"],
  };
}

function isNewer(a: Snapshot, b: Snapshot): boolean {
  return (a.generation ?? 0) > (b.generation ?? 0);
}
