import { once, setMaxListeners } from "node:events";
import { pause } from "../../lib/kube/deadline.ts";
import type { KubeError } from "../../lib/kube/errors.ts";
import { type Facts, operatorId } from "../../lib/status/facts.ts";
import type { Target, TargetError } from "../kubectl/selection.ts";
import { watchesFor } from "./follow.ts";
import type { ClusterReader, InCluster } from "./reader.ts";
import { SourceWatch } from "./source-watch.ts";
import { TargetWatch } from "./target-watch.ts";

export type Followed = InCluster & {
  /** Names the object, and stays the same if it is recreated. */
  id: string;
  /** The same, with the operator where several track the object. */
  key: string;
};

export type WatchListener = {
  /** For every event of an object or its record, in order. */
  changed(item: Followed): void;
  /** It was deleted, or no longer matches the selector. */
  deleted(key: string): void;
  /** The object is still there, but has just been delivered under another key. */
  withdrawn(key: string): void;
  /** Every object that was there at the start has been delivered. `errors` are the missing and the forbidden. */
  ready(errors: TargetError[]): void;
  /** With an error, changes go unseen until it is called without one. */
  interrupted(error?: KubeError): void;
};

// Well within a Lease's duration, so that a live sidecar never seems down.
const LEASE_POLL_MS = 3000;
// For a user who may not list Leases everywhere, a thorough search takes up to 30 requests.
const POLLS_PER_SEARCH = 5;

/** What `ClusterReader.inspect` gives, kept up to date by watching. */
export class ClusterWatch {
  readonly reader: ClusterReader;
  readonly #watches: TargetWatch[] = [];
  /** The keys under which each object was last delivered, by its id. */
  readonly #delivered = new Map<string, string[]>();
  readonly #failure = new AbortController();
  #sources?: SourceWatch;
  #outage?: KubeError;
  /** Assessing may wait for a schema, and events must not overtake one another meanwhile. */
  #queue = Promise.resolve();

  constructor(reader: ClusterReader) {
    this.reader = reader;
  }

  /** Returns once the signal aborts. */
  async run(targets: Target[], listener: WatchListener, until: AbortSignal): Promise<void> {
    const client = await this.reader.session.client();
    const signal = AbortSignal.any([until, this.#failure.signal]);
    setMaxListeners(0, signal);
    const failed = (error: unknown): void => this.#failure.abort(error);
    const interrupted = (): void => this.#noteOutage(listener);
    const touched = (id: string): void => {
      const [index, name = ""] = id.split(" ");
      this.#watches[Number(index)]?.touch(name);
    };
    this.#sources = new SourceWatch(this.reader.session, { touched, interrupted, failed }, signal);
    for (const [index, watch] of watchesFor(targets).entries()) {
      const touched = (name: string, facts: Facts[]): void =>
        this.#deliver(`${index} ${name}`, watch.target, facts, listener);
      this.#watches.push(new TargetWatch(client, watch, { touched, interrupted, failed }, signal));
    }
    this.#follow(listener, signal).catch(failed);
    if (!signal.aborted) await once(signal, "abort");
    this.#failure.signal.throwIfAborted();
  }

  /** The object as it is now, with its history. */
  async withHistory(key: string): Promise<Followed | undefined> {
    const [index, name = ""] = key.split(" ");
    const id = `${index} ${name}`;
    const watch = this.#watches[Number(index)];
    const facts = watch?.facts(name, { history: true }).find((each) => keyOf(id, each) === key);
    return watch && facts && this.#assess(id, watch.watch.target, facts);
  }

  async #follow(listener: WatchListener, signal: AbortSignal): Promise<void> {
    const reader = this.reader;
    const starts = this.#watches.map(async (each) =>
      each.start(await reader.sidecars.trackersOf(each.watch.target)),
    );
    const errors = new Map((await Promise.all(starts)).flat().map((error) => [error.message, error]));
    this.#enqueue(() => listener.ready([...errors.values()]));

    for (let poll = 1; ; poll++) {
      await pause(LEASE_POLL_MS, signal);
      if (signal.aborted) return;
      // The watches report an outage.
      await reader.sidecars.refresh({ thorough: poll % POLLS_PER_SEARCH === 0 }).catch(() => {});
      for (const each of this.#watches)
        await each.renew(await reader.sidecars.trackersOf(each.watch.target)).catch(() => {});
    }
  }

  #deliver(id: string, target: Target, facts: Facts[], listener: WatchListener): void {
    const keys = facts.map((each) => keyOf(id, each));
    const dropped = this.#delivered.get(id)?.filter((key) => !keys.includes(key)) ?? [];
    if (keys.length > 0) this.#delivered.set(id, keys);
    else this.#delivered.delete(id);
    this.#enqueue(async () => {
      for (const each of facts) listener.changed(await this.#assess(id, target, each));
      for (const key of dropped) listener[keys.length > 0 ? "withdrawn" : "deleted"](key);
    });
  }

  async #assess(id: string, { type }: Target, facts: Facts): Promise<Followed> {
    const source = await this.#sources?.sourceOf(facts.object, id);
    return { ...(await this.reader.assess(type, { ...facts, source })), id, key: keyOf(id, facts) };
  }

  #noteOutage(listener: WatchListener): void {
    const outage = this.#watches.map((each) => each.outage).find(Boolean) ?? this.#sources?.outage;
    if (outage !== this.#outage) this.#enqueue(() => listener.interrupted(outage));
    this.#outage = outage;
  }

  #enqueue(step: () => void | Promise<void>): void {
    this.#queue = this.#queue.then(step).catch((error) => this.#failure.abort(error));
  }
}

function keyOf(id: string, { tracker }: Facts): string {
  return tracker?.shared ? `${id} ${operatorId(tracker.operator)}` : id;
}
