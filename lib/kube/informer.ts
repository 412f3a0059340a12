// Turns lists and watches into one stream of changes, so that no consumer has to work out what a relist means.
import { type KubeObject, objectKey } from "../json/object.ts";
import type { KubeClient } from "./client.ts";
import { type ListWatchOptions, listWatch, type WatchStep } from "./list-watch.ts";
import type { ResourceType } from "./resource.ts";

/** Remembers which objects exist, to find those that were deleted while no watch was open. */
export type KnownObjects = {
  /** A list starts. Until it ends, every object that it has not shown counts as missing. */
  startList(): void;
  /** Returns the earlier object of that name that this one replaces. A consumer that stores events needs neither. */
  add?(object: KubeObject): KubeObject | undefined;
  remove?(object: KubeObject): void;
  /** The known objects that the list has not shown. */
  missing(): KubeObject[];
};

export type InformerEvent =
  /** Created or changed. `fromList` is true for a page of a list, whose objects may not have changed at all. */
  | { type: "changed"; objects: KubeObject[]; fromList: boolean }
  /** Deleted, or no longer selected. One that a relist found missing has only its type, name, namespace and uid. */
  | { type: "deleted"; objects: KubeObject[] }
  /** The state of the connection. `listed` comes after the deletions that its list revealed. */
  | Exclude<WatchStep, { type: "page" | "changed" | "deleted" }>;

/** Every object of a type, and then each change, until the signal aborts. */
export async function* inform(
  client: KubeClient,
  type: ResourceType,
  options: ListWatchOptions,
  known: KnownObjects = new KnownInMemory(),
): AsyncIterable<InformerEvent> {
  function* deleted(objects: KubeObject[]): Generator<InformerEvent> {
    for (const object of objects) known.remove?.(object);
    if (objects.length > 0) yield { type: "deleted", objects };
  }
  function* changed(objects: KubeObject[], fromList: boolean): Generator<InformerEvent> {
    const replaced = objects.flatMap((object) => known.add?.(object) ?? []);
    if (replaced.length > 0) yield { type: "deleted", objects: replaced };
    yield { type: "changed", objects, fromList };
  }

  for await (const step of listWatch(client, type, options)) {
    if (step.type === "page") yield* changed(step.items, true);
    else if (step.type === "changed") yield* changed([step.object], false);
    else if (step.type === "deleted") yield* deleted([step.object]);
    else {
      if (step.type === "listing") known.startList();
      if (step.type === "listed") yield* deleted(known.missing());
      yield step;
    }
  }
}

class KnownInMemory implements KnownObjects {
  readonly #objects = new Map<string, KubeObject>();
  #missing = new Map<string, KubeObject>();

  startList(): void {
    this.#missing = new Map(this.#objects);
  }

  add({ apiVersion, kind, metadata: { name, namespace, uid } }: KubeObject): KubeObject | undefined {
    const key = objectKey({ namespace, name });
    const old = this.#objects.get(key);
    this.#objects.set(key, { apiVersion, kind, metadata: { name, namespace, uid } });
    this.#missing.delete(key);
    return old?.metadata.uid === uid ? undefined : old;
  }

  remove({ metadata }: KubeObject): void {
    this.#objects.delete(objectKey(metadata));
  }

  missing(): KubeObject[] {
    return [...this.#missing.values()];
  }
}
