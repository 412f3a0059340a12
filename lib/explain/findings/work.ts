// What the operator has done, is doing, and has yet to do.
import type { Reason } from "../../api/protocol.ts";
import { whyNotUndo } from "../../history/undo/plan.ts";
import { halfAppliedOf } from "../../history/waiting.ts";
import { wasCalled } from "../../record/record.ts";
import { isBroken } from "../../status/attention.ts";
import { withWriters } from "../../status/edits.ts";
import { profileFor } from "../../status/profiles/inference.ts";
import { attemptWords } from "../../status/progress.ts";
import { text } from "../../status/signals.ts";
import { switchesOf } from "../../status/switches/catalogue.ts";
import { age, ago, counted, kubectl, listed, revisionName } from "../../text/words.ts";
import { type Finding, type FindingInput, operatorLogs } from "./finding.ts";

export function waitingEdits({ object, assessment }: FindingInput): Finding | undefined {
  const { changes, redacted } = assessment;
  if (changes.length + redacted.length === 0) return undefined;
  const lines = redacted.map((path) => `${path} is redacted, and may have changed`);
  return { label: "Waiting", evidence: "observed", lines, changes: withWriters(object, changes) };
}

export function failingAttempt(found: FindingInput): Finding | undefined {
  const attempt = found.assessment.recordStatus?.current;
  if (attempt?.outcome !== "failed") return undefined;
  const { snapshot, failures, begunAt } = attempt;
  const what = `${revisionName(snapshot.generation)}, begun ${ago(begunAt, found.now)}, at least ${counted(failures, "failure")} so far`;
  return { label: "Failing", evidence: "reported", lines: [what], next: operatorLogs(found) };
}

export function runningAttempt(found: FindingInput): Finding | undefined {
  const attempt = found.assessment.recordStatus?.current;
  if (!attempt || attempt.outcome === "failed") return undefined;
  const what = `${revisionName(attempt.snapshot.generation)}, begun ${ago(attempt.begunAt, found.now)}`;
  const failures = attempt.failures > 0 ? `, after ${counted(attempt.failures, "failure")}` : "";
  return { label: "Running", evidence: "reported", lines: [`${what}${failures}`] };
}

export function unfinishedWork(found: FindingInput): Finding | undefined {
  const attempts = halfAppliedOf(found).slice(-3).reverse();
  const lines = attempts.map(({ generation, outcome, changes }) => {
    const what = `${outcome === "failed" ? "failed" : "unfinished"} ${revisionName(generation, "work")}`;
    return `${what} may have changed ${listed(changes.map(({ path }) => path))}`;
  });
  return lines.length > 0 ? { label: "Leftover", evidence: "reported", lines } : undefined;
}

/** An edit that waits on a broken object may be what broke it. One that came from a source is to be undone there. */
export function undoAdvice(found: FindingInput): Finding | undefined {
  const { object, record, assessment } = found;
  const edit = found.diagnosis?.changed?.edit;
  // A cause that has an action of its own, such as a canary that waits, is not one to roll back. An aborted one is.
  const hasFailedItself = assessment.progress.state === "Failed" && found.diagnosis?.tree.causes.length === 0;
  if (edit?.canUndo && (hasFailedItself || !found.diagnosis?.root.cause.problem?.action)) {
    const doubt = edit.isFromApplied ? "" : ", which is not known to have worked";
    const line = `to put back revision ${edit.from}${doubt}: ${kubectl("reconcile undo", edit.workload)}`;
    return { label: "Undo", evidence: "observed", lines: [line] };
  }
  if (!record?.applied || !isBroken(assessment) || whyNotUndo(found, found.now)) return undefined;
  const revision = revisionName(record.applied.snapshot.generation, "the last applied content");
  const line = `to put back ${revision}: ${kubectl("reconcile undo", object)}`;
  return { label: "Undo", evidence: "observed", lines: [line] };
}

export function failingDeletion(found: FindingInput): Finding | undefined {
  const attempt = found.record?.attempts.findLast(({ action }) => action === "delete");
  if (!attempt || found.record?.deleted) return undefined;
  const what = `${attempt.outcome === "failed" ? "failing" : "under way"}: ${found.mask.text(attemptWords(attempt))}`;
  return { label: "Clean-up", evidence: "reported", lines: [what], next: operatorLogs(found) };
}

export function appliedRevision({ assessment, record, now }: FindingInput): Finding | undefined {
  const { applied, inference } = assessment;
  if (!applied?.evidence) return undefined;
  const at = applied.hash === undefined ? undefined : record?.applied?.at;
  const source =
    applied.evidence === "reported"
      ? `reported by the operator${record ? "" : ", as its stamp says"}`
      : `inferred from its status (${inference.rule})`;
  const parts = [revisionName(applied.generation, "its content"), at && ago(at, now), source];
  return { label: "Applied", evidence: applied.evidence, lines: [parts.filter(Boolean).join(", ")] };
}

export function unansweredTrigger(found: FindingInput): Finding | undefined {
  const { object, record, assessment } = found;
  const { annotation, value, acknowledgement } =
    switchesOf(object, profileFor(object, found.tracker?.infer)).trigger ?? {};
  const token = annotation && text(object.metadata, "annotations", annotation);
  let request: string | undefined;
  if (assessment.recordStatus?.triggered && record && wasCalled(record))
    request = assessment.observed?.trigger;
  else if (token && acknowledgement?.by === "removal")
    request = token === value ? `${annotation}=${token}` : undefined;
  else if (token && acknowledgement?.by === "echo") {
    const echoed = text(object.status, acknowledgement.statusField);
    if (echoed !== token && (echoed !== undefined || !acknowledgement.sometimes)) request = token;
  }
  if (request === undefined) return undefined;
  const begun = assessment.recordStatus?.current?.trigger === request;
  return {
    label: "Trigger",
    evidence: "observed",
    lines: [
      `the request ${request} ${begun ? "has been picked up, and has not succeeded yet" : "is unanswered"}`,
    ],
    but: "a trigger is unanswered",
    next: operatorLogs(found),
  };
}

export const REASON_WORDS: Record<Reason, string> = {
  created: "it was created",
  adopted: "the sidecar first saw it",
  replaced: "it replaced an object of the same name",
  restored: "it was restored from a backup",
  new: "a step has never been done",
  "version-changed": "a step has a new version",
  edited: "it was edited",
  "inputs-changed": "the operator's inputs changed",
  unfinished: "earlier work was unfinished",
  triggered: "it was triggered",
  due: "a resync was due",
  "schema-changed": "its schema changed",
  "rules-changed": "the rules changed",
  unconfirmed: "the last applied spec was only inferred from its status",
};

export function lastRun({ record, now }: FindingInput): Finding | undefined {
  const last = record?.history?.at(-1);
  if (last?.evidence !== "reported") return undefined;
  const paths = listed(last.changes.map(({ path }) => path));
  const causes = last.reasons.map((reason) =>
    reason === "edited" && paths ? `${paths} changed` : (REASON_WORDS[reason] ?? reason),
  );
  const why = last.action === "delete" ? "it was deleted" : listed(causes);
  const took =
    last.outcome === "succeeded" && last.durationMs !== undefined ? `; took ${age(last.durationMs)}` : "";
  return { label: "Last run", evidence: "reported", lines: [`${ago(last.at, now)}, because ${why}${took}`] };
}
