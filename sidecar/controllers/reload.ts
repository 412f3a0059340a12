import type { ClusterApi } from "../context.ts";
import type { Store } from "../store/store.ts";
import type { WatchedKind } from "../watch/kind.ts";
import { entryOf } from "../watch/object-writer.ts";
import type { RecordClient } from "../watch/records.ts";

/** The name under which an evaluation asks for nothing but `reload`. */
export const RELOAD = "reload";

export type ReloadDeps = { client: ClusterApi; store: Store; records: RecordClient };

/** Reads again what a full cache has evicted of an object and its record. False if something is still missing. */
export async function reload(
  { client, store, records }: ReloadDeps,
  kind: WatchedKind,
  key: string,
  signal: AbortSignal,
): Promise<boolean> {
  const subject = store.cache.evictedSubject(key);
  const object = subject && (await client.get(kind.type, subject, { signal }));
  if (object) store.cache.refillObject(key, entryOf(kind, object));
  if (store.cache.isEvicted(key)) await records.read(key);
  return !store.cache.isEvicted(key);
}
