import type { Stamp } from "../../lib/api/protocol.ts";
import { stringifyJson } from "../../lib/diff/json.ts";
import type { LocalState } from "../../lib/plan/replica.ts";
import { type Database, parseCell } from "./database.ts";

/** What has been done about one stamp. */
export type StampNote = {
  stamp: Stamp;
  writes: number;
  /** The object's resourceVersion when the stamp was last known to be in place. */
  version?: string;
  /** No more is to be done for this stamp. */
  closed?: boolean;
};

type Values = { localState: LocalState; stamp: StampNote };

/** What this replica alone knows of an object. A note of another uid is no note. */
export class Notes {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  get<Name extends keyof Values>(key: string, name: Name, uid: string): Values[Name] | undefined {
    const row = this.#database.get<{ value: string }>(
      "SELECT value FROM notes WHERE key = ? AND name = ? AND uid = ?",
      key,
      name,
      uid,
    );
    return row && parseCell<Values[Name]>(row.value);
  }

  set<Name extends keyof Values>(key: string, name: Name, uid: string, value: Values[Name]): void {
    this.#database.run(
      "INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?)",
      key,
      name,
      uid,
      stringifyJson(value),
    );
  }

  remove(key: string): void {
    this.#database.run("DELETE FROM notes WHERE key = ?", key);
  }
}
