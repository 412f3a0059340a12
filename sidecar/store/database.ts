import { closeSync, mkdirSync, openSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import Sqlite from "better-sqlite3";
import { getOrCreate } from "../../lib/json/get-or-create.ts";
import { parseJson, stringifyJson } from "../../lib/json/json.ts";

const FORMAT = 6;

// Every `key` is the name of the object's record. Large columns come last, as SQLite reads a row from its start.
const SCHEMA = `
  CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL);
  CREATE TABLE objects (
    key TEXT PRIMARY KEY, source TEXT NOT NULL, epoch INTEGER NOT NULL, uid TEXT NOT NULL, version TEXT NOT NULL,
    listed INTEGER NOT NULL, changedAt INTEGER NOT NULL, signal TEXT NOT NULL, signalSince INTEGER NOT NULL,
    hash TEXT NOT NULL, editedAt INTEGER, stamped INTEGER NOT NULL, bytes INTEGER NOT NULL,
    turn INTEGER, evicted INTEGER NOT NULL, entry TEXT NOT NULL, managedFields TEXT);
  CREATE TABLE records (
    key TEXT PRIMARY KEY, epoch INTEGER NOT NULL, version INTEGER NOT NULL, bytes INTEGER NOT NULL,
    turn INTEGER, evicted INTEGER NOT NULL, resource TEXT NOT NULL, history TEXT);
  CREATE TABLE refusals (
    key TEXT, write TEXT, kind TEXT NOT NULL, code TEXT NOT NULL, status INTEGER NOT NULL, at INTEGER NOT NULL,
    PRIMARY KEY (key, write)) WITHOUT ROWID;
  CREATE TABLE notes (key TEXT, name TEXT, uid TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (key, name)) WITHOUT ROWID;
  CREATE TABLE queue (
    key TEXT PRIMARY KEY, kind TEXT NOT NULL, evaluateAt INTEGER, reannounce TEXT, urgent INTEGER,
    controller TEXT, writeAt INTEGER, failures INTEGER NOT NULL DEFAULT 0, retryAt INTEGER NOT NULL DEFAULT 0,
    onceServingAt INTEGER, hasAttempts INTEGER,
    state TEXT, waitingSince INTEGER, need TEXT, announced INTEGER, announcement TEXT);
  CREATE TABLE standings (
    key TEXT PRIMARY KEY, kind TEXT NOT NULL, session INTEGER NOT NULL DEFAULT 0, place TEXT, rank INTEGER,
    steps TEXT NOT NULL DEFAULT '') WITHOUT ROWID;
  CREATE TABLE turns (
    key TEXT PRIMARY KEY, kind TEXT NOT NULL, until INTEGER NOT NULL, recordVersion INTEGER) WITHOUT ROWID;
  CREATE INDEX waiting ON standings (kind, rank) WHERE place = 'waiting';
  CREATE INDEX evaluations ON queue (kind, evaluateAt) WHERE evaluateAt IS NOT NULL;
  CREATE INDEX writes ON queue (kind, writeAt) WHERE writeAt IS NOT NULL;
  CREATE INDEX urgentWrites ON queue (kind, writeAt) WHERE urgent;
  CREATE INDEX stampedObjects ON objects (source) WHERE stamped;
  CREATE INDEX evictableObjects ON objects (turn) WHERE turn IS NOT NULL;
  CREATE INDEX evictableRecords ON records (turn) WHERE turn IS NOT NULL;
  CREATE INDEX announcements ON queue (announced) WHERE announced IS NOT NULL;
  PRAGMA user_version = ${FORMAT};`;

const IN_MEMORY = ":memory:";
const PAGE_BYTES = 4096;
/** Free pages up to the first number are kept for reuse. The second bounds how long one `shrink` holds up calls. */
const FREE_PAGES = { kept: 32, perStep: 2048 };
/** How long writes gather before a commit. It bounds the journal during a list, or a flood of large objects. */
const GATHER_MS = 50;

class DamagedCell extends Error {}

/**
 * The SQLite file. It is a cache: nothing in it is needed for a right answer, so it is never migrated, only rebuilt.
 *
 * Writes gather in one open transaction, as a commit costs more than most of them. A killed process loses the last
 * moments, which its next list brings back. What the operator is about to be told goes through `transaction`.
 */
export class Database {
  readonly #file: string;
  readonly #sqlite: Sqlite.Database;
  readonly #statements = new Map<string, Sqlite.Statement>();
  /** When the first write since the last commit was made. */
  #openedAt = 0;

  /** A file made under other `settings` is rebuilt, as it may hold what the new rules redact. */
  static open(file: string, settings: string): Database {
    const found = new Database(file);
    try {
      const format = found.#sqlite.pragma("user_version", { simple: true });
      if (format === FORMAT && found.meta<string>("settings") === settings) return found.#tuned();
    } catch (error) {
      // Another process's file is not ours to remove.
      if (codeOf(error) === "SQLITE_BUSY") {
        found.close();
        throw error;
      }
    }
    found.destroy();
    const fresh = new Database(file);
    try {
      fresh.#tuned().#sqlite.exec(`BEGIN; ${SCHEMA}`);
      fresh.transaction(() => fresh.setMeta("settings", settings));
      return fresh;
    } catch (error) {
      fresh.destroy();
      throw error;
    }
  }

  static inMemory(): Database {
    const database = new Database(IN_MEMORY);
    database.#sqlite.exec(SCHEMA);
    return database;
  }

  private constructor(file: string) {
    if (file !== IN_MEMORY) {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      // It holds specs. SQLite gives its journal the same mode.
      closeSync(openSync(file, "a", 0o600));
    }
    this.#file = file;
    this.#sqlite = new Sqlite(file, { timeout: 0 });
    this.#sqlite.pragma("locking_mode = EXCLUSIVE");
  }

  #tuned(): this {
    // Without syncs a killed process still loses nothing. After a power cut the file may be damaged, and is rebuilt.
    this.#sqlite.exec(`
      PRAGMA page_size = ${PAGE_BYTES}; PRAGMA auto_vacuum = INCREMENTAL;
      PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY;
      PRAGMA cache_size = -2000; PRAGMA journal_size_limit = 8000000;`);
    return this;
  }

  run(sql: string, ...values: unknown[]): number {
    if (!this.#sqlite.inTransaction) {
      this.#statement("BEGIN").run();
      this.#openedAt = performance.now();
    }
    return this.#statement(sql).run(...values).changes;
  }

  get<Row>(sql: string, ...values: unknown[]): Row | undefined {
    return this.#statement(sql).get(...values) as Row | undefined;
  }

  all<Row>(sql: string, ...values: unknown[]): Row[] {
    return this.#statement(sql).all(...values) as Row[];
  }

  /** When it returns, this work and every write before it would outlast a killed process. */
  transaction<Result>(work: () => Result): Result {
    const result = work();
    this.commit();
    return result;
  }

  commit(): void {
    if (this.#sqlite.inTransaction) this.#statement("COMMIT").run();
  }

  /** For loops that write much. */
  commitIfDue(): void {
    if (performance.now() > this.#openedAt + GATHER_MS) this.commit();
  }

  meta<Value>(name: string): Value | undefined {
    const row = this.get<{ value: string }>("SELECT value FROM meta WHERE name = ?", name);
    return row && parseCell<Value>(row.value);
  }

  setMeta(name: string, value: unknown): void {
    this.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", name, stringifyJson(value));
  }

  /** A number above every one that this file has given before. */
  nextEpoch(): number {
    const epoch = (this.meta<number>("epoch") ?? 0) + 1;
    this.setMeta("epoch", epoch);
    return epoch;
  }

  usedBytes(): number {
    return (this.#pages("page_count") - this.#pages("freelist_count")) * PAGE_BYTES;
  }

  /** Gives some free pages back to the disk. False if there are too few to bother with. */
  shrink(): boolean {
    if (this.#pages("freelist_count") <= FREE_PAGES.kept) return false;
    this.commit();
    this.#sqlite.exec(`PRAGMA incremental_vacuum(${FREE_PAGES.perStep}); PRAGMA wal_checkpoint(TRUNCATE);`);
    return true;
  }

  #pages(pragma: "page_count" | "freelist_count"): number {
    return this.get<Record<string, number>>(`PRAGMA ${pragma}`)?.[pragma] ?? 0;
  }

  close(): void {
    this.#sqlite.close();
  }

  destroy(): void {
    this.close();
    for (const suffix of ["", "-wal", "-shm"]) rmSync(this.#file + suffix, { force: true });
  }

  #statement(sql: string): Sqlite.Statement {
    return getOrCreate(this.#statements, sql, () => this.#sqlite.prepare(sql));
  }
}

export function parseCell<Value>(text: string): Value {
  try {
    return parseJson(text) as Value;
  } catch {
    throw new DamagedCell("a row is damaged");
  }
}

/** Whether the error came from the file, and so whether everything that uses it has to start again. */
export function isStorageError(error: unknown): boolean {
  return error instanceof Sqlite.SqliteError || error instanceof DamagedCell;
}

/** Any fault but a lack of room may have left the file wrong. */
export function needsRebuild(error: unknown): boolean {
  return isStorageError(error) && codeOf(error) !== "SQLITE_FULL";
}

function codeOf(error: unknown): string | undefined {
  return error instanceof Sqlite.SqliteError ? error.code : undefined;
}
