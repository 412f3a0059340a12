import { Cache } from "./cache.ts";
import type { Database } from "./database.ts";
import { Notes } from "./notes.ts";
import { WorkQueue } from "./work-queue.ts";

export type Store = { database: Database; cache: Cache; notes: Notes; queue: WorkQueue };

export function storeIn(database: Database): Store {
  return { database, cache: new Cache(database), notes: new Notes(database), queue: new WorkQueue(database) };
}
