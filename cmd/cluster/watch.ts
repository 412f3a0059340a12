import { once } from "node:events";
import { isAlive } from "../../lib/api/lease.ts";
import { objectKey } from "../../lib/diff/object.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import { pause } from "../../lib/kube/deadline.ts";
import type { KubeError } from "../../lib/kube/errors.ts";
import type { ResourceType } from "../../lib/kube/resource.ts";
import { type Facts, operatorId } from "../../lib/status/facts.ts";
import { notFound, type Target } from "../kubectl/selection.ts";
import type { Session } from "../kubectl/session.ts";
import { type Watch, watchesFor } from "./follow.ts";
import { isOutrun, type Join } from "./join.ts";
import { watchJoin } from "./join-watch.ts";
import { concernsOneRead } from "./operators.ts";
import { ClusterReader, type Inspected } from "./reader.ts";

/** `key` names one object for one operator, and stays the same if the object is recreated. */
export type Followed = Inspected & { type: ResourceType; key: string };

export type WatchListener = {
  /** For every event of an object or its record, in order. */
  changed(item: Followed): void;
  /** It was deleted, or no longer matches the selector. */
  deleted(key: string): void;
  /** Every object that was there at the start has been delivered. `errors` are the missing and the forbidden. */
  ready(errors: KubeError[]): void;
  /** With an error, changes go unseen until it is called without one. */
  interrupted(error?: KubeError): void;
};

type JoinWatch = Watch & { join: Join };

// Well within a Lease's duration, so that a live sidecar never seems down.
const LEASE_POLL_MS = 3000;

/** What `ClusterReader.inspect` gives, kept up to date by watching. */
export class ClusterWatch {
  readonly #session: Session;
  readonly #reader: ClusterReader;
  readonly #watches: JoinWatch[] = [];
  readonly #delivered = new Set<string>();
  readonly #outages = new Map<string, KubeError>();
  readonly #failure = new AbortController();
  /** Assessing may wait for a schema, and events must not overtake one another meanwhile. */
  #queue = Promise.resolve();

  constructor(session: Session, reader: ClusterReader) {
    this.#session = session;
    this.#reader = reader;
  }

  /** Returns once the signal aborts. */
  async run(targets: Target[], listener: WatchListener, until: AbortSignal): Promise<void> {
    const client = await this.#session.client();
    for (const watch of watchesFor(targets)) {
      for (const join of await this.#reader.joinsFor(watch.target)) this.#watches.push({ ...watch, join });
    }
    const signal = AbortSignal.any([until, this.#failure.signal]);
    const fail = (error: unknown): void => this.#failure.abort(error);
    const starts = this.#watches.map((watch) => this.#start(client, watch, listener, signal));
    Promise.all(starts).then((errors) => {
      const distinct = new Map(errors.flat().map((error) => [error.message, error]));
      this.#enqueue(() => listener.ready([...distinct.values()]));
    }, fail);
    this.#pollLeases(listener, signal).catch(fail);
    if (!signal.aborted) await once(signal, "abort");
    this.#failure.signal.throwIfAborted();
  }

  /** The object as it is now, with its history. */
  async withHistory(key: string): Promise<Followed | undefined> {
    const [index, name = ""] = key.split(/ (.*)/s);
    const watch = this.#watches[Number(index)];
    const facts = watch?.join.facts(name, { history: true });
    return watch && facts && this.#assess(watch, key, facts);
  }

  /** Resolves with what the watch could not list, once it has listed the rest. */
  #start(
    client: KubeClient,
    watch: JoinWatch,
    listener: WatchListener,
    signal: AbortSignal,
  ): Promise<KubeError[]> {
    return new Promise((resolve) => {
      let started = false;
      const listed = (): void => {
        started = true;
        resolve(missingFrom(watch));
      };
      const touched = (name: string): void => this.#deliver(watch, name, listener);
      const interrupted = (stream: string, error?: KubeError): void => {
        const name = this.#keyOf(watch, stream);
        if (error) this.#outages.set(name, error);
        else if (!this.#outages.delete(name)) return;
        const outage = error ?? [...this.#outages.values()][0];
        this.#enqueue(() => listener.interrupted(outage));
      };
      watchJoin(client, watch, { touched, listed, interrupted }, signal).catch((error) => {
        if (!started && concernsOneRead(error)) resolve([error]);
        else this.#failure.abort(error);
      });
    });
  }

  #deliver(watch: JoinWatch, name: string, listener: WatchListener): void {
    const key = this.#keyOf(watch, name);
    const facts = watch.join.facts(name);
    if (!facts) {
      if (this.#delivered.delete(key)) this.#enqueue(() => listener.deleted(key));
      return;
    }
    // The object's own event is on its way.
    if (isOutrun(facts) && this.#delivered.has(key)) return;
    this.#delivered.add(key);
    this.#enqueue(async () => listener.changed(await this.#assess(watch, key, facts)));
  }

  async #assess({ target }: JoinWatch, key: string, facts: Facts): Promise<Followed> {
    return { ...(await this.#reader.assess(target.type, facts)), key };
  }

  #keyOf(watch: JoinWatch, name: string): string {
    return `${this.#watches.indexOf(watch)} ${name}`;
  }

  #enqueue(step: () => void | Promise<void>): void {
    this.#queue = this.#queue.then(step).catch((error) => this.#failure.abort(error));
  }

  async #pollLeases(listener: WatchListener, signal: AbortSignal): Promise<void> {
    const summaries = new Map<JoinWatch, string>(this.#watches.map((watch) => [watch, leaseSummary(watch)]));
    const refresh = async (): Promise<void> => {
      const readers = new Map<string, ClusterReader>();
      for (const watch of this.#watches) {
        if (!watch.join.tracker) continue;
        const operator = operatorId(watch.join.tracker.operator);
        const reader = readers.get(operator) ?? new ClusterReader(this.#session, { operator });
        readers.set(operator, reader);
        // The watches report an outage.
        const [fresh] = await reader.trackers(watch.target.type).catch(() => []);
        if (!fresh) continue;
        const busy = new Set([...watch.join.tracker.operator.busy, ...fresh.operator.busy].map(objectKey));
        watch.join.renew(fresh);
        const touched = summaries.get(watch) === leaseSummary(watch) ? busy : watch.join.objects.keys();
        summaries.set(watch, leaseSummary(watch));
        for (const name of touched) {
          if (this.#delivered.has(this.#keyOf(watch, name))) this.#deliver(watch, name, listener);
        }
      }
    };
    while (!signal.aborted) {
      await pause(LEASE_POLL_MS, signal);
      if (!signal.aborted) await refresh();
    }
  }
}

/** The parts of the Lease that every assessment depends on. When they change, all objects are assessed again. */
function leaseSummary({ join: { tracker } }: JoinWatch): string {
  if (!tracker) return "";
  const { operator, kind } = tracker;
  const called = operator.lastCallAt !== undefined;
  return JSON.stringify([isAlive(operator, Date.now()), called, operator.problems.length > 0, kind.rules]);
}

function missingFrom({ target, names, join: { objects } }: JoinWatch): KubeError[] {
  const wanted = names ? [...names] : target.name ? [target.name] : [];
  // With -f and -l, a named object may simply not match.
  if (target.selector) return [];
  return wanted
    .filter((name) => !objects.has(objectKey({ namespace: target.namespace, name })))
    .map((name) => notFound({ ...target, name }));
}
