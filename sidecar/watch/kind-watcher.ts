import { STAMP_SCHEMA_LINES } from "../../lib/api/placement.ts";
import { watchedNamespaces } from "../../lib/api/scope.ts";
import { backoffMs } from "../../lib/kube/backoff.ts";
import { KubeError } from "../../lib/kube/errors.ts";
import type { KindRules } from "../../lib/rules/rules.ts";
import { Alarm } from "../alarm.ts";
import type { Context } from "../context.ts";
import { logUnexpected } from "../problems.ts";
import { isStorageError } from "../store/database.ts";
import type { Store } from "../store/store.ts";
import { runTaskGroup } from "../task-group.ts";
import { followIntoCache } from "./follow.ts";
import { WatchHealth } from "./health.ts";
import { findVersions, RulesRefused, resolveKind, type WatchedKind } from "./kind.ts";
import { ObjectWriter } from "./object-writer.ts";

const BACKOFF = { firstMs: 500, maxMs: 5_000 };
/** Discovery and OpenAPI are updated a moment after the CRD whose change ended the watch. */
const SCHEMA_LAG_MS = 3_000;

/** Keeps the cache of one rules entry current, through changes of its CRD. */
export class KindWatcher {
  readonly rules: KindRules;
  /** Absent while the type is unknown or its rules are refused. */
  kind?: WatchedKind;
  /** Settles once there is either a `kind` or a `problem`. */
  readonly started: Promise<void>;
  readonly #context: Context;
  readonly #store: Store;
  readonly #taken: (id: string) => boolean;
  readonly #schemaAlarm = new Alarm();
  #watches: WatchHealth[] = [];
  #start = (): void => {};
  #loggedPlacement?: string;

  /** `taken` tells whether another entry already tracks a kind. */
  constructor(context: Context, store: Store, rules: KindRules, taken: (id: string) => boolean) {
    this.#context = context;
    this.#store = store;
    this.#taken = taken;
    this.rules = rules;
    this.started = new Promise((resolve) => {
      this.#start = resolve;
    });
  }

  /** Every namespace has been listed under the current schema, but for those that cannot be, which hold up no other. */
  get synced(): boolean {
    return (
      this.#watches.some(({ synced }) => synced) &&
      this.#watches.every(({ synced, failing }) => synced || failing)
    );
  }

  isHealthyIn(namespace: string | undefined): boolean {
    return this.#watches.some((watch) => watch.healthy && ["", namespace].includes(watch.namespace));
  }

  get problem(): string {
    return `${this.rules.resource}: ${this.#context.problems.get(this.rules.resource) ?? "its type is being looked up"}`;
  }

  async run(signal: AbortSignal): Promise<void> {
    const { client, config, problems, log } = this.#context;
    for (let failures = 0; !signal.aborted; ) {
      try {
        const kind = await resolveKind(client, this.rules, config.status, signal);
        if (kind.id !== this.kind?.id && this.#taken(kind.id)) {
          throw new RulesRefused(`another entry already tracks ${kind.resource}; merge the two`);
        }
        problems.clear(this.rules.resource);
        await this.#track(kind, signal);
        failures = 0;
      } catch (error) {
        if (signal.aborted) break;
        if (isStorageError(error)) throw error;
        const expected = error instanceof KubeError || error instanceof RulesRefused;
        if (!expected) logUnexpected(log, error, { resource: this.rules.resource });
        const message = expected ? error.message : "tracking failed unexpectedly; the log says where";
        this.kind = undefined;
        problems.set(this.rules.resource, message, {
          code: expected ? "rules" : "other",
          resource: this.rules.resource,
        });
        this.#start();
        await this.#context.clock.sleep(backoffMs(++failures, BACKOFF), signal);
      }
    }
    this.#start();
  }

  /** Returns when the type has changed. A new default changes what is read, with no event and no new version. */
  async #track(kind: WatchedKind, signal: AbortSignal): Promise<void> {
    const { config, lease } = this.#context;
    this.kind = kind;
    this.#watches = watchedNamespaces(kind.type, config).map(
      (namespace) => new WatchHealth(this.#context, kind.resource, namespace),
    );
    this.#logPlacement(kind);
    lease.noteTracked(kind.id);
    this.#start();
    try {
      await runTaskGroup(signal, [
        (inner) => this.#awaitChange(kind, inner),
        ...this.#watches.map((health) => (inner: AbortSignal) => this.#follow(kind, health, inner)),
      ]);
    } finally {
      for (const health of this.#watches) health.end();
      this.#watches = [];
    }
  }

  async #awaitChange(kind: WatchedKind, signal: AbortSignal): Promise<void> {
    const changed = async (): Promise<boolean> => {
      try {
        return (
          (await findVersions(this.#context.client, this.rules, signal)).fingerprint !== kind.fingerprint
        );
      } catch (error) {
        if (!(error instanceof KubeError) && !signal.aborted) throw error;
        // While the API server is away, the kind stays as it was.
        return error instanceof KubeError && (error.reason === "UnknownType" || error.status === 404);
      }
    };
    while (!signal.aborted) {
      await this.#schemaAlarm.sleep(10 * 60_000, signal);
      if (await changed()) return;
      await this.#context.clock.sleep(SCHEMA_LAG_MS, signal);
      if (await changed()) return;
    }
  }

  async #follow(kind: WatchedKind, health: WatchHealth, signal: AbortSignal): Promise<void> {
    const { namespace } = health;
    const deps = { ...this.#context, store: this.#store };
    const options = { namespace, labelSelector: deps.config.selector, signal };
    const writer = new ObjectWriter(deps, kind, namespace);
    for await (const event of followIntoCache(deps, kind.type, options, writer)) {
      health.note(event);
      // A change of the CRD ends every watch of it, so one of them is enough to listen to.
      const interrupted = event.type === "ended" || event.type === "failed";
      if (interrupted && health === (this.#watches.find(({ synced }) => synced) ?? this.#watches[0]))
        this.#schemaAlarm.ring();
    }
  }

  #logPlacement({ resource, type, placement: { place, why, fixable } }: WatchedKind): void {
    const { log } = this.#context;
    log.info({ resource, version: type.version }, "tracking");
    if (this.#loggedPlacement === why) return;
    this.#loggedPlacement = why;
    if (place !== "none") log.info({ resource, place }, `stamping, as ${why}`);
    else if (!fixable) log.info({ resource }, `not stamping: ${why}`);
    else log.warn({ resource, addToStatusProperties: STAMP_SCHEMA_LINES }, `not stamping: ${why}`);
  }
}
