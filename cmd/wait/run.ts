import { STAMP_SETTLE_MS } from "../../lib/api/stamp.ts";
import { appliedRevisionOf } from "../../lib/status/sources/source.ts";
import { withSteps } from "../../lib/status/steps.ts";
import { revisionName } from "../../lib/text/words.ts";
import { SETTLE_MS, type WaitResult } from "../actions/wait/outcome.ts";
import { awaitOutcomes } from "../actions/wait/waiter.ts";
import { ClusterReader, type Inspected } from "../cluster/reader.ts";
import { isUnasked, namesNothing, selectTargets, spansNamespaces } from "../cluster/select.ts";
import { serverNow } from "../kubectl/clock.ts";
import type { InspectFlags } from "../kubectl/common-flags.ts";
import { UsageError } from "../kubectl/exit.ts";
import type { Session } from "../kubectl/session.ts";
import { isSidecarDown } from "../render/status.ts";

type WaitFlags = InspectFlags & { timeout: number; failFast?: boolean; all?: boolean };

// A status this old is not about to be withdrawn, even if the two clocks differ a little.
const SETTLED_AGE_MS = 30_000;

export async function wait(session: Session, args: string[], flags: WaitFlags): Promise<void> {
  if (namesNothing(args, flags) && !flags.selector && !flags.all && !flags.allNamespaces) {
    throw new UsageError("name what to wait for, as in `kubectl reconcile wait TYPE/NAME`, or give --all");
  }
  const reader = new ClusterReader(session, flags);
  const targets = await selectTargets(reader, args, flags);
  const { total, unread } = await awaitOutcomes(reader, targets, {
    timeoutMs: flags.timeout,
    namespaces: spansNamespaces(targets),
    stopAt: flags.failFast ? "failed" : undefined,
    judgeFor: (first) =>
      isUnasked(first, args, flags) ? undefined : (item) => judgeApplied(item, serverNow(), flags),
  });
  // Passing would let a pipeline with a wrong selector go on.
  if (total === 0 && !unread) throw new Error("no object matches, so there is nothing to wait for");
}

export function judgeApplied(item: Inspected, now: number, { failFast }: { failFast?: boolean }): WaitResult {
  const { object, missingRecord, assessment } = item;
  const { state, evidence, since, fromStamp } = assessment.progress;
  const why = withSteps(assessment.progress.why, assessment.steps);
  const { code, action } = assessment.inference;
  // A Job with a time to live of 0 is being deleted by the time that it is seen to have ended.
  const ended = code === "Final" && evidence === "inferred";
  if (assessment.state === "Deleting" && !ended) {
    return { outcome: "deleted", why: `it is being deleted (${assessment.why})`, finalAfterMs: 0 };
  }
  if (
    state === "Applied" &&
    evidence === "inferred" &&
    (code === "NotReconciled" || code === "WaitsForConsumer")
  ) {
    return { outcome: "succeeded", why: `applied: ${why || "nothing reconciles it"}`, finalAfterMs: 0 };
  }
  const recorded = assessment.recordStatus?.state === "Applied" && state === "Applied";
  const firm = evidence === "reported" || recorded || ended || now - (since ?? now) > SETTLED_AGE_MS;
  const finalAfterMs = fromStamp ? STAMP_SETTLE_MS : firm ? 0 : SETTLE_MS;
  if (state === "Applied") {
    const commit = appliedRevisionOf(object, item.source);
    const revision = `${revisionName(object.metadata.generation, "its current content")}${commit ? ` at revision ${commit}` : ""}`;
    const source = evidence === "reported" ? "reported by the operator" : "inferred from its status";
    const progress = `its status says that ${revision} is applied; checking that it holds`;
    return {
      outcome: "succeeded",
      why: `applied: ${revision}, ${source}`,
      progress,
      finalAfterMs,
      outlastsTimeout: fromStamp,
    };
  }
  if (state === "Failed") {
    // An error that names no generation may be from before the last edit.
    const stops =
      ended ||
      assessment.steps.some((step) => step.state === "stalled") ||
      (failFast && (code !== "Undated" || evidence === "reported"));
    return { outcome: "failed", why, progress: `failing: ${why}`, ...(stops && { finalAfterMs }) };
  }
  if (assessment.pausedBy) {
    const paused = `nothing is applied while ${assessment.pausedBy} is set`;
    return { outcome: "paused", why: paused, progress: `paused by ${assessment.pausedBy}` };
  }
  if (state === "Unknown")
    return { outcome: "cannot be known", why: missingRecord ? `${why}, and ${missingRecord.why}` : why };
  const advice = isSidecarDown(item, now) ? "its sidecar is down" : evidence === "inferred" && action;
  return { outcome: "timed out", why: advice ? `${why}; ${advice}` : why };
}
