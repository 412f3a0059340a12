import { SIDECAR_MANAGER } from "../api/stamp.ts";
import type { Change } from "../diff/diff.ts";
import { writersOf } from "../diff/writers.ts";
import { field } from "../json/json.ts";
import type { KubeObject, ManagedFieldsEntry } from "../json/object.ts";
import { listOf, text, timeOf } from "./signals.ts";

/** `at` is that manager's last write to any of its fields, which is all that Kubernetes keeps. */
export type Edit = Change & { manager?: string; at?: number };

export function withWriters({ metadata }: KubeObject, changes: Change[]): Edit[] {
  const writerOf = writersOf(metadata.managedFields);
  return changes.map((change) => {
    // Whoever owns the list around a removed item did not necessarily remove it.
    const writer = change.op === "remove" ? undefined : writerOf(change.path);
    return { ...change, manager: writer?.manager, at: timeOf(writer?.time) };
  });
}

/** The latest write to anything but status and metadata. A removal leaves no trace, so the last edit may be later. */
export function lastEdit({ metadata }: KubeObject): { manager?: string; at?: number } {
  const entries = Array.isArray(metadata.managedFields) ? metadata.managedFields : [];
  const latest = entries
    .filter((entry) => field(entry, "manager") !== SIDECAR_MANAGER && ownsContent(entry))
    .map(({ manager, time }) => ({ manager, at: timeOf(time) }))
    .sort((a, b) => (a.at ?? 0) - (b.at ?? 0))
    .at(-1);
  return latest ?? {};
}

/** The last write to the status by anyone but a sidecar. */
export function statusWrittenAt({ metadata }: KubeObject): number | undefined {
  const times = listOf(field(metadata, "managedFields"))
    .filter((entry) => field(entry, "manager") !== SIDECAR_MANAGER && field(entry, "fieldsV1", "f:status"))
    .map((entry) => timeOf(text(entry, "time")) ?? 0);
  return Math.max(0, ...times) || undefined;
}

/** Whether the manager owns anything but status and metadata. */
export function ownsContent(entry: ManagedFieldsEntry): boolean {
  return Object.keys(field(entry, "fieldsV1") ?? {}).some(
    (key) => key !== "f:status" && key !== "f:metadata",
  );
}
