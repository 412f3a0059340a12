import { parseDuration } from "../../../json/duration.ts";
import { field } from "../../../json/json.ts";
import type { KubeObject } from "../../../json/object.ts";
import type { Claim } from "../../claims/claim.ts";
import { lastEdit } from "../../edits.ts";
import { condition, count, listOf, observedGeneration, text, timeOf } from "../../signals.ts";
import { failed, failedBy, type Inference, notCurrent, notReconciled, workingOn } from "../../verdict.ts";
import { defaultRule } from "../default-rule.ts";
import type { Profile } from "../profile.ts";

export const FLUX: Profile = {
  name: "Flux",
  owns: ["*.toolkit.fluxcd.io"],
  judge,
};

function judge(object: KubeObject, claims: Claim[]): Inference {
  if (isStatic(object)) return notReconciled();
  const found = defaultRule(object, claims);
  const ready = condition(object, "Ready");
  if (!ready || notCurrent(object, ready.generation) || found.code) return found;
  if (ready.status === "False" && /^(Dependency|Source)NotReady$/.test(ready.reason ?? "")) {
    return { ...workingOn(ready), code: "WaitsForDependency" };
  }
  // Each try begins by setting Ready to Unknown, and a health check then takes until its timeout to fail again.
  const failure = found.verdict === "working" && ready.status !== "True" ? lastFailure(object) : undefined;
  return failure ? { ...failure, code: "Retrying" } : found;
}

/** Until v1beta3, an Alert and a Provider had a status. An OCI HelmRepository had one before Flux 2.2. */
function isStatic({ apiVersion, kind, spec }: KubeObject): boolean {
  if (kind === "HelmRepository") return text(spec, "type") === "oci";
  return (kind === "Alert" || kind === "Provider") && !/\/v1beta[12]$/.test(apiVersion);
}

/** The end of the last try, if it failed on what is being tried now. */
function lastFailure(object: KubeObject): Inference | undefined {
  const { generation } = object.metadata;
  const { status } = object;
  if (object.kind === "HelmRelease") {
    // A new generation, chart or set of values resets these counts.
    const failures = count(object, "installFailures") + count(object, "upgradeFailures");
    if (failures === 0 || count(object, "lastAttemptedGeneration") !== generation) return undefined;
    const released = condition(object, "Released");
    return released?.status === "False" ? failedBy(released) : failed("the last release failed");
  }
  const [last] = listOf(field(status, "history"));
  const outcome = text(last, "lastReconciledStatus");
  if (!outcome) {
    // Before Flux 2.7 there is no history, and this condition lasts only until the next health check begins.
    const healthy = condition(object, "Healthy");
    return healthy?.status === "False" && healthy.generation === generation ? failedBy(healthy) : undefined;
  }
  const revision = text(last, "metadata", "revision");
  if (!outcome.endsWith("Failed") || revision !== text(status, "lastAttemptedRevision")) return undefined;
  // History names no generation, so the try must have begun after the last edit. Both times are whole seconds.
  const endedAt = timeOf(text(last, "lastReconciled"));
  const begunAt = (endedAt ?? Infinity) - durationOf(text(last, "lastReconciledDuration"));
  const sameSpec = generation === 1 || observedGeneration(object) === generation;
  if (!sameSpec && begunAt + 1000 <= (lastEdit(object).at ?? 0)) return undefined;
  return failed(`${outcome} at ${revision}; it is trying again`, endedAt);
}

function durationOf(duration: string | undefined): number {
  try {
    return parseDuration(duration ?? "0s");
  } catch {
    return 0;
  }
}
