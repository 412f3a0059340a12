// What the object itself, and the Events about it, show.

import { field, type Json } from "../../diff/json.ts";
import type { KubeObject } from "../../diff/object.ts";
import { parsePath } from "../../diff/path.ts";
import { unmasked } from "../../secrets/masker.ts";
import { withWriters } from "../changes/edits.ts";
import { foreignStatus } from "../profiles/inference.ts";
import { integer, text, timeOf } from "../profiles/signals.ts";
import { ago, commandLine, listed, objectArguments, quoted } from "../words.ts";
import { type Finding, type FindingInput, operatorLogs } from "./finding.ts";

// The API server's own default for keeping Events.
const RECENT_MS = 3_600_000;
const MAX_EVENTS = 3;
const BUILT_IN_FINALIZERS = new Map([
  ["foregroundDeletion", "it waits for the objects that it owns to go"],
  ["orphan", "it waits for the garbage collector to release the objects that it owns"],
  ["kubernetes.io/pvc-protection", "it waits for the pods that use it to go"],
  ["kubernetes.io/pv-protection", "it waits for its claim to go"],
]);

export function blockingFinalizer(found: FindingInput): Finding | undefined {
  const { deletionTimestamp, finalizers = [], managedFields = [] } = found.object.metadata;
  if (!deletionTimestamp || finalizers.length === 0) return undefined;
  const owners = (finalizer: string): string[] =>
    managedFields
      .filter(({ fieldsV1 }) =>
        field(fieldsV1, "f:metadata", "f:finalizers", `v:${JSON.stringify(finalizer)}`),
      )
      .flatMap(({ manager }) => manager ?? []);
  const lines = finalizers.map((finalizer) => {
    const who = listed(owners(finalizer));
    const meaning = BUILT_IN_FINALIZERS.get(finalizer);
    return `${finalizer}${who && `, added by ${who}`}${meaning ? `: ${meaning}` : ""}`;
  });
  const [first = ""] = finalizers;
  const [owner = "its controller"] = owners(first).map(quoted);
  const look = `see why ${owner} has not removed ${quoted(first)}, as removing it by hand skips its clean-up`;
  const logs = found.record?.deleted || !found.record ? undefined : operatorLogs(found);
  return { label: "Finalizer", evidence: "observed", lines, next: logs ?? look };
}

export function paused({ object, assessment: { pausedBy }, now }: FindingInput): Finding | undefined {
  if (!pausedBy) return undefined;
  const [{ manager, at } = {}] = withWriters(object, [{ path: pausedBy, op: "replace" }]);
  const [root, ...rest] = parsePath(pausedBy);
  const key = String(rest.at(-1));
  const patch = JSON.stringify({ spec: { [key]: false } });
  const resume =
    root === "spec"
      ? ["patch", ...objectArguments(object), "--type=merge", "-p", patch]
      : ["annotate", ...objectArguments(object), `${key}-`];
  return {
    label: "Paused",
    evidence: "observed",
    lines: [`${pausedBy}${manager ? `, set by ${manager}` : ""}${at ? ` ${ago(at, now)}` : ""}`],
    next: commandLine("kubectl", ...resume),
  };
}

export function restoredStatus({ object }: FindingInput): Finding | undefined {
  const observed = foreignStatus(object)?.observed;
  if (observed === undefined) return undefined;
  const line = `about generation ${observed}, which this object has not reached: it was restored or copied from another`;
  return { label: "Status", evidence: "observed", lines: [line], next: trigger(object) };
}

export function staleReady({ object, assessment: { ready } }: FindingInput): Finding | undefined {
  if (ready?.generation === undefined || ready.generation === object.metadata.generation) return undefined;
  const line = `${ready.status}, but about generation ${ready.generation}`;
  return { label: ready.type, evidence: "observed", lines: [line] };
}

/** Applied and healthy differ. */
export function readiness(found: FindingInput): Finding | undefined {
  const { ready } = found.assessment;
  if (!ready || staleReady(found)) return undefined;
  const undated = ready.generation === undefined ? ", for a generation that it does not name" : "";
  if (ready.status === "True") return { label: ready.type, evidence: "observed", lines: [`True${undated}`] };
  const words = ready.message ? found.mask.text(ready.message) : ready.reason;
  return {
    label: ready.type,
    evidence: "observed",
    lines: [`${ready.status}${undated}${words ? `: ${words}` : ""}`],
    but: `it is not ${ready.type}${words ? `: ${words}` : ""}`,
  };
}

export function warningEvents({ object, events = [], now, mask }: FindingInput): Finding | undefined {
  const warnings = events
    .filter(
      (event) =>
        text(event, "type") === "Warning" && text(event, "involvedObject", "uid") === object.metadata.uid,
    )
    .map((event) => ({ event, at: lastSeen(event) }))
    .filter(({ at }) => now - at < RECENT_MS)
    .sort((a, b) => b.at - a.at);
  const lines = warnings.slice(0, MAX_EVENTS).map(({ event, at }) => {
    const count = integer((field(event, "series", "count") ?? field(event, "count")) as Json) ?? 1;
    const words = [text(event, "reason"), text(event, "message")].filter(Boolean).join(": ");
    return `${mask.text(unmasked(words))} (${count > 1 ? `${count} times, last ` : ""}${ago(at, now)})`;
  });
  return lines.length > 0 ? { label: "Warning", evidence: "observed", lines } : undefined;
}

/** The two Event APIs each fill different fields. */
function lastSeen(event: KubeObject): number {
  const times = [
    text(event, "series", "lastObservedTime"),
    text(event, "lastTimestamp"),
    text(event, "eventTime"),
  ];
  return timeOf(times.find(Boolean) ?? event.metadata.creationTimestamp) ?? 0;
}

function trigger(object: KubeObject): string {
  return commandLine("kubectl", "reconcile", "trigger", ...objectArguments(object));
}
