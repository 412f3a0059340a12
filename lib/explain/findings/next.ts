import { unmasked } from "../../masker/masker.ts";
import { isBroken } from "../../status/attention.ts";
import { kubectl } from "../../text/words.ts";
import { adviceFor } from "../causes/advice.ts";
import { isChainStuck } from "../causes/tree.ts";
import type { FindingName, NamedFinding } from "./catalogue.ts";
import { DOCTOR, type FindingInput, operatorLogs } from "./finding.ts";

// A Deployment's default progress deadline. Work that only the status tells of, and has lasted longer, needs a look.
const SLOW_WORK_MS = 600_000;
const SIDECAR_FAULTS: FindingName[] = ["deadSidecar", "sidecarProblems"];
const CHURN: FindingName[] = ["fight", "loop"];

/** The one thing to do next. Undefined when all is well. */
export function nextStep(found: FindingInput, findings: NamedFinding[]): string | undefined {
  const { tracker, assessment } = found;
  const stepOf = (...names: FindingName[]): string | undefined =>
    findings.find(({ name, next }) => next && names.includes(name))?.next;
  const secondary = isBroken(assessment) ? [...CHURN, ...SIDECAR_FAULTS] : [];
  // An operator that calls its sidecar can do nothing without it. An unmodified one does not notice.
  const needsSidecar = tracker?.operator.lastCallAt !== undefined;
  const others = findings.filter(({ name }) => !secondary.includes(name));
  return (
    stepOf("causeChain", "ownFault", "paused") ??
    (needsSidecar ? stepOf(...SIDECAR_FAULTS) : undefined) ??
    ownAdvice(found) ??
    others.find(({ next }) => next)?.next ??
    usualStep(found, findings)
  );
}

/** For a failure that starts at the object itself. An operator that reports to a sidecar says more in its log. */
function ownAdvice({ diagnosis, assessment, mask }: FindingInput): string | undefined {
  const { inference, evidence, state } = assessment;
  if (state === "Deleting") return undefined;
  if (inference.action) return mask.text(unmasked(inference.action));
  return diagnosis?.root.cause.problem?.code === "Failing" && evidence !== "reported"
    ? adviceFor(diagnosis.root, { withName: false })
    : undefined;
}

function usualStep(found: FindingInput, findings: NamedFinding[]): string | undefined {
  const { object, tracker, missingRecord, assessment } = found;
  const { state, inference, health } = assessment;
  if (!object.metadata.name) return undefined;
  if (mayHeal(found)) return kubectl("reconcile wait", object);
  const isUnrecorded = tracker && missingRecord?.cause === "absent";
  if (state === "Unknown" && isUnrecorded && inference.rule !== "appliedWhen") return DOCTOR;
  if (state === "Applied" && health.health !== "Degraded" && !findings.some(({ but }) => but))
    return undefined;
  return operatorLogs(found) ?? kubectl("describe", object);
}

/** Whether waiting is good advice: work is under way, and nothing that it needs is known to be broken. */
function mayHeal({ assessment, diagnosis, now }: FindingInput): boolean {
  const { state, since = now, evidence, health, bySource, inference } = assessment;
  const isUnderWay =
    state === "Applying" ||
    (state === "Pending" && (bySource === "Fetching" || inference.code === "WaitsForDependency"));
  if (!isUnderWay || (diagnosis && (isChainStuck(diagnosis.tree) || diagnosis.unread.length > 0)))
    return false;
  // Ready may still show the last failure while the operator reports a new attempt.
  return evidence === "reported" || (health.health !== "Degraded" && now - since < SLOW_WORK_MS);
}
