import type { KubeObject } from "../../lib/diff/object.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import { type InformerEvent, inform, type KnownObjects } from "../../lib/kube/informer.ts";
import type { ResourceType } from "../../lib/kube/resource.ts";
import type { WatchOptions } from "../../lib/kube/watch.ts";
import type { Store } from "../store/store.ts";

/** A page is parsed whole, so its size sets the sidecar's peak memory. */
const PAGING = { pageSize: 250, maxPageBytes: 2 * 1024 * 1024 };

/** The part of the cache that one watch fills. */
export type CacheWriter = Pick<KnownObjects, "startList" | "missing"> & {
  put(object: KubeObject, fromList: boolean): void;
  drop(object: KubeObject): void;
};

/** Keeps the cache in step with the cluster, and yields each event once it is stored. */
export async function* followIntoCache(
  { client, store }: { client: KubeClient; store: Store },
  type: ResourceType,
  options: WatchOptions,
  writer: CacheWriter,
): AsyncIterable<InformerEvent> {
  for await (const event of inform(client, type, { ...options, ...PAGING }, writer)) {
    if (options.signal.aborted) return;
    store.database.transaction(() => {
      if (event.type === "changed") for (const object of event.objects) writer.put(object, event.fromList);
      if (event.type === "deleted") for (const object of event.objects) writer.drop(object);
    });
    yield event;
    if (event.type === "listed") store.queue.emit("evaluate");
  }
}
