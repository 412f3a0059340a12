import { setMaxListeners } from "node:events";
import { PLANNER } from "../lib/plan/planner.ts";
import type { CallDeps } from "./api/call.ts";
import type { Context } from "./context.ts";
import { createControllers } from "./controllers/all.ts";
import { collectUntracked } from "./controllers/collect-untracked.ts";
import { Evaluator } from "./controllers/evaluate.ts";
import { StepEvents } from "./controllers/events.ts";
import { reportRefusals } from "./controllers/refusal-problems.ts";
import { runQueue } from "./controllers/run-queue.ts";
import { KeyedLock } from "./keyed-lock.ts";
import { LocalReplica } from "./local-replica.ts";
import { isStorageError } from "./store/database.ts";
import { keepHouse } from "./store/housekeeping.ts";
import type { Store } from "./store/store.ts";
import type { Task } from "./task-group.ts";
import type { WatchedKind } from "./watch/kind.ts";
import { KindWatcher } from "./watch/kind-watcher.ts";
import { RecordWatcher } from "./watch/record-watcher.ts";
import { RecordClient } from "./watch/records.ts";
import { SourcePoller } from "./watch/sources.ts";

/** Wires the watches, calls and controllers to one SQLite file, and lasts as long as that file works. */
export class Engine {
  readonly context: Context;
  readonly store: Store;
  readonly watchers: KindWatcher[];
  readonly recordWatcher: RecordWatcher;
  readonly calls: CallDeps;
  /** Compare-and-swap guards a record against other replicas. This guards the local state beside it. */
  readonly callLock = new KeyedLock();
  readonly #broken = new AbortController();

  constructor(context: Context, store: Store) {
    // Each change stream listens.
    setMaxListeners(0, this.#broken.signal);
    this.context = context;
    this.store = store;
    const records = new RecordClient({ ...context, store });
    this.recordWatcher = new RecordWatcher(context, store, records);
    const taken = (id: string): boolean => this.watchers.some(({ kind }) => kind?.id === id);
    this.watchers = context.config.kinds.map((rules) => new KindWatcher(context, store, rules, taken));
    const isSynced = (kind: WatchedKind): boolean =>
      this.watchers.some((each) => each.kind === kind && each.synced);
    const local = new LocalReplica({ ...context, store, isSynced });
    this.calls = { client: context.client, store, records, local, planner: PLANNER };
  }

  /** The loops that run until this engine stops. */
  tasks(): Task[] {
    const deps = { ...this.context, ...this.calls, callLock: this.callLock };
    const controllers = createControllers(deps);
    const sources = new SourcePoller({ ...this.context, store: this.store, kinds: () => this.kinds() });
    const queueDeps = {
      ...deps,
      controllers,
      evaluator: new Evaluator({ ...deps, sources, controllers, events: new StepEvents(deps) }),
      syncedKinds: () => this.#syncedKinds(),
      recordsFail: () => this.recordWatcher.health.failing,
      isAnswering: () => this.callLock.busy,
    };
    return [
      (signal) => this.recordWatcher.run(signal),
      ...this.watchers.map(
        (watcher): Task =>
          (signal) =>
            watcher.run(signal),
      ),
      (signal) => runQueue(queueDeps, signal),
      (signal) => reportRefusals({ ...deps, kinds: () => this.kinds() }, signal),
      (signal) => collectUntracked(queueDeps, signal),
      (signal) => sources.run(signal),
      (signal) => keepHouse(deps, signal),
    ];
  }

  /** The tracked kinds whose types are known. */
  kinds(): WatchedKind[] {
    return this.watchers.flatMap(({ kind }) => kind ?? []);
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
  #syncedKinds(): WatchedKind[] {
    if (!this.recordWatcher.health.synced) return [];
    return this.watchers.flatMap(({ kind, synced }) => (kind && synced ? [kind] : []));
  }
}
