// Core Events. The two Event APIs each fill different fields.

import { getOrCreate } from "../../json/get-or-create.ts";
import { field } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { integer, text, timeOf } from "../../status/signals.ts";

export function isEvent({ apiVersion, kind }: KubeObject): boolean {
  return kind === "Event" && (apiVersion === "v1" || apiVersion.startsWith("events.k8s.io/"));
}

/** Finds the warnings about an object, latest first. Those about an earlier object of the same name are left out. */
export function indexWarnings(events: KubeObject[]): (object: KubeObject) => KubeObject[] {
  const byName = new Map<string, KubeObject[]>();
  const warnings = events.filter((event) => text(event, "type") === "Warning");
  for (const event of warnings.sort((a, b) => lastSeen(b) - lastSeen(a))) {
    const key = ["kind", "namespace", "name"].map((part) => subject(event, part)).join("/");
    getOrCreate(byName, key, () => []).push(event);
  }
  return ({ kind, metadata: { namespace, name, uid } }) =>
    (byName.get([kind, namespace, name].join("/")) ?? []).filter(
      (event) => !uid || (subject(event, "uid") ?? uid) === uid,
    );
}

export function lastSeen(event: KubeObject): number {
  const times = [
    text(event, "series", "lastObservedTime"),
    text(event, "lastTimestamp"),
    text(event, "deprecatedLastTimestamp"),
    text(event, "eventTime"),
  ];
  return timeOf(times.find(Boolean) ?? event.metadata.creationTimestamp) ?? 0;
}

export function eventCount(event: KubeObject): number {
  return (
    integer(field(event, "series", "count") ?? field(event, "count") ?? field(event, "deprecatedCount")) ?? 1
  );
}

/** Not masked. */
export function eventWords(event: KubeObject): string {
  return [text(event, "reason"), eventMessage(event)].filter(Boolean).join(": ");
}

export function eventMessage(event: KubeObject): string | undefined {
  return text(event, "message") ?? text(event, "note");
}

function subject(event: KubeObject, key: string): string | undefined {
  return text(event, "involvedObject", key) ?? text(event, "regarding", key);
}
