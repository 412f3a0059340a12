import { KIND_LABEL, UNTRACKED_LABEL } from "../../lib/api/names.ts";
import type { Stamp } from "../../lib/api/stamp.ts";
import type { Subject } from "../../lib/api/subject.ts";
import { isObject, type JsonObject, stringifyJson } from "../../lib/json/json.ts";
import type { KubeObject, ManagedFieldsEntry } from "../../lib/json/object.ts";
import type { Observed } from "../../lib/record/observe.ts";
import type { Inference } from "../../lib/status/verdict.ts";
import { type Database, parseCell } from "./database.ts";
import { Eviction } from "./eviction.ts";
import { RecentRecords } from "./recent-records.ts";

/** All that is kept of an object. Its status is reduced to verdicts, as it may repeat a redacted value. */
export type CacheEntry = {
  observed: Observed;
  stamp?: Stamp;
  verdict: Inference["verdict"];
  behind?: boolean;
  paused: boolean;
  /** The same, if its operator has steps, which only the record says. */
  pausedWithSteps?: boolean;
  /** A steps library has set Ready to True. */
  readyByLibrary?: boolean;
};

export type CachedObject = CacheEntry & {
  /** It existed already when this SQLite file first listed its kind. */
  listed: boolean;
  changedAt: number;
  /** Since when the verdict has stood, for this content. */
  signalSince: number;
  /** When the watch showed the first edit that is not yet applied. Absent if it was not seen to be made. */
  editedAt?: number;
};

/** Which watch stored a row, and during which of its lists. A row of an older epoch was missing from the last list. */
export type ListEpoch = { source: string; epoch: number };

type ObjectRow = ListEpoch & {
  listed: boolean;
  /** Any text that stays the same for as long as the verdict is about the same thing. */
  signal: string;
  /** The size of the whole object, which a write gets back in its answer. */
  bytes: number;
  now: number;
  /** Given for an edit that `begin` may be about to plan. */
  managedFields?: ManagedFieldsEntry[];
};

/** The cluster as the watches last showed it. An evicted row reads as absent, so absence proves nothing without `isEvicted`. */
export class Cache {
  readonly #database: Database;
  readonly #eviction: Eviction;
  readonly #recent = new RecentRecords();

  constructor(database: Database, maxBytes: number) {
    this.#database = database;
    this.#eviction = new Eviction(database, maxBytes);
  }

  object(key: string): CachedObject | undefined {
    type Row = {
      entry: string;
      listed: number;
      changedAt: number;
      signalSince: number;
      editedAt: number | null;
    };
    const sql =
      "SELECT entry, listed, changedAt, signalSince, editedAt FROM objects WHERE key = ? AND NOT evicted";
    const row = this.#database.get<Row>(sql, key);
    if (!row) return undefined;
    const { entry, listed, editedAt, ...times } = row;
    return {
      ...parseCell<CacheEntry>(entry),
      ...times,
      listed: listed === 1,
      editedAt: editedAt ?? undefined,
    };
  }

  /** Spares the parsing of the object. */
  identity(key: string): { uid: string; listed: boolean } | undefined {
    const sql = "SELECT uid, listed FROM objects WHERE key = ? AND NOT evicted";
    const row = this.#database.get<{ uid: string; listed: number }>(sql, key);
    return row && { uid: row.uid, listed: row.listed === 1 };
  }

  putObject(key: string, entry: CacheEntry, row: ObjectRow): void {
    const { subject, resourceVersion, snapshot } = entry.observed;
    const text = stringifyJson(entry);
    const managedFields = row.managedFields ? stringifyJson(row.managedFields) : null;
    this.#database.run(
      `INSERT INTO objects VALUES (:key, :source, :epoch, :uid, :version, :listed, :now, :signal, :now,
         :hash, iif(:listed, NULL, :now), :stamped, :bytes, :turn, 0, :entry, :managedFields)
       ON CONFLICT DO UPDATE SET source = :source, epoch = :epoch, uid = :uid, version = :version, signal = :signal,
         hash = :hash, stamped = :stamped, bytes = :bytes, turn = :turn, evicted = 0, entry = :entry,
         managedFields = :managedFields, listed = iif(uid = :uid, listed, :listed),
         changedAt = iif(version = :version, changedAt, :now),
         signalSince = iif(signal = :signal, signalSince, :now),
         editedAt = iif(uid = :uid, coalesce(editedAt, iif(hash = :hash, NULL, :now)), :now)`,
      {
        ...row,
        key,
        uid: subject.uid,
        version: resourceVersion,
        hash: snapshot.hash,
        listed: Number(row.listed),
        stamped: Number(entry.stamp !== undefined),
        turn: this.#eviction.admit(text.length + (managedFields?.length ?? 0)),
        entry: text,
        managedFields,
      },
    );
  }

  /** Undefined unless they came with the cached version. */
  managedFields(key: string): ManagedFieldsEntry[] | undefined {
    const sql = "SELECT managedFields AS text FROM objects WHERE key = ?";
    const text = this.#database.get<{ text: string | null }>(sql, key)?.text;
    return text ? parseCell(text) : undefined;
  }

  /** Only with the version that was evicted. The watch brings any later one. */
  refillObject(key: string, entry: CacheEntry): void {
    const text = stringifyJson(entry);
    const sql = "UPDATE objects SET evicted = 0, turn = ?, entry = ? WHERE key = ? AND version = ?";
    this.#database.run(sql, this.#eviction.admit(text.length), text, key, entry.observed.resourceVersion);
  }

  isEvicted(key: string): boolean {
    const sql =
      "SELECT 1 FROM objects WHERE key = :key AND evicted UNION ALL SELECT 1 FROM records WHERE key = :key AND evicted";
    return this.#database.get(sql, { key }) !== undefined;
  }

  /** The object's name, if it is evicted. */
  evictedSubject(key: string): Subject | undefined {
    const row = this.#database.get<{ entry: string }>(
      "SELECT entry FROM objects WHERE key = ? AND evicted",
      key,
    );
    return row && parseCell<CacheEntry>(row.entry).observed.subject;
  }

  forgetEdit(key: string): void {
    this.#database.run("UPDATE objects SET editedAt = NULL WHERE key = ?", key);
  }

  hasStamped(kind: string): boolean {
    const sql =
      "SELECT 1 FROM objects WHERE stamped AND source >= :kind || ' ' AND source < :kind || '!' LIMIT 1";
    return this.#database.get(sql, { kind }) !== undefined;
  }

  /** After the clock has stepped back, brings the times that now lie in the future to the present. */
  rewind(now: number): void {
    const sql =
      "UPDATE objects SET changedAt = :now, signalSince = min(signalSince, :now) WHERE changedAt > :now";
    this.#database.run(sql, { now });
  }

  removeObject(key: string): void {
    this.#database.run("DELETE FROM objects WHERE key = ?", key);
  }

  /** The objects that this watch stored before its current list began, with only their type and name. */
  objectsBefore({ source, epoch }: ListEpoch): KubeObject[] {
    const sql = "SELECT entry -> '$.observed.subject' AS subject FROM objects WHERE source = ? AND epoch < ?";
    return this.#database.all<{ subject: string }>(sql, source, epoch).map((row) => {
      const { apiVersion, kind, ...metadata } = parseCell<Subject>(row.subject);
      return { apiVersion, kind, metadata };
    });
  }

  /** The records that were stored before the current list began, without their content. */
  recordsBefore(epoch: number): KubeObject[] {
    const sql = "SELECT json_remove(resource, '$.spec') AS stub FROM records WHERE epoch < ?";
    return this.#database.all<{ stub: string }>(sql, epoch).map(({ stub }) => parseCell(stub));
  }

  /** The names of the records that are of none of these kinds, or are labelled as untracked. */
  untrackedRecords(kinds: string[]): string[] {
    const label = (name: string): string => `resource ->> '$.metadata.labels."${name}"'`;
    const sql = `SELECT key FROM records
      WHERE ${label(KIND_LABEL)} NOT IN (SELECT value FROM json_each(?)) OR ${label(UNTRACKED_LABEL)} IS NOT NULL`;
    return this.#database.all<{ key: string }>(sql, JSON.stringify(kinds)).map(({ key }) => key);
  }

  /** Callers share the result, and must not change it. */
  record(key: string): KubeObject | undefined {
    const recent = this.#recent.get(key);
    return recent?.whole ? recent.resource : this.#readRecord(key, true);
  }

  /** For a reader of the state, which has no use for what is most of a record. The result must never be written. */
  recordWithoutHistory(key: string): KubeObject | undefined {
    return this.#recent.get(key)?.resource ?? this.#readRecord(key, false);
  }

  forgetRecent(): void {
    this.#recent.clear();
  }

  #readRecord(key: string, whole: boolean): KubeObject | undefined {
    const sql = whole
      ? "SELECT bytes, resource, history FROM records WHERE key = ? AND NOT evicted"
      : "SELECT bytes, resource, '' AS history FROM records WHERE key = ? AND NOT evicted";
    const row = this.#database.get<{ bytes: number; resource: string; history: string | null }>(sql, key);
    if (!row) return undefined;
    const resource = parseCell<KubeObject & { spec: JsonObject }>(row.resource);
    resource.spec.history = row.history;
    this.#recent.set(key, { resource, whole }, row.bytes);
    return resource;
  }

  /**
   * Both the watch and our own reads and writes come here, in any order, so within an epoch the newest wins.
   * A new epoch trusts its list instead, as a restored etcd counts from an earlier version.
   * Returns whether the row now holds another version.
   */
  putRecord(record: KubeObject, epoch: number): boolean {
    const { name = "", resourceVersion } = record.metadata;
    const version = Number(resourceVersion);
    const old = this.#database.get<{ epoch: number; version: number; evicted: number }>(
      "SELECT epoch, version, evicted FROM records WHERE key = ?",
      name,
    );
    if (old?.epoch === epoch && (old.evicted ? old.version > version : old.version >= version)) return false;
    const { apiVersion, kind, spec } = record;
    const { managedFields: _, ...metadata } = record.metadata;
    const { history, ...rest } = isObject(spec) ? spec : ({} as JsonObject);
    const resource = stringifyJson({ apiVersion, kind, metadata, spec: rest });
    const bytes = resource.length + (typeof history === "string" ? history.length : 0);
    this.#database.run(
      `INSERT INTO records VALUES (?, ?, ?, ?, ?, 0, ?, ?)
       ON CONFLICT DO UPDATE SET epoch = excluded.epoch, version = excluded.version, bytes = excluded.bytes,
         turn = excluded.turn, evicted = 0, resource = excluded.resource, history = excluded.history`,
      name,
      epoch,
      version,
      bytes,
      this.#eviction.admit(bytes),
      resource,
      typeof history === "string" ? history : null,
    );
    // Only a record that is being worked on is kept, and not every one of a list.
    if (this.#recent.get(name) && isObject(spec))
      this.#recent.set(name, { resource: { apiVersion, kind, metadata, spec }, whole: true }, bytes);
    else this.#recent.delete(name);
    return old?.version !== version;
  }

  /** What `record` gives, if it can do so without reading it. */
  recentRecord(key: string): KubeObject | undefined {
    const recent = this.#recent.get(key);
    return recent?.whole ? recent.resource : undefined;
  }

  /** Leaves a row that is newer than what was seen to go. */
  removeRecord({ metadata }: KubeObject): void {
    this.#recent.delete(metadata.name ?? "");
    this.#database.run(
      "DELETE FROM records WHERE key = ? AND version <= ?",
      metadata.name,
      Number(metadata.resourceVersion),
    );
  }
}
