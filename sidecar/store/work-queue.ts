import { EventEmitter } from "node:events";
import type { Announcement } from "../../lib/api/protocol.ts";
import type { Reannounce } from "../../lib/plan/announce.ts";
import type { Database } from "./database.ts";

const SOON_MS = 200;

export type QueueItem = {
  key: string;
  reannounce: Reannounce | null;
  need: string | null;
  announced: number | null;
  waitingSince: number | null;
};

export type Evaluation = {
  evaluateAt?: number;
  /** A time for an evaluation that counts only once the operator has begun to use this replica. */
  onceServingAt?: number;
  /** The record has an open attempt. */
  hasAttempts?: boolean;
  /** The controller that has the next background write to make, and when. */
  write?: { controller: string; at: number; urgent?: boolean };
  state?: string;
  waitingSince?: number;
  /** Stands for the work that the object needs; absent if none. */
  need?: string;
  /** Absent when the object is gone. */
  announcement?: Announcement;
  announce?: boolean;
};

export type DueWrite = { key: string; controller: string; failures: number };
/** `bytes` is the size of the object and its record. */
type NextWrite = DueWrite & { kind: string; at: number; bytes: number };

export type Tally = { state: string; count: number; oldest: number | null };

/**
 * When each object is next to be evaluated or written, and what its last evaluation found. It is the sidecar's only
 * queue. It lives on disk, so that neither a burst of events nor a slow reader of the change stream grows the heap.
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

  enqueue(key: string, kind: string, reannounce?: Reannounce, at = 0): void {
    this.#database.run(
      `INSERT INTO queue (key, kind, evaluateAt, reannounce) VALUES (:key, :kind, :at, :reannounce)
       ON CONFLICT DO UPDATE SET evaluateAt = min(coalesce(evaluateAt, :at), :at),
         reannounce = iif(reannounce = 'always', reannounce, coalesce(:reannounce, reannounce))`,
      { key, kind, at, reannounce: reannounce ?? null },
    );
    this.emit("evaluate");
  }

  /**
   * For work that has just begun, or succeeded. Its `finish`, or the operator's write to status, follows within
   * moments, and one evaluation then serves for both. An object whose place in a rollout another awaits is not kept waiting.
   */
  enqueueSoon(key: string, kind: string, now: number, reannounce?: Reannounce): void {
    const sql = `SELECT 1 FROM turns WHERE key = :key UNION ALL SELECT 1 FROM standings WHERE key = :key AND place IS NOT NULL`;
    const freesPlace = reannounce !== undefined && this.#database.get(sql, { key }) !== undefined;
    this.enqueue(key, kind, reannounce, freesPlace ? 0 : now + SOON_MS);
  }

  /** Puts each `onceServingAt` into effect. Evaluating the fleet again for that would hold up a release's first turns. */
  startServing(): void {
    this.#database.run(
      "UPDATE queue SET evaluateAt = onceServingAt WHERE onceServingAt < coalesce(evaluateAt, onceServingAt + 1)",
    );
    this.emit("evaluate");
  }

  /** For when another replica has stopped, which can end the grace period of its attempts. */
  evaluateAttempts(): void {
    this.#database.run("UPDATE queue SET evaluateAt = 0 WHERE hasAttempts");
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

  /** Whether what the last evaluation found is about to be replaced. */
  isEvaluatedSoon(key: string, now: number): boolean {
    const sql = "SELECT 1 FROM queue WHERE key = ? AND evaluateAt <= ?";
    return this.#database.get(sql, key, now + SOON_MS) !== undefined;
  }

  /** Whether this controller has a write to make for some object of the kind. */
  awaitsWrite(kind: string, controller: string): boolean {
    const sql = "SELECT 1 FROM queue WHERE kind = ? AND writeAt IS NOT NULL AND controller = ? LIMIT 1";
    return this.#database.get(sql, kind, controller) !== undefined;
  }

  /** Repeats the object's last announcement. */
  announce(key: string): void {
    const sql = "UPDATE queue SET announced = ? WHERE key = ? AND announcement IS NOT NULL";
    this.#database.run(sql, ++this.#announced, key);
    this.emit("announce");
  }

  dueEvaluations(kind: string, now: number, limit: number): QueueItem[] {
    return this.#database.all(
      "SELECT key, reannounce, need, announced, waitingSince FROM queue WHERE kind = ? AND evaluateAt <= ? LIMIT ?",
      kind,
      now,
      limit,
    );
  }

  saveEvaluation({ key, announced }: QueueItem, evaluation: Evaluation): void {
    const finite = (time: number | undefined): number | null =>
      Number.isFinite(time) ? Math.ceil(time as number) : null;
    // A hold, and the count of failures, last for as long as the same controller has the write.
    this.#database.run(
      `UPDATE queue SET reannounce = NULL, evaluateAt = :evaluateAt, controller = :controller, urgent = :urgent,
         onceServingAt = :onceServingAt, hasAttempts = :hasAttempts,
         writeAt = max(:writeAt, iif(controller = :controller, retryAt, 0)),
         retryAt = iif(controller = :controller, retryAt, 0), failures = iif(controller = :controller, failures, 0),
         state = :state, waitingSince = :waitingSince, need = :need, announced = :announced, announcement = :announcement
       WHERE key = :key`,
      {
        key,
        evaluateAt: finite(evaluation.evaluateAt),
        onceServingAt: finite(evaluation.onceServingAt),
        hasAttempts: Number(evaluation.hasAttempts ?? false),
        controller: evaluation.write?.controller ?? null,
        urgent: Number(evaluation.write?.urgent ?? false),
        writeAt: finite(evaluation.write?.at),
        state: evaluation.state ?? null,
        waitingSince: finite(evaluation.waitingSince),
        need: evaluation.need ?? null,
        announced: evaluation.announcement ? (evaluation.announce ? ++this.#announced : announced) : null,
        announcement: evaluation.announcement ? JSON.stringify(evaluation.announcement) : null,
      },
    );
    if (evaluation.announce) this.emit("announce");
    if (evaluation.write) this.emit("write");
  }

  /** The object cannot be evaluated until this write has been made. What the last evaluation found stands. */
  deferEvaluation(key: string, { controller, at }: { controller: string; at: number }): void {
    this.#database.run(
      `UPDATE queue SET evaluateAt = NULL, writeAt = max(:at, iif(controller = :controller, retryAt, 0)), controller = :controller
       WHERE key = :key`,
      { key, controller, at },
    );
    this.emit("write");
  }

  /** After the clock has stepped back, drops the times that were reckoned by the old one. */
  rewind(now: number): void {
    const sql = "UPDATE queue SET evaluateAt = 0, retryAt = 0, waitingSince = min(waitingSince, ?)";
    this.#database.run(sql, now);
    this.emit("evaluate");
  }

  remove(key: string): void {
    this.#database.run("DELETE FROM queue WHERE key = ?", key);
  }

  /** An urgent write that is due, or else the one with the earliest time, which may be still to come. */
  nextWrite(kinds: string[], now: number): NextWrite | undefined {
    const earliest = (where: string, until: number): NextWrite | undefined => {
      const sql = `SELECT key, kind, controller, failures, writeAt AS at,
          coalesce((SELECT bytes FROM objects WHERE key = queue.key), 0) +
          coalesce((SELECT bytes FROM records WHERE key = queue.key), 0) AS bytes
        FROM queue ${where} kind = ? AND writeAt <= ? ORDER BY writeAt LIMIT 1`;
      const firsts = kinds.flatMap((kind) => this.#database.get<NextWrite>(sql, kind, until) ?? []);
      return firsts.sort((a, b) => a.at - b.at)[0];
    };
    return (
      earliest("INDEXED BY urgentWrites WHERE urgent AND", now) ?? earliest("WHERE", Number.MAX_SAFE_INTEGER)
    );
  }

  /** The controller's write of this object does not start before `until`, however often the object is evaluated. */
  holdWrite(key: string, until: number, failures: number): void {
    this.#database.run(
      "UPDATE queue SET writeAt = iif(writeAt IS NULL, NULL, :until), retryAt = :until, failures = :failures WHERE key = :key",
      { key, until: Math.ceil(until), failures },
    );
  }

  /** Lifts the hold, and has the object evaluated again to find its next write. */
  releaseWrite(key: string): void {
    this.#database.run(
      "UPDATE queue SET evaluateAt = 0, writeAt = NULL, retryAt = 0, failures = 0 WHERE key = ?",
      key,
    );
    this.emit("evaluate");
  }

  /** The objects that are about to be evaluated, or have a write to be made before `horizon`. */
  depth(kind: string, now: number, horizon: number): number {
    const sql = "SELECT count(*) AS count FROM queue WHERE kind = ? AND (evaluateAt <= ? OR writeAt <= ?)";
    return this.#database.get<{ count: number }>(sql, kind, now + SOON_MS, horizon)?.count ?? 0;
  }

  nextEvaluationAt(kind: string): number {
    const sql = "SELECT min(evaluateAt) AS time FROM queue WHERE kind = ? AND evaluateAt IS NOT NULL";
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

  tally(kind: string): Tally[] {
    return this.#database.all(
      `SELECT state, count(*) AS count, min(waitingSince) AS oldest
       FROM queue WHERE kind = ? AND state IS NOT NULL GROUP BY state`,
      kind,
    );
  }
}
