// What the object itself, and the Events about it, show.

import { withWriters } from "../../status/edits.ts";
import { pauseWords } from "../../status/pause-note.ts";
import { profileFor } from "../../status/profiles/inference.ts";
import { foreignStatus } from "../../status/profiles/judge.ts";
import { whatEndsPause } from "../../status/switches/advice.ts";
import { switchesOf } from "../../status/switches/catalogue.ts";
import { ago, kubectl, listed } from "../../text/words.ts";
import { finalizerAdvice, finalizerOwners } from "../causes/advice.ts";
import { type Finding, type FindingInput, operatorLogs } from "./finding.ts";

// The API server's own default for keeping Events.
const RECENT_MS = 3_600_000;
const BUILT_IN_FINALIZERS = new Map([
  ["foregroundDeletion", "it waits for the objects that it owns to go"],
  ["orphan", "it waits for the garbage collector to release the objects that it owns"],
  ["kubernetes.io/pvc-protection", "it waits for the pods that use it to go"],
  ["kubernetes.io/pv-protection", "it waits for its claim to go"],
]);

export function blockingFinalizer(found: FindingInput): Finding | undefined {
  const { object, record } = found;
  const { deletionTimestamp, finalizers = [] } = object.metadata;
  if (!deletionTimestamp || finalizers.length === 0) return undefined;
  const lines = finalizers.map((finalizer) => {
    const who = listed(finalizerOwners(object, finalizer));
    const meaning = BUILT_IN_FINALIZERS.get(finalizer);
    return `${finalizer}${who && `, added by ${who}`}${meaning ? `: ${meaning}` : ""}`;
  });
  const logs = record && !record.deleted ? operatorLogs(found) : undefined;
  return { label: "Finalizer", evidence: "observed", lines, next: logs ?? finalizerAdvice(object) };
}

export function paused({ object, tracker, assessment, mask, now }: FindingInput): Finding | undefined {
  const { pausedBy } = assessment;
  if (!pausedBy) return undefined;
  const [{ manager, at } = {}] = withWriters(object, [{ path: pausedBy, op: "replace" }]);
  const writer = `${manager ? `, set by ${manager}` : ""}${at ? ` ${ago(at, now)}` : ""}`;
  const words = pauseWords(object, pausedBy, mask, now);
  return {
    label: "Paused",
    evidence: "observed",
    lines: [`${pausedBy}${words ? ` (${words})` : writer}`],
    next: whatEndsPause(object, switchesOf(object, profileFor(object, tracker?.infer))),
  };
}

export function restoredStatus({ object }: FindingInput): Finding | undefined {
  const observed = foreignStatus(object)?.observed;
  if (observed === undefined) return undefined;
  const line = `about generation ${observed}, which this object has not reached: it was restored or copied from another`;
  return { label: "Status", evidence: "observed", lines: [line], next: kubectl("reconcile trigger", object) };
}

export function staleReady({ object, assessment: { ready } }: FindingInput): Finding | undefined {
  if (ready?.generation === undefined || ready.generation === object.metadata.generation) return undefined;
  const line = `${ready.status}, but about generation ${ready.generation}`;
  return { label: ready.type, evidence: "observed", lines: [line] };
}

/** A spec can be applied while its result is not ready. */
export function readiness(found: FindingInput): Finding | undefined {
  const { ready } = found.assessment;
  if (!ready || staleReady(found)) return undefined;
  if (ready.status === "True") return { label: ready.type, evidence: "observed", lines: ["True"] };
  const words = ready.message ? found.mask.text(ready.message) : ready.reason;
  return {
    label: ready.type,
    evidence: "observed",
    lines: [`${ready.status}${words ? `: ${words}` : ""}`],
    but: `it is not ${ready.type}${words ? `: ${words}` : ""}`,
  };
}

export function statusWarning({ assessment: { warning }, mask }: FindingInput): Finding | undefined {
  return warning && { label: "Warning", evidence: "reported", lines: [mask.text(warning)] };
}

export function warningEvents({ diagnosis, saved, now, assessment }: FindingInput): Finding | undefined {
  // The sidecar's Event repeats the failure that the verdict has from its record.
  const isSaid = (words: string): boolean =>
    assessment.recordStatus?.current?.outcome === "failed" && words.startsWith("StepFailed: ");
  const recent =
    diagnosis?.warnings.filter(({ at, words }) => (saved || now - at < RECENT_MS) && !isSaid(words)) ?? [];
  const lines = recent.map(
    ({ words, count, at }) => `${words} (${count > 1 ? `${count} times, last ` : ""}${ago(at, now)})`,
  );
  return lines.length > 0 ? { label: "Warning", evidence: "observed", lines } : undefined;
}
