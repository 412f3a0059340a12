import { EventEmitter } from "node:events";
import type { RefusedWrites } from "../../lib/api/lease.ts";
import type { WriteRefusal } from "../refused-write.ts";
import type { Database } from "./database.ts";

/** Longer than controller-runtime's longest backoff, so that a write which is still being tried stays counted. */
const KEEP_MS = 20 * 60_000;

type Write = RefusedWrites["write"];

/** The objects whose last write of a record or a stamp was refused. */
export class Refusals extends EventEmitter<{ change: [] }> {
  readonly #database: Database;

  constructor(database: Database) {
    super();
    this.#database = database;
  }

  add(key: string, write: Write, refusal: WriteRefusal & { kind: string; now: number }): void {
    const sql = "INSERT OR REPLACE INTO refusals VALUES (:key, :write, :kind, :code, :status, :now)";
    this.#database.run(sql, { key, write, ...refusal });
    this.emit("change");
  }

  /** Without `write`, of both kinds. */
  remove(key: string, write?: Write): void {
    const sql = "DELETE FROM refusals WHERE key = ? AND write = coalesce(?, write)";
    if (this.#database.run(sql, key, write ?? null) > 0) this.emit("change");
  }

  /** A refused stamp is not tried again, so it does not expire. */
  summary(kind: string, now: number): RefusedWrites[] {
    return this.#database.all(
      `SELECT write, code, status, count(*) AS objects, max(at) AS lastAt FROM refusals
       WHERE kind = ? AND (write = 'stamp' OR at > ?) GROUP BY write, code ORDER BY objects DESC`,
      kind,
      now - KEEP_MS,
    );
  }
}
