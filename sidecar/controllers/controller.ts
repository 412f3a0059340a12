import type { KubeObject } from "../../lib/json/object.ts";
import type { Replica } from "../../lib/plan/replica.ts";
import type { ObjectRecord } from "../../lib/record/record.ts";
import type { CachedObject } from "../store/cache.ts";
import type { WatchedKind } from "../watch/kind.ts";

/** One object and its record, as the cache has them. At least one of `cached` and `resource` is present. */
export type QueuedObject = {
  kind: WatchedKind;
  /** The name of the record. */
  key: string;
  replica: Replica;
  /** The ReconcileRecord as stored, of whatever uid. It is the base for a compare-and-swap. */
  resource?: KubeObject;
} & (
  | { cached?: undefined; record?: undefined }
  /** `record` is empty if the object has none of its own. */
  | { cached: CachedObject; record: ObjectRecord }
);

export type ExistingObject = QueuedObject & { cached: CachedObject; record: ObjectRecord };

/** A time; 0 for now, and Infinity for never. An urgent write goes ahead of any backlog once its time has come. */
export type Due = number | { urgentAt: number };

/**
 * A write that no call asks for. Only the Lease's holder makes it. Two replicas may both believe that they hold
 * the Lease, so each write must be a compare-and-swap.
 */
export type Controller = {
  name: string;
  /** When the write is due. It runs for every change of every object, so it sends no request. */
  dueAt(object: QueuedObject): Due;
  /** After `done` the object is evaluated again. `retry`, like an exception, tries again after a backoff. */
  write(object: QueuedObject, signal: AbortSignal): Promise<"done" | "retry" | { notBefore: number }>;
};
