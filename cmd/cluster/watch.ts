import { once } from "node:events";
import { isAlive } from "../../lib/api/lease.ts";
import { watchesNamespace } from "../../lib/api/scope.ts";
import { objectKey } from "../../lib/diff/object.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import { pause } from "../../lib/kube/deadline.ts";
import type { KubeError } from "../../lib/kube/errors.ts";
import type { ResourceType } from "../../lib/kube/resource.ts";
import { type Facts, operatorId } from "../../lib/status/facts.ts";
import { notFound, type Target } from "../kubectl/selection.ts";
import type { Session } from "../kubectl/session.ts";
import { watchesFor } from "./follow.ts";
import { concernsOneRead } from "./operators.ts";
import { ClusterReader, type Inspected, isOutrun } from "./reader.ts";
import { TypeWatch } from "./type-watch.ts";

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

// Well within a Lease's duration, so that a live sidecar never seems down.
const LEASE_POLL_MS = 3000;

/** What `Inspector.inspect` gives, kept up to date by watching. */
export class ClusterWatch {
  readonly #session: Session;
  readonly #reader: ClusterReader;
  readonly #typeWatches: TypeWatch[] = [];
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
      const all = await this.#reader.trackers(watch.target.type);
      const peers = all.filter(({ operator }) => watchesNamespace(operator, watch.target.namespace));
      for (let at = 0; at < Math.max(peers.length, 1); at++)
        this.#typeWatches.push(new TypeWatch(watch, peers, at));
    }
    const signal = AbortSignal.any([until, this.#failure.signal]);
    const fail = (error: unknown): void => this.#failure.abort(error);
    const starts = this.#typeWatches.map((typeWatch) => this.#start(client, typeWatch, listener, signal));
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
    const [index, subject = ""] = key.split(/ (.*)/s);
    const typeWatch = this.#typeWatches[Number(index)];
    const facts = typeWatch?.facts(subject, { history: true });
    return typeWatch && facts && this.#assess(typeWatch, key, facts);
  }

  /** Resolves with what the lane could not list, once it has listed the rest. */
  #start(
    client: KubeClient,
    typeWatch: TypeWatch,
    listener: WatchListener,
    signal: AbortSignal,
  ): Promise<KubeError[]> {
    return new Promise((resolve) => {
      let started = false;
      const listed = (): void => {
        started = true;
        resolve(missingFrom(typeWatch));
      };
      const touched = (subject: string): void => this.#deliver(typeWatch, subject, listener);
      const interrupted = (stream: string, error?: KubeError): void => {
        const name = this.#keyOf(typeWatch, stream);
        if (error) this.#outages.set(name, error);
        else if (!this.#outages.delete(name)) return;
        const outage = error ?? [...this.#outages.values()][0];
        this.#enqueue(() => listener.interrupted(outage));
      };
      typeWatch.run(client, { touched, listed, interrupted }, signal).catch((error) => {
        if (!started && concernsOneRead(error)) resolve([error]);
        else this.#failure.abort(error);
      });
    });
  }

  #deliver(typeWatch: TypeWatch, subject: string, listener: WatchListener): void {
    const key = this.#keyOf(typeWatch, subject);
    const facts = typeWatch.facts(subject);
    if (!facts) {
      if (this.#delivered.delete(key)) this.#enqueue(() => listener.deleted(key));
      return;
    }
    // The object's own event is on its way.
    if (isOutrun(facts) && this.#delivered.has(key)) return;
    this.#delivered.add(key);
    this.#enqueue(async () => listener.changed(await this.#assess(typeWatch, key, facts)));
  }

  async #assess({ type }: TypeWatch, key: string, facts: Facts): Promise<Followed> {
    const gap = facts.tracker ? facts.gap : await this.#reader.untracked(type, facts.object);
    return { ...(await this.#reader.assess(type, { ...facts, gap })), type, key };
  }

  #keyOf(typeWatch: TypeWatch, name: string): string {
    return `${this.#typeWatches.indexOf(typeWatch)} ${name}`;
  }

  #enqueue(step: () => void | Promise<void>): void {
    this.#queue = this.#queue.then(step).catch((error) => this.#failure.abort(error));
  }

  async #pollLeases(listener: WatchListener, signal: AbortSignal): Promise<void> {
    const moods = new Map<TypeWatch, string>(
      this.#typeWatches.map((typeWatch) => [typeWatch, moodOf(typeWatch)]),
    );
    const refresh = async (): Promise<void> => {
      const readers = new Map<string, ClusterReader>();
      for (const typeWatch of this.#typeWatches) {
        if (!typeWatch.tracker) continue;
        const operator = operatorId(typeWatch.tracker.operator);
        const reader = readers.get(operator) ?? new ClusterReader(this.#session, { operator });
        readers.set(operator, reader);
        // The watches report an outage.
        const [fresh] = await reader.trackers(typeWatch.type).catch(() => []);
        if (!fresh) continue;
        const busy = new Set([...typeWatch.tracker.operator.busy, ...fresh.operator.busy].map(objectKey));
        typeWatch.renew(fresh);
        const touched = moods.get(typeWatch) === moodOf(typeWatch) ? busy : typeWatch.objects.keys();
        moods.set(typeWatch, moodOf(typeWatch));
        for (const subject of touched) {
          if (this.#delivered.has(this.#keyOf(typeWatch, subject)))
            this.#deliver(typeWatch, subject, listener);
        }
      }
    };
    while (!signal.aborted) {
      await pause(LEASE_POLL_MS, signal);
      if (!signal.aborted) await refresh();
    }
  }
}

/** What an assessment takes from the Lease. */
function moodOf({ tracker }: TypeWatch): string {
  if (!tracker) return "";
  const { operator, kind } = tracker;
  const called = operator.lastCallAt !== undefined;
  return JSON.stringify([isAlive(operator, Date.now()), called, operator.problems.length > 0, kind.rules]);
}

function missingFrom({ watch: { target, names }, objects }: TypeWatch): KubeError[] {
  const wanted = names ? [...names] : target.name ? [target.name] : [];
  // With -f and -l, a named object may simply not match.
  if (target.selector) return [];
  return wanted
    .filter((name) => !objects.has(objectKey({ namespace: target.namespace, name })))
    .map((name) => notFound({ ...target, name }));
}
