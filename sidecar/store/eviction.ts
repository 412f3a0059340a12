import type { Database } from "./database.ts";

/** A smaller row would free next to nothing. */
const MIN_BYTES = 2048;
/** Rows that have just been read again must last until they are evaluated, however small the limit is. */
const KEEP_NEWEST = 8;

const MAX_HEADROOM = 2 ** 20;

const STRIP = {
  objects:
    "entry = json_object('observed', json_object('subject', entry -> '$.observed.subject')), managedFields = NULL",
  records: "resource = json_remove(resource, '$.spec'), history = NULL",
};

/** Keeps the file within its limit, by cutting the large rows that were stored longest ago down to their names. */
export class Eviction {
  readonly #database: Database;
  readonly #maxBytes: number;
  #turn: number;
  /** How much may still be stored before the file's size is asked for again. */
  #headroom = 0;

  constructor(database: Database, maxBytes: number) {
    this.#database = database;
    this.#maxBytes = maxBytes;
    const sql = "SELECT max(turn) AS last FROM (SELECT turn FROM objects UNION ALL SELECT turn FROM records)";
    this.#turn = database.get<{ last: number | null }>(sql)?.last ?? 0;
  }

  /** Makes room for a row of this size, and returns its `turn` to be evicted. Null means never. */
  admit(bytes: number): number | null {
    if (bytes < MIN_BYTES) return null;
    this.#headroom -= bytes;
    if (this.#headroom < 0) {
      while (this.#database.usedBytes() + bytes > this.#maxBytes && this.#evictOldest());
      // Small rows and indexes grow the file too, and are not counted here.
      this.#headroom = Math.min((this.#maxBytes - this.#database.usedBytes() - bytes) / 8, MAX_HEADROOM);
    }
    return ++this.#turn;
  }

  #evictOldest(): boolean {
    const oldest = this.#database.get<{ name: keyof typeof STRIP; turn: number }>(
      `SELECT 'objects' AS name, turn FROM objects WHERE turn <= :last
       UNION ALL SELECT 'records', turn FROM records WHERE turn <= :last ORDER BY turn LIMIT 1`,
      { last: this.#turn - KEEP_NEWEST },
    );
    if (!oldest) return false;
    const { name, turn } = oldest;
    this.#database.run(`UPDATE ${name} SET evicted = 1, turn = NULL, ${STRIP[name]} WHERE turn = ?`, turn);
    return true;
  }
}
