// Whose turn it is in a rollout.
//
// A release shows one object at a time, as the operator asks about each, and mostly in the order of their names. So
// each is held at first. Once no more arrive, `offer` announces as many as there are free places, in a scattered
// order, and the `begin` that follows calls `take`. An offer only sets the order: it is `take` that keeps the limit.
//
// A turn that was taken counts as a place until the record that `begin` then wrote has been evaluated. From there on
// the record holds the place, so a new replica, or this one on a new disk, finds the same places taken.
import { getOrCreate } from "../../lib/json/get-or-create.ts";
import { placesAfter } from "../../lib/rollout/pace.ts";
import { type RolloutReport, totalOf } from "../../lib/rollout/report.ts";
import type { KindRules } from "../../lib/rules/rules.ts";
import type { Database } from "./database.ts";
import type { Standing, StandingRow, Standings } from "./standings.ts";
import type { RolloutName } from "./step-counts.ts";
import type { WorkQueue } from "./work-queue.ts";

/** An operator that filters its objects may never answer an offer, so the place then goes to another. */
const OFFER_MS = 10_000;
/** Past the timeout of any write, so that a `begin` that has failed cannot still be stored. */
const TAKEN_MS = 60_000;
/** More than the sidecar has open requests. It bounds the work of `take` and `offer`. */
const MAX_OFFERS = 256;
/** The first turns wait until no object has joined the line for this long. */
const SETTLE_MS = 500;
/** With this many through, the rollout has been tried on scattered objects, and no turn waits for the line. */
const TRIED = 10;

type Kind = { id: string; rules: Pick<KindRules, "maxInFlight"> };
type Wanted = { name: string; version?: string; cause: string };

type Line = {
  /** The standings cover every object. */
  current: boolean;
  joinedAt: number;
};

export class Turns {
  readonly #database: Database;
  readonly #standings: Standings;
  readonly #queue: WorkQueue;
  readonly #lines = new Map<string, Line>();
  /** How many change streams are open for each kind, and for all kinds at once. */
  readonly #streams = new Map<string | undefined, number>();
  readonly #openedAt = new Map<string | undefined, number>();

  constructor(database: Database, standings: Standings, queue: WorkQueue) {
    this.#database = database;
    this.#standings = standings;
    this.#queue = queue;
  }

  /** Whether the object may begin a release's work on these steps. It never awaits, so no two calls get one place. */
  take(key: string, kind: Kind, wanted: readonly Wanted[], now: number): boolean {
    const line = this.#line(kind.id);
    const { waiting, inFlight } = this.#standings.of(kind.id);
    const row = this.#standings.get(key);
    const rollouts = wanted.map(({ name: step, version, cause }) => ({ step, version, cause }));
    const through = this.#through(kind.id, rollouts);
    const sql =
      "SELECT count(*) AS count FROM turns WHERE kind = ? AND recordVersion IS NOT NULL AND key != ?";
    const taken = this.#database.get<{ count: number }>(sql, kind.id, key)?.count ?? 0;
    const free = line.current ? placesAfter(through, kind.rules.maxInFlight) - inFlight - taken : 0;

    const isInLine = row?.place === "waiting";
    if (!isInLine) line.joinedAt = now;
    const isNext =
      this.#standings.wasOffered(row) ||
      this.#isTaken(key) ||
      // No order is needed where there is room for all that may ask.
      waiting + this.#standings.unplanned(kind.id) <= free + taken ||
      // A caller without a change stream hears no offer, and asks again by itself.
      (!this.#isHeard(kind.id) && isInLine && now >= this.#opensAt(line, through, now));
    if (free > 0 && isNext) {
      this.#database.run(
        "INSERT OR REPLACE INTO turns VALUES (:key, :kind, :until, coalesce((SELECT version FROM records WHERE key = :key), 0))",
        { key, kind: kind.id, until: now + TAKEN_MS },
      );
      this.#database.commit();
      return true;
    }
    if (this.#database.run("DELETE FROM turns WHERE key = ? AND recordVersion IS NULL", key) > 0)
      this.#queue.emit("evaluate");
    return false;
  }

  /** Announces the objects whose turn has come. Returns when to call again, unless an evaluation comes first. */
  offer(kind: Kind, now: number): number {
    const line = this.#line(kind.id);
    const { waiting, inFlight, steps } = this.#standings.of(kind.id);
    if (!line.current || waiting === 0) return Infinity;
    const through = this.#through(
      kind.id,
      steps.all().filter(({ count }) => count === "waiting"),
    );
    const opensAt = this.#opensAt(line, through, now);
    if (now < opensAt) return opensAt;

    const open = this.#openTurns(kind.id, now);
    const room = Math.min(placesAfter(through, kind.rules.maxInFlight) - inFlight, MAX_OFFERS) - open;
    const keys = room > 0 && this.#isHeard(kind.id) ? this.#standings.nextInLine(kind.id, room) : [];
    for (const key of keys) {
      this.#database.run("INSERT INTO turns VALUES (?, ?, ?, NULL)", key, kind.id, now + OFFER_MS);
      this.#queue.announce(key);
    }
    return open + keys.length > 0 ? now + OFFER_MS / 10 : Infinity;
  }

  /** Stores what an evaluation found. `old` is the object's row in the standings. */
  noteStanding(
    key: string,
    kind: string,
    old: StandingRow | undefined,
    standing: Standing,
    now: number,
  ): void {
    if (standing.place === "waiting" && old?.place !== "waiting") this.#line(kind).joinedAt = now;
    this.#standings.set(key, kind, old, standing);
    this.#database.run(
      `DELETE FROM turns WHERE key = :key AND iif(recordVersion IS NULL, NOT :waits,
         recordVersion != coalesce((SELECT version FROM records WHERE key = :key), 0))`,
      { key, waits: Number(standing.place === "waiting") },
    );
  }

  /** For an object that is gone. */
  remove(key: string, kind: string): void {
    this.#standings.remove(key, kind);
    this.#database.run("DELETE FROM turns WHERE key = ?", key);
  }

  /** Call it once the object is queued for whatever `begin` wrote. */
  notePlanned(key: string, kind: string, now: number): void {
    this.#standings.notePlanned(key, kind, now);
  }

  /** Returns what to call when the stream closes. An operator that comes or goes may be making way for a release. */
  listen(kind: string | undefined, now = 0): () => void {
    if (!this.#streams.get(kind)) this.#openedAt.set(kind, now);
    const count = (change: number): void => {
      const before = [...this.#lines.keys()].filter((each) => this.#isHeard(each));
      this.#streams.set(kind, (this.#streams.get(kind) ?? 0) + change);
      for (const each of this.#lines.keys())
        if (this.#isHeard(each) !== before.includes(each)) this.#standings.startSession(each);
    };
    count(1);
    this.#queue.emit("evaluate");
    return () => count(-1);
  }

  /** Since when a change stream has been open for the kind without a break. Undefined if none is. */
  listeningSince(kind: string): number | undefined {
    const times = [kind, undefined].flatMap((each) =>
      this.#streams.get(each) ? (this.#openedAt.get(each) ?? []) : [],
    );
    return times.length > 0 ? Math.min(...times) : undefined;
  }

  /** While a watch lists or is broken, places may be taken that the standings do not show. No turn is given. */
  suspend(): void {
    for (const line of this.#lines.values()) line.current = false;
  }

  /** Every object of the kind has been evaluated since its list. A watch that resumes may have yet to show a write. */
  resume(kind: string, now: number): void {
    const sql = "UPDATE turns SET until = ? WHERE kind = ? AND recordVersion IS NOT NULL";
    this.#database.run(sql, now + TAKEN_MS, kind);
    this.#line(kind).current = true;
  }

  isCurrent(kind: string): boolean {
    return this.#line(kind).current;
  }

  report(kind: Kind): RolloutReport {
    const { inFlight, steps } = this.#standings.of(kind.id);
    const rollouts = steps.rollouts().filter((rollout) => rollout.done < totalOf(rollout));
    const waitedFor = rollouts.filter(({ waiting }) => waiting > 0);
    const through = this.#through(kind.id, waitedFor.length > 0 ? waitedFor : rollouts);
    return {
      current: this.isCurrent(kind.id),
      unplanned: this.#standings.unplanned(kind.id),
      inFlight,
      maxInFlight: placesAfter(through, kind.rules.maxInFlight),
      rollouts,
    };
  }

  /** The rollout that has come least far sets the pace. */
  #through(kind: string, rollouts: RolloutName[]): number {
    const { steps } = this.#standings.of(kind);
    return rollouts.length > 0 ? Math.min(...rollouts.map((rollout) => steps.through(rollout))) : 0;
  }

  /** A time of joining that lies in the future is from before the clock stepped back. */
  #opensAt({ joinedAt }: Line, through: number, now: number): number {
    return through >= TRIED || joinedAt > now ? now : joinedAt + SETTLE_MS;
  }

  /** Ends those that have run out, unless the record that holds their place is about to be evaluated. */
  #openTurns(kind: string, now: number): number {
    this.#database.run(
      `DELETE FROM turns WHERE kind = :kind AND until NOT BETWEEN :now AND :now + ${TAKEN_MS}
         AND NOT EXISTS (SELECT 1 FROM queue WHERE key = turns.key AND evaluateAt <= :now)`,
      { kind, now },
    );
    const sql = "SELECT count(*) AS count FROM turns WHERE kind = ?";
    return this.#database.get<{ count: number }>(sql, kind)?.count ?? 0;
  }

  #isHeard(kind: string): boolean {
    return Boolean(this.#streams.get(kind) || this.#streams.get(undefined));
  }

  #isTaken(key: string): boolean {
    return (
      this.#database.get("SELECT 1 FROM turns WHERE key = ? AND recordVersion IS NOT NULL", key) !== undefined
    );
  }

  #line(kind: string): Line {
    return getOrCreate(this.#lines, kind, () => ({ current: false, joinedAt: -Infinity }));
  }
}
