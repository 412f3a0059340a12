import type { InitialReason } from "../lib/plan/decision.ts";
import type { Replica } from "../lib/plan/replica.ts";
import type { Observed } from "../lib/record/observe.ts";
import type { Context } from "./context.ts";
import type { CachedObject } from "./store/cache.ts";
import type { Store } from "./store/store.ts";
import type { WatchedKind } from "./watch/kind.ts";

type Deps = Pick<Context, "config" | "replica" | "clock" | "lease"> & {
  store: Store;
  /** Whether the kind's first list has ended. */
  isSynced(kind: WatchedKind): boolean;
};

/** What the pure decisions in lib/plan need to know of this replica of the sidecar. */
export class LocalReplica {
  readonly #deps: Deps;
  #servingSince: number | undefined;

  constructor(deps: Deps) {
    this.#deps = deps;
    this.#servingSince = deps.store.database.meta("servingSince");
  }

  /** Whether the operator has called this replica, or opened its change stream. */
  get serving(): boolean {
    return this.#servingSince !== undefined;
  }

  /** The operator has shown that it uses the API, so periodic resyncs start to fall due. */
  startServing(): void {
    if (this.serving) return;
    const { clock, store } = this.#deps;
    this.#servingSince = clock.now();
    store.database.setMeta("servingSince", this.#servingSince);
    store.queue.startServing();
    store.database.commit();
  }

  /** The uids whose last plan the operator has not finished. It may still be at work on these, and on no others. */
  openRuns(): string[] {
    const notes = this.#deps.store.notes.all("localState");
    return notes.filter(({ value: { run } }) => run && !run.outcome).map(({ uid }) => uid);
  }

  /** As of now, for one kind. */
  for({ rules, listKeys, schema, statusSubresource }: WatchedKind): Replica {
    const { config, replica: id, clock, lease } = this.#deps;
    const now = clock.now();
    return {
      operator: config.operator,
      id,
      now,
      rules,
      listKeys,
      schema,
      statusSubresource,
      hasStopped: (other, uid) => lease.hasStopped(other, uid),
      graceMs: config.gracePeriod,
      // The clock may have stepped back since, on learning the API server's time.
      servingSince: this.#servingSince === undefined ? Infinity : Math.min(this.#servingSince, now),
    };
  }

  /**
   * Whether the object was created after tracking began. Timestamps have whole seconds, so an object from that very
   * second counts as created only if the first list did not have it.
   */
  initialReason(
    kind: WatchedKind,
    { createdAt }: Observed,
    cached?: Pick<CachedObject, "listed">,
  ): InitialReason {
    const since = this.#deps.lease.trackedSince(kind.id);
    const unlisted = !cached?.listed && this.#deps.isSynced(kind);
    return createdAt > since || (createdAt + 1000 > since && unlisted) ? "created" : "adopted";
  }
}
