import { EventEmitter } from "node:events";
import type { Nudge } from "../../lib/plan/announce.ts";
import type { Announcement } from "../../lib/api/protocol.ts";
import type { Database } from "./database.ts";

export type Item = {
  key: string;
  nudge: Nudge | null;
  need: string | null;
  announced: number | null;
  waitingSince: number | null;
};

export type Review = {
  reviewAt?: number;
  choreAt?: number;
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
export class Agenda extends EventEmitter<{ review: []; chore: []; announce: [] }> {
  readonly #database: Database;
  #announced: number;

  constructor(database: Database) {
    super();
    this.setMaxListeners(0);
    this.#database = database;
    this.#announced =
      database.get<{ last: number | null }>("SELECT max(announced) AS last FROM agenda")?.last ?? 0;
  }

  requestReview(key: string, kind: string, nudge?: Nudge): void {
    this.#database.run(
      `INSERT INTO agenda (key, kind, reviewAt, nudge) VALUES (:key, :kind, 0, :nudge)
       ON CONFLICT DO UPDATE SET reviewAt = 0, nudge = iif(nudge = 'always', nudge, coalesce(:nudge, nudge))`,
      { key, kind, nudge: nudge ?? null },
    );
    this.emit("review");
  }

  requestAllReviews(): void {
    this.#database.run("UPDATE agenda SET reviewAt = 0");
    this.emit("review");
  }

  /** The operator has been told of this work, so it is not announced. */
  markKnown(key: string, need: string): void {
    // Most calls change nothing, and so need not write.
    this.#database.run("UPDATE agenda SET need = :need WHERE key = :key AND coalesce(need, '') != :need", {
      key,
      need,
    });
  }

  dueReviews(kind: string, now: number, limit: number): Item[] {
    return this.#database.all(
      "SELECT key, nudge, need, announced, waitingSince FROM agenda WHERE kind = ? AND reviewAt <= ? LIMIT ?",
      kind,
      now,
      limit,
    );
  }

  saveReview({ key, announced }: Item, review: Review): void {
    const finite = (time: number | undefined): number | null =>
      Number.isFinite(time) ? Math.ceil(time as number) : null;
    this.#database.run(
      `UPDATE agenda SET nudge = NULL, reviewAt = ?, choreAt = ?, state = ?, waitingSince = ?, need = ?, announced = ?, announcement = ?
       WHERE key = ?`,
      finite(review.reviewAt),
      finite(review.choreAt),
      review.state ?? null,
      finite(review.waitingSince),
      review.need ?? null,
      review.announcement ? (review.announce ? ++this.#announced : announced) : null,
      review.announcement ? JSON.stringify(review.announcement) : null,
      key,
    );
    if (review.announce) this.emit("announce");
    if (Number.isFinite(review.choreAt)) this.emit("chore");
  }

  remove(key: string): void {
    this.#database.run("DELETE FROM agenda WHERE key = ?", key);
  }

  dueChores(kind: string, now: number, limit: number): string[] {
    const sql = "SELECT key FROM agenda WHERE kind = ? AND choreAt <= ? ORDER BY choreAt LIMIT ?";
    return this.#database.all<{ key: string }>(sql, kind, now, limit).map(({ key }) => key);
  }

  postponeChore(key: string, until: number): void {
    this.#database.run("UPDATE agenda SET choreAt = ? WHERE key = ?", Math.ceil(until), key);
  }

  nextTime(column: "reviewAt" | "choreAt", kind: string): number {
    const sql = `SELECT min(${column}) AS time FROM agenda WHERE kind = ? AND ${column} IS NOT NULL`;
    return this.#database.get<{ time: number | null }>(sql, kind)?.time ?? Infinity;
  }

  /** An object has one place in this order, its latest, so a reader from 0 sees every object once. */
  announcedAfter(position: number, limit: number): { position: number; kind: string; line: string }[] {
    return this.#database.all(
      "SELECT announced AS position, kind, announcement AS line FROM agenda WHERE announced > ? ORDER BY announced LIMIT ?",
      position,
      limit,
    );
  }

  tally(kind: string, resource: string): Tally[] {
    return this.#database.all(
      `SELECT ? AS resource, state, count(*) AS count, min(waitingSince) AS oldest
       FROM agenda WHERE kind = ? AND state IS NOT NULL GROUP BY state`,
      resource,
      kind,
    );
  }
}
