import { KIND_LABEL, RECORD_TYPE } from "../../lib/api/names.ts";
import { SIDECAR_MANAGER } from "../../lib/api/stamp.ts";
import { OWN_PREFIX } from "../../lib/diff/view.ts";
import { getOrCreate } from "../../lib/json/get-or-create.ts";
import { equalJson, field, type Json } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { isStatus, KubeError } from "../../lib/kube/errors.ts";
import { decodeRecord, decodeState, encodeRecord } from "../../lib/record/codec.ts";
import type { ObjectRecord, RecordState } from "../../lib/record/record.ts";
import type { ClusterApi, Context } from "../context.ts";
import { refusalOf } from "../refused-write.ts";
import type { Store } from "../store/store.ts";
import type { CacheWriter } from "./follow.ts";

const WRITER_ANNOTATION = `${OWN_PREFIX}writer`;
export const INSTALL_ADVICE = "; to install it, run: kubectl reconcile crds | kubectl apply -f -";

type Deps = Pick<Context, "replica" | "clock"> & { client: ClusterApi };

/** This operator's ReconcileRecords. What it reads or writes goes into the cache at once, ahead of the watch. */
export class RecordClient implements CacheWriter {
  readonly #context: Deps;
  readonly #store: Store;
  readonly #writing = new Set<string>();
  readonly #decoded = new WeakMap<KubeObject, ObjectRecord>();
  readonly #states = new WeakMap<KubeObject, RecordState>();
  #epoch: number;

  constructor({ store, ...context }: Deps & { store: Store }) {
    this.#context = context;
    this.#store = store;
    this.#epoch = store.database.nextEpoch();
  }

  /** `decodeRecord`, once for each resource. Callers share the result, and must not change it. */
  decoded(resource: KubeObject): ObjectRecord {
    return getOrCreate(this.#decoded, resource, () => decodeRecord(resource));
  }

  /** The same for `decodeState`. */
  decodedState(resource: KubeObject): RecordState {
    return this.#decoded.get(resource) ?? getOrCreate(this.#states, resource, () => decodeState(resource));
  }

  async read(name: string): Promise<KubeObject | undefined> {
    const cached = this.#store.cache.record(name);
    const resource = await this.#context.client.get(RECORD_TYPE, { name }).catch(advised);
    if (resource) this.put(resource);
    else if (cached) this.drop(cached);
    return resource;
  }

  /** Compare-and-swap against `base`, or against there being no record. False if the record is otherwise by now. */
  async write(record: ObjectRecord, base: KubeObject | undefined, sizeLimit?: number): Promise<boolean> {
    const { client, replica, clock } = this.#context;
    const resource = encodeRecord(record, sizeLimit);
    resource.metadata = {
      ...base?.metadata,
      // This clears them, and the API server then stops tracking them, which makes each write cheaper.
      managedFields: [{}],
      name: resource.metadata.name,
      labels: { ...othersOf(base?.metadata.labels), ...resource.metadata.labels },
      annotations: { ...base?.metadata.annotations, [WRITER_ANNOTATION]: replica },
    };
    const options = { fieldManager: SIDECAR_MANAGER };
    const { name = "" } = resource.metadata;
    this.#writing.add(name);
    try {
      const written = base
        ? client.replace(RECORD_TYPE, resource, options)
        : client.create(RECORD_TYPE, resource, options);
      this.put(await written);
      this.#keepDecoded(record, resource);
      this.#store.refusals.remove(name, "record");
      return true;
    } catch (error) {
      // The write may have happened all the same, and the watch may have shown it already.
      this.#enqueue(resource, false);
      if (!(error instanceof KubeError)) throw error;
      const refusal = refusalOf(error);
      const kind = resource.metadata.labels?.[KIND_LABEL] ?? "";
      if (refusal) this.#store.refusals.add(name, "record", { ...refusal, kind, now: clock.now() });
      else if (error.status === 409 || (base && error.status === 404)) return false;
      return advised(error);
    } finally {
      this.#writing.delete(name);
    }
  }

  /** Does nothing if the record has been written since `base` was read. */
  async delete(base: KubeObject): Promise<void> {
    const { name = "", uid, resourceVersion } = base.metadata;
    try {
      await this.#context.client.delete(RECORD_TYPE, { name }, { preconditions: { uid, resourceVersion } });
      this.drop(base);
    } catch (error) {
      if (!isStatus(error, 409)) throw error;
    }
  }

  startList(): void {
    this.#epoch = this.#store.database.nextEpoch();
  }

  missing(): KubeObject[] {
    return this.#store.cache.recordsBefore(this.#epoch);
  }

  /**
   * A write that is under way is not queued here: its caller does that, after noting what the operator was told.
   * Every other change is, even one that names this replica as its writer, such as a write whose reply was lost.
   */
  put(resource: KubeObject, fromList = false): void {
    const changed = this.#store.cache.putRecord(resource, this.#epoch);
    const foreign = writerOf(resource) !== this.#context.replica;
    const awaited = !foreign && this.#writing.has(resource.metadata.name ?? "");
    if (fromList || (changed && !awaited)) this.#enqueue(resource, changed && foreign);
  }

  drop(resource: KubeObject): void {
    this.#store.cache.removeRecord(resource);
    this.#enqueue(resource, false);
  }

  /**
   * Spares the decoding of a record that was just encoded. Only a compressed one may have lost history on the way, and
   * only one at generation 1 may count as restored.
   */
  #keepDecoded(record: ObjectRecord, sent: KubeObject): void {
    const stored = this.#store.cache.recentRecord(sent.metadata.name ?? "");
    if (!stored || field(sent.spec, "encoding") !== "json" || stored.metadata.generation === 1) return;
    if (equalJson(stored.spec as Json, sent.spec as Json))
      this.#decoded.set(stored, { ...record, restoredAt: undefined });
  }

  #enqueue({ metadata }: KubeObject, announce: boolean): void {
    const kind = metadata.labels?.[KIND_LABEL] ?? "";
    this.#store.queue.enqueue(metadata.name ?? "", kind, announce ? "always" : undefined);
  }
}

/** The replica that last wrote the record. */
export function writerOf({ metadata }: KubeObject): string | undefined {
  return metadata.annotations?.[WRITER_ANNOTATION];
}

/** Backup tools and the like label what they handle. */
function othersOf(labels: Record<string, string> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(labels).filter(([key]) => !key.startsWith(OWN_PREFIX)));
}

function advised(error: unknown): never {
  const missingType = isStatus(error, 404) && !error.details.name;
  throw missingType ? new KubeError(error.message + INSTALL_ADVICE, error) : error;
}
