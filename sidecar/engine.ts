import { setMaxListeners } from "node:events";
import type { InitialReason } from "../lib/plan/decide.ts";
import type { Replica } from "../lib/plan/replica.ts";
import type { Observed } from "../lib/record/observe.ts";
import type { Context } from "./context.ts";
import type { CachedObject } from "./store/cache.ts";
import { isStorageError } from "./store/database.ts";
import type { Store } from "./store/store.ts";
import type { WatchedKind } from "./watch/kind.ts";
import { KindWatcher } from "./watch/kind-watcher.ts";
import { RecordClient } from "./watch/records.ts";

/** The state that calls, evaluations and background writes share. It lasts as long as its SQLite file works. */
export class Engine {
  readonly context: Context;
  readonly store: Store;
  readonly records: RecordClient;
  readonly watchers: KindWatcher[];
  readonly #broken = new AbortController();
  readonly #turns = new Map<string, Promise<unknown>>();
  #servingSince: number | undefined;

  constructor(context: Context, store: Store) {
    // Each change stream listens.
    setMaxListeners(0, this.#broken.signal);
    this.context = context;
    this.store = store;
    this.records = new RecordClient(context, store);
    const taken = (id: string): boolean => this.watchers.some(({ kind }) => kind?.id === id);
    this.watchers = context.config.kinds.map((rules) => new KindWatcher(context, store, rules, taken));
    this.#servingSince = store.database.meta("servingSince");
  }

  /** Aborts, with the cause as its reason, when this engine is not to be used any more. */
  get broken(): AbortSignal {
    return this.#broken.signal;
  }

  /** For an error met outside the engine's own loops. Only one from the SQLite file matters. */
  noteError(error: unknown): void {
    if (isStorageError(error)) this.#broken.abort(error);
  }

  retire(): void {
    this.#broken.abort(new Error("the sidecar is restarting"));
  }

  /** The kinds whose objects and records are both wholly in the cache. */
  syncedKinds(): WatchedKind[] {
    if (!this.records.health.synced) return [];
    return this.watchers.flatMap(({ kind, synced }) => (kind && synced ? [kind] : []));
  }

  get serving(): boolean {
    return this.#servingSince !== undefined;
  }

  /** The operator has shown that it uses the API, so periodic resyncs start to fall due. */
  startServing(): void {
    if (this.serving) return;
    this.#servingSince = Date.now();
    this.store.database.setMeta("servingSince", this.#servingSince);
    this.store.queue.evaluateAll();
  }

  replica({ rules, listKeys, schema }: WatchedKind): Replica {
    const { config, replica: id } = this.context;
    const servingSince = this.#servingSince ?? Infinity;
    return {
      operator: config.operator,
      id,
      now: Date.now(),
      rules,
      listKeys,
      schema,
      graceMs: config.gracePeriod,
      servingSince,
    };
  }

  /** Whether the object came after tracking began. Timestamps have whole seconds, so in that second the list decides. */
  originOf(kind: WatchedKind, { createdAt }: Observed, cached: CachedObject | undefined): InitialReason {
    const since = this.context.lease.trackedSince(kind.id);
    const unlisted =
      !cached?.listed && this.watchers.some((watcher) => watcher.kind === kind && watcher.synced);
    return createdAt > since || (createdAt + 1000 > since && unlisted) ? "created" : "adopted";
  }

  /** Whether the operator is waiting for an answer. */
  get answering(): boolean {
    return this.#turns.size > 0;
  }

  /** Runs the work for one record at a time. Compare-and-swap guards the record; this guards the notes beside it. */
  async inTurn<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
    const turn = (this.#turns.get(key) ?? Promise.resolve()).then(work, work);
    this.#turns.set(key, turn);
    try {
      return await turn;
    } finally {
      if (this.#turns.get(key) === turn) this.#turns.delete(key);
    }
  }
}
