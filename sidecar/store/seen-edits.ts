import { stringifyJson } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { type SeenEdit, sameSpec } from "../../lib/plan/seen-edits.ts";
import type { Observed } from "../../lib/record/observe.ts";
import { lastEdit, ownsContent } from "../../lib/status/edits.ts";
import type { CachedObject } from "./cache.ts";
import { type Database, parseCell } from "./database.ts";

/** What may wait for one object while its record cannot be written. One write reads all of it into memory. */
const MAX_EDITS = 200;
const MAX_BYTES = 4_000_000;
/** A fleet of large objects that are all edited at once must not fill the disk. */
const LARGE_BYTES = 32_000;
const MAX_LARGE_TOTAL = 64_000_000;

const TABLE = `
  CREATE TABLE IF NOT EXISTS edits (
    key TEXT, generation INTEGER, uid TEXT NOT NULL, seenAt INTEGER NOT NULL, size INTEGER NOT NULL, edit TEXT NOT NULL,
    PRIMARY KEY (key, generation));
  CREATE INDEX IF NOT EXISTS large_edits ON edits (size) WHERE size > ${LARGE_BYTES}`;

/** `fillsUp` is 1 when they should be written at once, before any is dropped. */
type WaitingEdits = { count: number; since: number; fillsUp: number };

type EditEvent = { object: KubeObject; observed: Observed; fromList: boolean; now: number };

/** The edits that the watches showed and that history does not have yet. The cache keeps only an object's latest. */
export class SeenEdits {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    for (const statement of TABLE.split(";")) database.run(statement);
  }

  /** `before` is what the cache had of the object until this event. */
  note(key: string, before: CachedObject | undefined, { object, observed, fromList, now }: EditEvent): void {
    const { subject, snapshot, createdAt } = observed;
    const old = before?.observed;
    if (!before || old?.subject.uid !== subject.uid || observed.deleting) return;
    if ((snapshot.generation ?? 0) <= (old.snapshot.generation ?? 0) || sameSpec(old.snapshot, snapshot))
      return;

    const managedFields = object.metadata.managedFields?.filter(ownsContent);
    // The edit's changes start from the earlier spec, which history may lack too. Whoever wrote last was not its writer.
    const editedAt = lastEdit(object).at;
    const earlier = managedFields?.filter(({ time }) => Date.parse(time ?? "") !== editedAt);
    const oldAt = old.snapshot.generation === 1 && !before.listed ? createdAt : before.changedAt;
    this.#add(key, subject.uid, now, { snapshot: old.snapshot, at: oldAt, managedFields: earlier });
    // A list shows an edit that was made while the watch was down.
    const at = fromList && editedAt !== undefined && editedAt > before.changedAt ? editedAt : now;
    this.#add(key, subject.uid, now, { snapshot, at, managedFields });
    // The oldest stays, as the changes of the next one that is kept start from it.
    this.#database.run(
      `DELETE FROM edits WHERE key = :key AND (uid != :uid OR generation IN (
         SELECT generation FROM (
           SELECT generation, row_number() OVER newest AS place, sum(size) OVER newest AS bytes
           FROM edits WHERE key = :key WINDOW newest AS (ORDER BY generation DESC))
         WHERE place > ${MAX_EDITS} OR (place > 2 AND bytes > ${MAX_BYTES}))
         AND generation > (SELECT min(generation) FROM edits WHERE key = :key AND uid = :uid))`,
      { key, uid: subject.uid },
    );
  }

  /** Undefined if the object has none at all. `count` and `since` are of those after `generation`. */
  waiting(key: string, uid: string, generation: number): WaitingEdits | undefined {
    const row = this.#database.get<WaitingEdits & { rows: number }>(
      `SELECT count(*) AS rows, count(*) FILTER (WHERE uid = :uid AND generation > :generation) AS count,
         count(*) * 10 > ${MAX_EDITS} OR total(size) * 2 > ${MAX_BYTES} AS fillsUp,
         min(seenAt) FILTER (WHERE generation > :generation) AS since FROM edits WHERE key = :key`,
      { key, uid, generation },
    );
    return row?.rows ? row : undefined;
  }

  /** Oldest first. */
  of(key: string, uid: string): SeenEdit[] {
    const sql = "SELECT edit FROM edits WHERE key = ? AND uid = ? ORDER BY generation";
    return this.#database.all<{ edit: string }>(sql, key, uid).map(({ edit }) => parseCell(edit));
  }

  /** Removes the object's edits, or only those before `generation`. */
  remove(key: string, generation = Number.MAX_SAFE_INTEGER): void {
    this.#database.run("DELETE FROM edits WHERE key = ? AND generation < ?", key, generation);
  }

  #add(key: string, uid: string, now: number, edit: SeenEdit): void {
    const text = stringifyJson(edit);
    const sql = `SELECT total(size) AS bytes FROM edits WHERE size > ${LARGE_BYTES}`;
    if (
      text.length > LARGE_BYTES &&
      (this.#database.get<{ bytes: number }>(sql)?.bytes ?? 0) > MAX_LARGE_TOTAL
    )
      return;
    this.#database.run(
      `INSERT INTO edits VALUES (:key, :generation, :uid, :now, :size, :text)
       ON CONFLICT DO UPDATE SET uid = :uid, seenAt = :now, size = :size, edit = :text WHERE uid != :uid`,
      { key, generation: edit.snapshot.generation, uid, now, size: text.length, text },
    );
  }
}
