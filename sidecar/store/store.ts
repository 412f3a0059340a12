import { Cache } from "./cache.ts";
import type { Database } from "./database.ts";
import { Notes } from "./notes.ts";
import { Refusals } from "./refusals.ts";
import { SeenEdits } from "./seen-edits.ts";
import { Standings } from "./standings.ts";
import { Turns } from "./turns.ts";
import { WorkQueue } from "./work-queue.ts";

export type Store = {
  database: Database;
  cache: Cache;
  notes: Notes;
  queue: WorkQueue;
  refusals: Refusals;
  edits: SeenEdits;
  standings: Standings;
  turns: Turns;
};

export function storeIn(database: Database, maxBytes = Infinity): Store {
  const queue = new WorkQueue(database);
  const standings = new Standings(database, queue);
  return {
    database,
    cache: new Cache(database, maxBytes),
    notes: new Notes(database),
    queue,
    standings,
    turns: new Turns(database, standings, queue),
    refusals: new Refusals(database),
    edits: new SeenEdits(database),
  };
}
