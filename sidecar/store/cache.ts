import type { Stamp } from "../../lib/api/protocol.ts";
import type { Subject } from "../../lib/api/subject.ts";
import { isObject, type JsonObject, stringifyJson } from "../../lib/diff/json.ts";
import type { KubeObject } from "../../lib/diff/object.ts";
import type { Observed } from "../../lib/record/observe.ts";
import type { Inference } from "../../lib/status/profiles/inference.ts";
import { type Database, parseCell } from "./database.ts";

/** All that is kept of an object. Its status is reduced to verdicts, as it may repeat a redacted value. */
export type CacheEntry = {
  observed: Observed;
  stamp?: Stamp;
  verdict: Inference["verdict"];
  behind?: boolean;
  paused: boolean;
};

export type CachedObject = CacheEntry & {
  /** It existed already when this SQLite file first listed its kind. */
  listed: boolean;
  changedAt: number;
  /** Since when the verdict has stood, for this content. */
  signalSince: number;
};

/** Which watch stored a row, and during which of its lists. A row of an older epoch was missing from the last list. */
export type ListEpoch = { source: string; epoch: number };

/** The cluster as the watches last showed it. */
export class Cache {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  object(key: string): CachedObject | undefined {
    const row = this.#database.get<{ entry: string; listed: number; changedAt: number; signalSince: number }>(
      "SELECT entry, listed, changedAt, signalSince FROM objects WHERE key = ?",
      key,
    );
    return (
      row && {
        ...parseCell<CacheEntry>(row.entry),
        listed: row.listed === 1,
        changedAt: row.changedAt,
        signalSince: row.signalSince,
      }
    );
  }

  /** `signal` is any text that stays the same for as long as the verdict is about the same thing. */
  putObject(
    key: string,
    entry: CacheEntry,
    row: ListEpoch & { listed: boolean; signal: string; now: number },
  ): void {
    const { subject, resourceVersion } = entry.observed;
    this.#database.run(
      `INSERT INTO objects VALUES (:key, :source, :epoch, :uid, :version, :listed, :now, :signal, :now, :entry)
       ON CONFLICT DO UPDATE SET source = :source, epoch = :epoch, uid = :uid, version = :version, signal = :signal, entry = :entry,
         listed = iif(uid = :uid, listed, :listed),
         changedAt = iif(version = :version, changedAt, :now),
         signalSince = iif(signal = :signal, signalSince, :now)`,
      {
        ...row,
        key,
        uid: subject.uid,
        version: resourceVersion,
        listed: Number(row.listed),
        entry: stringifyJson(entry),
      },
    );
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

  record(key: string): KubeObject | undefined {
    return this.#record("SELECT resource, history FROM records WHERE key = ?", key);
  }

  /** For `decodeState`, which has no use for what is most of a record. The result must never be written. */
  recordWithoutHistory(key: string): KubeObject | undefined {
    return this.#record("SELECT resource, '' AS history FROM records WHERE key = ?", key);
  }

  #record(sql: string, key: string): KubeObject | undefined {
    const row = this.#database.get<{ resource: string; history: string | null }>(sql, key);
    if (!row) return undefined;
    const resource = parseCell<KubeObject & { spec: JsonObject }>(row.resource);
    resource.spec.history = row.history;
    return resource;
  }

  /**
   * Both the watch and our own reads and writes come here, in any order, so within an epoch the newest wins.
   * A new epoch trusts its list instead, as a restored etcd counts from an earlier version.
   * Returns whether the row now holds another version.
   */
  putRecord({ apiVersion, kind, metadata, spec }: KubeObject, epoch: number): boolean {
    const { managedFields: _, ...kept } = metadata;
    const version = Number(metadata.resourceVersion);
    const old = this.#database.get<{ epoch: number; version: number }>(
      "SELECT epoch, version FROM records WHERE key = ?",
      metadata.name,
    );
    if (old?.epoch === epoch && old.version >= version) return false;
    const { history, ...rest } = isObject(spec) ? spec : ({} as JsonObject);
    const resource = stringifyJson({ apiVersion, kind, metadata: kept, spec: rest });
    this.#database.run(
      "INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?)",
      metadata.name,
      epoch,
      version,
      resource,
      typeof history === "string" ? history : null,
    );
    return old?.version !== version;
  }

  /** Leaves a row that is newer than what was seen to go. */
  removeRecord({ metadata }: KubeObject): void {
    this.#database.run(
      "DELETE FROM records WHERE key = ? AND version <= ?",
      metadata.name,
      Number(metadata.resourceVersion),
    );
  }
}
