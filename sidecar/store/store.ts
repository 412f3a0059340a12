import { Agenda } from "./work-queue.ts";
import type { Database } from "./database.ts";
import { Mirror } from "./cache.ts";
import { Notes } from "./notes.ts";

export type Store = { database: Database; mirror: Mirror; notes: Notes; agenda: Agenda };

export function storeIn(database: Database): Store {
  return { database, mirror: new Mirror(database), notes: new Notes(database), agenda: new Agenda(database) };
}
