import type { KubeObject } from "../../lib/json/object.ts";
import { type InformerEvent, inform, type KnownObjects } from "../../lib/kube/informer.ts";
import { type ResourceType, resourceName } from "../../lib/kube/resource.ts";
import type { WatchOptions } from "../../lib/kube/watch.ts";
import { TooDeep } from "../../lib/record/observe.ts";
import type { Context } from "../context.ts";
import { logUnexpected } from "../problems.ts";
import { isStorageError } from "../store/database.ts";
import type { Store } from "../store/store.ts";

/** A page is parsed whole, so its size sets the sidecar's peak memory. */
const PAGING = { pageSize: 250, maxPageBytes: 2 * 1024 * 1024 };

const IDENTITY = ["apiVersion", "kind", "metadata"];

/** The part of the cache that one watch fills. */
export type CacheWriter = Pick<KnownObjects, "startList" | "missing"> & {
  put(object: KubeObject, fromList: boolean): void;
  drop(object: KubeObject): void;
};

/** Keeps the cache in step with the cluster, and yields each event once it is stored. */
export async function* followIntoCache(
  { client, store, log }: Pick<Context, "client" | "log"> & { store: Store },
  type: ResourceType,
  options: WatchOptions,
  writer: CacheWriter,
): AsyncIterable<InformerEvent> {
  // An object that cannot be stored leaves the cache, so that calls for it read it live and meet the same error.
  const put = (object: KubeObject, fromList: boolean): void => {
    try {
      writer.put(object, fromList);
    } catch (error) {
      if (isStorageError(error)) throw error;
      const about = {
        resource: resourceName(type),
        namespace: object.metadata.namespace,
        name: object.metadata.name,
      };
      if (error instanceof TooDeep) log.warn(about, error.message);
      else logUnexpected(log, error, about);
      writer.drop(object);
    }
    empty(object);
  };
  for await (const event of inform(client, type, { ...options, ...PAGING }, writer)) {
    if (options.signal.aborted) return;
    if (event.type === "listing" || event.type === "failed") store.turns.suspend();
    if (event.type === "changed") for (const object of event.objects) put(object, event.fromList);
    if (event.type === "deleted") for (const object of event.objects) writer.drop(empty(object));
    store.database.commitIfDue();
    yield event;
    if (["listed", "failed", "watching"].includes(event.type)) store.queue.emit("evaluate");
  }
}

/** The informer's generators hold an event until the next one, and a parsed object can take 30 MB. */
function empty(object: KubeObject): KubeObject {
  for (const key in object) if (!IDENTITY.includes(key)) Reflect.deleteProperty(object, key);
  return object;
}
