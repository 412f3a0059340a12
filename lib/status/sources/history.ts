import { field } from "../../json/json.ts";
import type { Facts } from "../facts.ts";
import { foundObject, groupKind } from "../related.ts";
import { condition, listOf, text, timeOf } from "../signals.ts";
import { HELM_RELEASE, KUSTOMIZATION, revisionsOf } from "./source.ts";

export type SourceRevision = {
  revision: string;
  outcome: "applied" | "failed" | "applying" | "waiting";
  at?: number;
  /** Flux's reason for a failure. */
  reason?: string;
};

/** The revisions that a Flux object has tried, oldest first, and the one that waits. Flux keeps the last five. */
export function sourceRevisions({ object, source }: Pick<Facts, "object" | "source">): SourceRevision[] {
  if (![KUSTOMIZATION, HELM_RELEASE].includes(groupKind(object))) return [];
  const { fetched, fetchedAt, attempted, applied } = revisionsOf(object, foundObject(source));
  const rows = listOf(field(object.status, "history"))
    .toReversed()
    .flatMap((entry): SourceRevision[] => {
      const revision = text(entry, "metadata", "revision") ?? text(entry, "chartVersion");
      const status = text(entry, "lastReconciledStatus") ?? text(entry, "status") ?? "";
      const at = timeOf(text(entry, "lastReconciled") ?? text(entry, "lastDeployed"));
      const outcome = /^(ReconciliationSucceeded|deployed|superseded)$/.test(status)
        ? "applied"
        : status.startsWith("pending")
          ? "applying"
          : "failed";
      return revision ? [{ revision, outcome, at, reason: outcome === "failed" ? status : undefined }] : [];
    });
  // Older releases of Flux keep no history, and none keeps a revision that did not build.
  const ready = condition(object, "Ready");
  if (applied && rows.length === 0) {
    rows.push({
      revision: applied,
      outcome: "applied",
      at: ready?.status === "True" ? ready.since : undefined,
    });
  }
  if (attempted && attempted !== applied && attempted !== rows.at(-1)?.revision) {
    const hasFailed = ready?.status === "False";
    rows.push({
      revision: attempted,
      outcome: hasFailed ? "failed" : "applying",
      at: ready?.since,
      reason: hasFailed ? ready.reason : undefined,
    });
  }
  if (fetched && fetched !== attempted) rows.push({ revision: fetched, outcome: "waiting", at: fetchedAt });
  return rows;
}
