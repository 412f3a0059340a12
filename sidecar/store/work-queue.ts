import { EventEmitter } from "node:events";
import type { Announcement } from "../../lib/api/protocol.ts";
import type { Reannounce } from "../../lib/plan/announce.ts";
import type { Database } from "./database.ts";

export type QueueItem = {
  key: string;
  reannounce: Reannounce | null;
  need: string | null;
  announced: number | null;
  waitingSince: number | null;
};

export type Evaluation = {
  evaluateAt?: number;
  writeAt?: number;
  state?: string;
  waitingSince?: number;
  /** Stands for the work that the object needs; absent if none. */
  need?: string;
  /** Absent when the object is gone. */
  announcement?: Announcement;
  announce?: boolean;
};

export type Tally = { resource: string; state: string; count: number; oldest: number | null };

/**
 * When each object next needs a look, and what the last look found. It is the sidecar's only queue, and lives
 * on disk, so that neither a burst of events nor a slow reader of the change stream grows the heap.
 */
export class WorkQueue extends EventEmitter<{ evaluate: []; write: []; announce: [] }> {
  readonly #database: Database;
  #announced: number;

  constructor(database: Database) {
    super();
    this.setMaxListeners(0);
    this.#database = database;
    this.#announced =
      database.get<{ last: number | null }>("SELECT max(announced) AS last FROM queue")?.last ?? 0;
  }

  enqueue(key: string, kind: string, reannounce?: Reannounce): void {
    this.#database.run(
      `INSERT INTO queue (key, kind, evaluateAt, reannounce) VALUES (:key, :kind, 0, :reannounce)
       ON CONFLICT DO UPDATE SET evaluateAt = 0, reannounce = iif(reannounce = 'always', reannounce, coalesce(:reannounce, reannounce))`,
      { key, kind, reannounce: reannounce ?? null },
    );
    this.emit("evaluate");
  }

  evaluateAll(): void {
    this.#database.run("UPDATE queue SET evaluateAt = 0");
    this.emit("evaluate");
  }

  /** The operator has been told of this work, so it is not announced. */
  markKnown(key: string, need: string): void {
    // Most calls change nothing, and so need not write.
    this.#database.run("UPDATE queue SET need = :need WHERE key = :key AND coalesce(need, '') != :need", {
      key,
      need,
    });
  }

  dueEvaluations(kind: string, now: number, limit: number): QueueItem[] {
    return this.#database.all(
      "SELECT key, reannounce, need, announced, waitingSince FROM queue WHERE kind = ? AND evaluateAt <= ? LIMIT ?",
      kind,
      now,
      limit,
    );
  }

  saveEvaluation({ key, announced }: QueueItem, evaluate: Evaluation): void {
    const finite = (time: number | undefined): number | null =>
      Number.isFinite(time) ? Math.ceil(time as number) : null;
    this.#database.run(
      `UPDATE queue SET reannounce = NULL, evaluateAt = ?, writeAt = ?, state = ?, waitingSince = ?, need = ?, announced = ?, announcement = ?
       WHERE key = ?`,
      finite(evaluate.evaluateAt),
      finite(evaluate.writeAt),
      evaluate.state ?? null,
      finite(evaluate.waitingSince),
      evaluate.need ?? null,
      evaluate.announcement ? (evaluate.announce ? ++this.#announced : announced) : null,
      evaluate.announcement ? JSON.stringify(evaluate.announcement) : null,
      key,
    );
    if (evaluate.announce) this.emit("announce");
    if (Number.isFinite(evaluate.writeAt)) this.emit("write");
  }

  remove(key: string): void {
    this.#database.run("DELETE FROM queue WHERE key = ?", key);
  }

  dueWrites(kind: string, now: number, limit: number): string[] {
    const sql = "SELECT key FROM queue WHERE kind = ? AND writeAt <= ? ORDER BY writeAt LIMIT ?";
    return this.#database.all<{ key: string }>(sql, kind, now, limit).map(({ key }) => key);
  }

  postponeWrite(key: string, until: number): void {
    this.#database.run("UPDATE queue SET writeAt = ? WHERE key = ?", Math.ceil(until), key);
  }

  nextTime(column: "evaluateAt" | "writeAt", kind: string): number {
    const sql = `SELECT min(${column}) AS time FROM queue WHERE kind = ? AND ${column} IS NOT NULL`;
    return this.#database.get<{ time: number | null }>(sql, kind)?.time ?? Infinity;
  }

  /** An object has one place in this order, its latest, so a reader from 0 sees every object once. */
  announcedAfter(position: number, limit: number): { position: number; kind: string; line: string }[] {
    return this.#database.all(
      "SELECT announced AS position, kind, announcement AS line FROM queue WHERE announced > ? ORDER BY announced LIMIT ?",
      position,
      limit,
    );
  }

  tally(kind: string, resource: string): Tally[] {
    return this.#database.all(
      `SELECT ? AS resource, state, count(*) AS count, min(waitingSince) AS oldest
       FROM queue WHERE kind = ? AND state IS NOT NULL GROUP BY state`,
      resource,
      kind,
    );
  }
}
