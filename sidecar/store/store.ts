import { Cache } from "./cache.ts";
import type { Database } from "./database.ts";
import { Notes } from "./notes.ts";
import { Refusals } from "./refusals.ts";
import { SeenEdits } from "./seen-edits.ts";
import { WorkQueue } from "./work-queue.ts";

export type Store = {
  database: Database;
  cache: Cache;
  notes: Notes;
  queue: WorkQueue;
  refusals: Refusals;
  edits: SeenEdits;
};

export function storeIn(database: Database, maxBytes = Infinity): Store {
  return {
    database,
    cache: new Cache(database, maxBytes),
    notes: new Notes(database),
    queue: new WorkQueue(database),
    refusals: new Refusals(database),
    edits: new SeenEdits(database),
  };
}
