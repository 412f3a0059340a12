import type { Stamp } from "../../lib/api/stamp.ts";
import { stringifyJson } from "../../lib/json/json.ts";
import type { LocalState } from "../../lib/plan/replica.ts";
import type { Tokens } from "../token-bucket.ts";
import { type Database, parseCell } from "./database.ts";

/** What has been done about an object's stamp. */
export type StampNote = {
  /** The stamp that `writes`, `version` and `closed` are about, without its `fields`. */
  stamp?: Stamp;
  writes: number;
  /** The object's resourceVersion when the stamp was last known to be in place. */
  version?: string;
  /** This stamp is not to be written again. */
  closed?: boolean;
  /** Since when the object has lacked the stamp that it should have. */
  behindSince?: number;
  /** How many restored stamps were erased again, under the schema with this fingerprint. */
  strikes?: { fingerprint: string; count: number };
};

/** What Events have said of each step, and how many more the object may have. */
type EventsNote = { told: Record<string, string>; tokens?: Tokens };

type Values = {
  localState: LocalState;
  stamp: StampNote;
  hadOwner: true;
  events: EventsNote;
  /** The success after which the sidecar set Ready to False. */
  heldReady: string;
};

/** What this replica alone knows of an object. A note left by an earlier object of the same name is ignored. */
export class Notes {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  get<Name extends keyof Values>(key: string, name: Name, uid: string): Values[Name] | undefined {
    const sql = "SELECT value FROM notes WHERE key = ? AND name = ? AND uid = ?";
    const row = this.#database.get<{ value: string }>(sql, key, name, uid);
    return row && parseCell<Values[Name]>(row.value);
  }

  all<Name extends keyof Values>(name: Name): { uid: string; value: Values[Name] }[] {
    return this.#database
      .all<{ uid: string; value: string }>("SELECT uid, value FROM notes WHERE name = ?", name)
      .map(({ uid, value }) => ({ uid, value: parseCell<Values[Name]>(value) }));
  }

  set<Name extends keyof Values>(key: string, name: Name, uid: string, value: Values[Name]): void {
    const sql = "INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?)";
    this.#database.run(sql, key, name, uid, stringifyJson(value));
  }

  remove(key: string): void {
    this.#database.run("DELETE FROM notes WHERE key = ?", key);
  }
}
