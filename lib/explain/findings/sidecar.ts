// The operator and its sidecar, as the Lease shows them.

import { isAlive } from "../../api/lease.ts";
import { workloadKindOf } from "../../history/workloads/kinds.ts";
import { problemsOf } from "../../status/facts.ts";
import { isOnlyHeld } from "../../status/steps.ts";
import { age, ago, capitalised, commandLine, counted, objectName, sentence } from "../../text/words.ts";
import { DOCTOR, type Finding, type FindingInput, operatorLogs } from "./finding.ts";

// A call shows in the Lease some seconds late, and a healthy operator may need as long again to reach an object.
const SILENT_AFTER_MS = 30_000;

export function deadSidecar({ tracker, assessment: { state }, now }: FindingInput): Finding | undefined {
  if (!tracker || isAlive(tracker.operator, now)) return undefined;
  const { namespace, pod, holder, renewedAt } = tracker.operator;
  const what = holder ? `not heard from for ${age(now - renewedAt)}` : `shut down ${ago(renewedAt, now)}`;
  return {
    label: "Operator",
    evidence: "observed",
    lines: [`${namespace}/${pod}: sidecar ${what}`],
    but: "the operator's sidecar is down",
    also: state === "Pending" || state === "Applying" ? "Its sidecar is down." : undefined,
    next: commandLine("kubectl", "get", "pods", "-n", namespace),
  };
}

export function sidecarProblems({ object, tracker, now }: FindingInput): Finding | undefined {
  if (!tracker || !isAlive(tracker.operator, now)) return undefined;
  const lines = problemsOf({ object, tracker });
  return lines.length > 0 ? { label: "Sidecar", evidence: "observed", lines, next: DOCTOR } : undefined;
}

/** An operator with nothing to do makes no calls, so silence counts only while this object waits for it. */
export function silentOperator(found: FindingInput): Finding | undefined {
  const { tracker, assessment, now } = found;
  if (!tracker || !isAlive(tracker.operator, now) || sidecarProblems(found)) return undefined;
  // The operator may call for other kinds, and leave this one to be inferred from its status.
  if (assessment.evidence === "inferred" && assessment.recordStatus) return undefined;
  // It has nothing to call for while all that is owed is held.
  if (isOnlyHeld(assessment.steps)) return undefined;
  const { namespace, pod, lastCallAt } = tracker.operator;
  if (lastCallAt === undefined || !["Pending", "Applying", "Deleting"].includes(assessment.state))
    return undefined;
  // managedFields keeps whole seconds, so a call just before the edit may seem to follow it.
  const beforeEdit = assessment.state === "Pending" && lastCallAt < (assessment.since ?? 0) + 1000;
  if (!beforeEdit && now - lastCallAt < SILENT_AFTER_MS) return undefined;
  return {
    label: "Operator",
    evidence: "observed",
    lines: [
      `${namespace}/${pod}: no call from the operator for ${age(now - lastCallAt)}, though its sidecar runs`,
    ],
    next: operatorLogs(found),
  };
}

export function liveOperator(found: FindingInput): Finding | undefined {
  const { tracker, now } = found;
  if (!tracker) {
    const workload = found.diagnosis?.operator;
    const line = workload && `${objectName(workload)} in ${workload.metadata.namespace} runs`;
    return line ? { label: "Operator", evidence: "inferred", lines: [line] } : undefined;
  }
  const isBlamed = found.diagnosis?.tree.causes.some(({ relation }) => relation === "controller");
  if (isBlamed || deadSidecar(found) || silentOperator(found)) return undefined;
  const { namespace, pod, lastCallAt } = tracker.operator;
  // An unmodified operator never calls.
  const calls = lastCallAt ? `, last call from the operator ${ago(lastCallAt, now)}` : "";
  return { label: "Operator", evidence: "observed", lines: [`${namespace}/${pod}: sidecar alive${calls}`] };
}

export function erasedStamp({ tracker }: FindingInput): Finding | undefined {
  if (!tracker?.kind.stamp.erased) return undefined;
  const { erased, stopped } = tracker.kind.stamp;
  const result = stopped ? ", so the sidecar no longer writes them; the record still holds" : "";
  const line = `the operator has erased ${counted(erased, "stamp")} from the status of this kind${result}`;
  return { label: "Stamp", evidence: "observed", lines: [line], next: stopped ? DOCTOR : undefined };
}

export function missingRecord({
  object,
  missingRecord,
  assessment,
  saved,
}: FindingInput): Finding | undefined {
  if (!missingRecord) return undefined;
  const { cause, why } = missingRecord;
  const wantsDiff =
    cause === "hidden" && assessment.progress.state === "Pending" && !assessment.bySource && !saved;
  const loss =
    (cause === "untracked" || saved) && workloadKindOf(object)
      ? "diff and history cover only its pod template"
      : "there is no diff or history";
  const unread = wantsDiff ? "not read; this is what the object alone shows" : `${why}, so ${loss}`;
  return {
    label: "Record",
    evidence: "observed",
    lines: [cause === "absent" ? why : unread],
    also: wantsDiff ? sentence(`${capitalised(why)}, so no diff`) : undefined,
    next: cause === "unreadable" ? DOCTOR : undefined,
  };
}
