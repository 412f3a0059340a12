import { KIND_LABEL, OPERATOR_LABEL, RECORD_TYPE } from "../../lib/api/names.ts";
import { SIDECAR_MANAGER } from "../../lib/api/stamp.ts";
import type { KubeObject } from "../../lib/diff/object.ts";
import { OWN_PREFIX } from "../../lib/diff/view.ts";
import { KubeError } from "../../lib/kube/errors.ts";
import { listWatch } from "../../lib/kube/list-watch.ts";
import { resourceName } from "../../lib/kube/resource.ts";
import { encodeRecord } from "../../lib/record/codec.ts";
import type { ObjectRecord } from "../../lib/record/record.ts";
import type { Context } from "../context.ts";
import type { Store } from "../store/store.ts";
import { PAGING, WatchHealth } from "./health.ts";

const WRITER_ANNOTATION = `${OWN_PREFIX}writer`;
const INSTALL_ADVICE = "; to install it, run: kubectl reconcile crds | kubectl apply -f -";

/** This operator's ReconcileRecords. What it reads or writes goes into the cache at once, ahead of the watch. */
export class RecordClient {
  readonly health: WatchHealth;
  readonly #context: Context;
  readonly #store: Store;
  readonly #writing = new Set<string>();
  #epoch: number;

  constructor(context: Context, store: Store) {
    this.#context = context;
    this.#store = store;
    this.#epoch = store.database.nextEpoch();
    this.health = new WatchHealth(context, resourceName(RECORD_TYPE));
  }

  async read(name: string): Promise<KubeObject | undefined> {
    const cached = this.#store.cache.record(name);
    const resource = await this.#context.client.get(RECORD_TYPE, { name }).catch(advised);
    if (resource) this.#put(resource);
    else if (cached) this.#remove(cached);
    return resource;
  }

  /** Compare-and-swap against `base`, or against there being no record. False if the record is otherwise by now. */
  async write(record: ObjectRecord, base: KubeObject | undefined, sizeLimit?: number): Promise<boolean> {
    const { client, replica } = this.#context;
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
      this.#put(await written);
      return true;
    } catch (error) {
      // The write may have happened all the same, and the watch may have shown it already.
      this.#evaluate(resource, false);
      if (error instanceof KubeError && (error.status === 409 || (base && error.status === 404)))
        return false;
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
      this.#remove(base);
    } catch (error) {
      if (!(error instanceof KubeError) || error.status !== 409) throw error;
    }
  }

  async run(signal: AbortSignal): Promise<void> {
    const { client, config } = this.#context;
    const { database, cache, queue } = this.#store;
    const labelSelector = `${OPERATOR_LABEL}=${config.operator}`;
    try {
      for await (const step of listWatch(client, RECORD_TYPE, {
        namespace: client.namespace,
        labelSelector,
        ...PAGING,
        signal,
      })) {
        if (signal.aborted) return;
        database.transaction(() => {
          if (step.type === "listing") this.#epoch = database.nextEpoch();
          if (step.type === "page") for (const resource of step.items) this.#put(resource, true);
          if (step.type === "listed") cache.sweepRecords(this.#epoch);
          if (step.type === "changed") this.#put(step.object);
          if (step.type === "deleted") this.#remove(step.object);
        });
        this.health.note(step, step.type === "failed" && step.error.status === 404 ? INSTALL_ADVICE : "");
        if (step.type === "listed") queue.emit("evaluate");
      }
    } finally {
      this.health.end();
    }
  }

  /**
   * Whoever awaits a write asks for the evaluation itself, once it has noted what the operator was told.
   * Any other change may bear this replica's name too: a write whose reply was lost, or an edit by hand.
   */
  #put(resource: KubeObject, listed = false): void {
    const changed = this.#store.cache.putRecord(resource, this.#epoch);
    const foreign = resource.metadata.annotations?.[WRITER_ANNOTATION] !== this.#context.replica;
    const awaited = !foreign && this.#writing.has(resource.metadata.name ?? "");
    if (listed || (changed && !awaited)) this.#evaluate(resource, changed && foreign);
  }

  #remove(resource: KubeObject): void {
    this.#store.cache.removeRecord(resource);
    this.#evaluate(resource, false);
  }

  #evaluate({ metadata }: KubeObject, announce: boolean): void {
    const kind = metadata.labels?.[KIND_LABEL] ?? "";
    this.#store.queue.enqueue(metadata.name ?? "", kind, announce ? "always" : undefined);
  }
}

/** Backup tools and the like label what they handle. */
function othersOf(labels: Record<string, string> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(labels).filter(([key]) => !key.startsWith(OWN_PREFIX)));
}

function advised(error: unknown): never {
  const missingType = error instanceof KubeError && error.status === 404 && !error.details.name;
  throw missingType ? new KubeError(error.message + INSTALL_ADVICE, error) : error;
}
