import { sha256 } from "../../lib/diff/hash.ts";
import { getOrCreate } from "../../lib/json/get-or-create.ts";
import type { Database } from "./database.ts";
import { StepCounts } from "./step-counts.ts";
import type { WorkQueue } from "./work-queue.ts";

/** An object waits for a place in a rollout, or takes one. Null is neither. */
export type Place = "waiting" | "in-flight" | null;

/** `steps` is from `printSteps`, and is empty if the operator has never worked on the object. */
export type Standing = { steps: string; place: Place };

/** `session` is the last in which the operator asked about the object. It is negative until that has been evaluated. */
export type StandingRow = Standing & { session: number; rank: number | null };

type Totals = {
  steps: StepCounts;
  waiting: number;
  inFlight: number;
  /** The objects that have steps, and those of them that were planned in this session. */
  worked: number;
  planned: number;
  /** Changes whenever the operator may have been replaced by another release. */
  session: number;
};

/** Ranks start below this. An object that has been offered its turn goes behind all that have not. */
const OFFERED = 2 ** 32;
const NO_ROW: StandingRow = { steps: "", place: null, session: 0, rank: null };

/**
 * Where each object stands in its steps and in a rollout, as its last evaluation found. The totals follow every
 * change of a row, so no question about the fleet reads more than a few rows.
 */
export class Standings {
  readonly #database: Database;
  readonly #queue: WorkQueue;
  readonly #totals = new Map<string, Totals>();

  constructor(database: Database, queue: WorkQueue) {
    this.#database = database;
    this.#queue = queue;
    database.run("UPDATE standings SET session = 0");
    const sql = "SELECT kind, steps, place, count(*) AS objects FROM standings GROUP BY kind, steps, place";
    for (const { kind, objects, ...standing } of database.all<Standing & { kind: string; objects: number }>(
      sql,
    ))
      this.#count(kind, { ...NO_ROW, ...standing }, objects);
  }

  of(kind: string): Readonly<Totals> {
    return this.#of(kind);
  }

  /** The objects that may be owed a release's work without the sidecar knowing. */
  unplanned(kind: string): number {
    const { worked, planned } = this.#of(kind);
    return worked - planned;
  }

  get(key: string): StandingRow | undefined {
    return this.#database.get<StandingRow>(
      "SELECT steps, place, session, rank FROM standings WHERE key = ?",
      key,
    );
  }

  /** `old` is what `get` gives. */
  set(key: string, kind: string, old: StandingRow | undefined, { steps, place }: Standing): void {
    if (old?.steps === steps && old.place === place && old.session >= 0) return;
    // Names tell tenants apart, so the order is by a hash. Each release has its own, and so its own first objects.
    const rank = place === "waiting" ? Number.parseInt(sha256(key + steps).slice(0, 8), 16) : null;
    const keepsRank = old?.place === place && old.steps === steps;
    const session = Math.abs(old?.session ?? 0);
    this.#put(key, kind, old, { steps, place, session, rank: keepsRank ? old.rank : rank });
  }

  remove(key: string, kind: string): void {
    this.#count(kind, this.get(key) ?? NO_ROW, -1);
    this.#database.run("DELETE FROM standings WHERE key = ?", key);
  }

  /** Every object counts as unplanned, until the operator asks about it again. */
  startSession(kind: string): void {
    const totals = this.#of(kind);
    totals.session++;
    totals.planned = 0;
  }

  notePlanned(key: string, kind: string, now: number): void {
    const { session } = this.#of(kind);
    const old = this.get(key);
    if (this.wasPlanned(kind, old)) return;
    // Counted any sooner, the last object would make a rollout look through before its work shows.
    const sign = this.#queue.isEvaluatedSoon(key, now) ? -1 : 1;
    this.#put(key, kind, old, { ...(old ?? NO_ROW), session: sign * session });
  }

  /** The waiting objects that are next, apart from those that have a turn. They then go to the back. */
  nextInLine(kind: string, count: number): string[] {
    const sql = `SELECT key FROM standings INDEXED BY waiting
      WHERE kind = ? AND place = 'waiting' AND key NOT IN (SELECT key FROM turns) ORDER BY rank LIMIT ?`;
    const keys = this.#database.all<{ key: string }>(sql, kind, count).map(({ key }) => key);
    for (const key of keys)
      this.#database.run("UPDATE standings SET rank = rank + ? WHERE key = ?", OFFERED, key);
    return keys;
  }

  wasPlanned(kind: string, row: StandingRow | undefined): boolean {
    return Math.abs(row?.session ?? 0) === this.#of(kind).session;
  }

  wasOffered(row: StandingRow | undefined): boolean {
    return (row?.rank ?? 0) >= OFFERED;
  }

  #put(key: string, kind: string, old: StandingRow | undefined, row: StandingRow): void {
    const sql = "INSERT OR REPLACE INTO standings VALUES (?, ?, ?, ?, ?, ?)";
    this.#database.run(sql, key, kind, row.session, row.place, row.rank, row.steps);
    this.#count(kind, row, 1);
    if (old) this.#count(kind, old, -1);
  }

  #count(kind: string, { steps, place, session }: StandingRow, objects: number): void {
    const totals = this.#of(kind);
    totals.steps.add(steps, objects);
    if (place === "waiting") totals.waiting += objects;
    if (place === "in-flight") totals.inFlight += objects;
    if (steps) totals.worked += objects;
    if (steps && session === totals.session) totals.planned += objects;
  }

  #of(kind: string): Totals {
    return getOrCreate(this.#totals, kind, () => ({
      steps: new StepCounts(),
      waiting: 0,
      inFlight: 0,
      worked: 0,
      planned: 0,
      session: 1,
    }));
  }
}
