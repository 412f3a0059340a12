// The changes to an object since some time, from whatever remembers them.

import { SIDECAR_MANAGER } from "../api/stamp.ts";
import { field } from "../json/json.ts";
import type { KubeObject, ManagedFieldsEntry } from "../json/object.ts";
import { formatPath } from "../json/path.ts";
import { ownsContent } from "../status/edits.ts";
import { timeOf } from "../status/signals.ts";
import type { SourceRevision } from "../status/sources/history.ts";
import type { HistoryRow } from "./timeline.ts";
import { LAST_APPLIED } from "./undo/last-applied.ts";

export type RecentChange = { at: number; managers: string[] } & (
  | { source: "record" | "revision"; row: HistoryRow }
  | { source: "flux"; revision: SourceRevision }
  /** `fields` are all that the manager owns. Kubernetes does not keep which of them it changed. */
  | { source: "managedFields"; isCreation: boolean; fields: string[] }
);

export type Remembered = {
  /** Of a sidecar's record. */
  recorded?: HistoryRow[];
  /** Of a workload's ReplicaSets or ControllerRevisions. */
  templates?: HistoryRow[];
  fetched?: SourceRevision[];
};

/** A controller makes its revision at once, but each of the two times is in whole seconds. */
const SAME_EDIT_MS = 2_000;

/** Of `object`, only the metadata is read. */
export function changesSince(since: number, object: KubeObject, remembered: Remembered = {}): RecentChange[] {
  const { recorded = [], templates = [], fetched = [] } = remembered;
  const writes = writesOf(object);
  const isAbout = ({ at, managers }: RecentChange, row: HistoryRow): boolean => {
    const isNear = Math.abs(at - (row.at ?? 0)) <= SAME_EDIT_MS;
    if (!managers.some((name) => row.managers.includes(name)))
      return isNear && (row.managers.length === 0 || managers.length === 0);
    // An operator may begin long after the write.
    return isNear || (recorded.includes(row) && at <= (row.at ?? 0));
  };
  const creators = writes.find(({ at }) => at === timeOf(object.metadata.creationTimestamp))?.managers ?? [];
  const rows = [...recorded.filter(isChange), ...templates];
  const known = rows.flatMap((row): RecentChange[] => {
    const { at } = row;
    const managers = row.revision === 1 ? creators : row.managers;
    return at === undefined
      ? []
      : [{ source: recorded.includes(row) ? "record" : "revision", at, managers, row: { ...row, managers } }];
  });
  const revisions = fetched.flatMap((revision): RecentChange[] =>
    revision.at === undefined ? [] : [{ source: "flux", at: revision.at, managers: [], revision }],
  );
  const others = writes.filter((write) => !rows.some((row) => isAbout(write, row)));
  return [...known, ...revisions, ...others].filter(({ at }) => at >= since);
}

/**
 * A write to the `scale` subresource has no time, and one to zero only leaves `spec.replicas` with no manager. It can be
 * recent only if something else, such as the status, was written since.
 */
export function mayBeScaledSince(since: number, { metadata, spec }: KubeObject): boolean {
  const entries = metadata.managedFields ?? [];
  const isZeroed =
    field(spec, "replicas") === 0 && !entries.some(({ fieldsV1 }) => field(fieldsV1, "f:spec", "f:replicas"));
  return (
    (isZeroed || entries.some(({ subresource, time }) => subresource === "scale" && !time)) &&
    entries.some(({ time }) => (timeOf(time) ?? 0) >= since)
  );
}

/** A resync that went well changed nothing, and neither did a sidecar that took up an old object. */
function isChange({ action, reasons, outcome, approval }: HistoryRow): boolean {
  if (outcome === "failed" || approval || reasons.includes("triggered")) return true;
  return action !== "resync" && !reasons.includes("adopted");
}

/** Its creation, and each manager's last write. */
function writesOf({ metadata }: KubeObject): RecentChange[] {
  const createdAt = timeOf(metadata.creationTimestamp);
  const entries = (metadata.managedFields ?? []).filter(
    (entry) => entry.subresource !== "status" && entry.manager !== SIDECAR_MANAGER && ownsContent(entry),
  );
  const write = (at: number | undefined, by: ManagedFieldsEntry[]): RecentChange[] => {
    if (at === undefined) return [];
    const managers = by.flatMap(({ manager }) => manager ?? []);
    return [
      { source: "managedFields", at, managers, isCreation: at === createdAt, fields: by.flatMap(fieldsOf) },
    ];
  };
  // A write that is taken just before the second turns is stored just after.
  const isCreator = ({ time }: ManagedFieldsEntry): boolean => (timeOf(time) ?? Infinity) <= (createdAt ?? 0);
  return [
    ...entries.filter((entry) => !isCreator(entry)).flatMap((entry) => write(timeOf(entry.time), [entry])),
    ...write(createdAt, entries.filter(isCreator)),
  ];
}

/** Two levels deep, such as `spec.replicas` or `data.password`. */
function fieldsOf({ fieldsV1 }: ManagedFieldsEntry): string[] {
  const namesIn = (fields: unknown): string[] =>
    Object.keys(fields ?? {}).flatMap((key) => (key.startsWith("f:") ? key.slice(2) : []));
  // kubectl's copy of the manifest changes only with the rest.
  const owned = field(fieldsV1, "f:metadata");
  const metadata = namesIn(owned).filter(
    (name) => namesIn(field(owned, `f:${name}`)).join() !== LAST_APPLIED,
  );
  const content = namesIn(fieldsV1)
    .filter((name) => name !== "metadata" && name !== "status")
    .flatMap((name) => {
      const children = namesIn(field(fieldsV1, `f:${name}`));
      return children.length > 0 ? children.map((child) => formatPath([name, child])) : formatPath([name]);
    });
  return [...content, ...metadata.map((name) => `metadata.${name}`)];
}
