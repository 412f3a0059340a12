// What `ClusterReader.inspect` gives, kept up to date: the objects and their records and sources by watches, and the
// sidecars' Leases by polling.
import { once, setMaxListeners } from "node:events";
import { joinApiVersion, type KubeObject, objectKey } from "../../lib/json/object.ts";
import { pause } from "../../lib/kube/deadline.ts";
import type { KubeError } from "../../lib/kube/errors.ts";
import { resourceName } from "../../lib/kube/resource.ts";
import { type Facts, operatorId, type Tracker } from "../../lib/status/facts.ts";
import { concernsOneTarget, type Target, type TargetError } from "../kubectl/selection.ts";
import { descendantTargets } from "./descendants.ts";
import { type Follower, follow, type WatchTarget, watchesFor } from "./follow.ts";
import { isOutrun, Join } from "./join.ts";
import { concernsOneRead } from "./operators.ts";
import type { ClusterReader, InCluster } from "./reader.ts";
import { recordTarget, whyUnreadable } from "./records.ts";
import { type SourceOf, watchSources } from "./source-watch.ts";
import { errorsOf, membership, missing, newWatch, summaryOf, type Watch } from "./watch-state.ts";

export type Followed = InCluster & {
  /** Names the object, and stays the same if it is recreated. */
  id: string;
  /** The same, with the operator where several track the object. */
  key: string;
  /** It is watched only because an object that was asked for may own it. */
  isDescendant?: boolean;
  /** For a row: all that it stands for, as that is now. */
  descendants?(): Followed[];
};

export type WatchListener = {
  /** For every event of an object or its record, in order. */
  changed(item: Followed): void;
  /** It was deleted, or no longer matches the selector. */
  deleted(key: string): void;
  /** The object is still there. It has just been delivered under another key, or is `item` and needs no row any more. */
  withdrawn(key: string, item?: Followed): void;
  /** Every object that was there at the start has been delivered. `errors` are the missing and the unread. */
  ready(errors: TargetError[]): void;
  /** With an error, changes go unseen until it is called without one. */
  interrupted(error?: KubeError): void;
};

// Well within a Lease's duration, so that a live sidecar never seems down.
const LEASE_POLL_MS = 3000;
// For a user who may not list Leases everywhere, a thorough search takes up to 30 requests.
const POLLS_PER_SEARCH = 5;

export class ClusterWatch {
  readonly reader: ClusterReader;
  readonly #watches = new Map<number, Watch>();
  readonly #sourceOf: SourceOf;
  readonly #outages = new Map<Target, KubeError>();
  readonly #failure = new AbortController();
  readonly #fail = (error: unknown): void => this.#failure.abort(error);
  /** The objects that were asked for by name, until their descendants are watched. */
  #owners?: KubeObject[];
  #signal = this.#failure.signal;
  #listener?: WatchListener;
  #started = 0;
  /** Assessing may wait for a schema or a source, and events must not overtake one another meanwhile. */
  #queue = Promise.resolve();

  /** With `descendants`, all that the objects may own is delivered too, as far as it can be read, for `Rows` to fold. */
  constructor(reader: ClusterReader, { descendants = false } = {}) {
    this.reader = reader;
    this.#owners = descendants ? [] : undefined;
    this.#sourceOf = watchSources(
      reader.related,
      (target, follower) => this.#follow(target, this.#signal, follower),
      this.#fail,
    );
  }

  /** Returns once the signal aborts. */
  async run(targets: Target[], listener: WatchListener, until: AbortSignal): Promise<void> {
    this.#listener = listener;
    this.#signal = AbortSignal.any([until, this.#failure.signal]);
    setMaxListeners(0, this.#signal);
    this.#begin(targets).catch(this.#fail);
    if (!this.#signal.aborted) await once(this.#signal, "abort");
    this.#failure.signal.throwIfAborted();
  }

  /** Watches just these targets from now on, and tries again those that could not be listed for a fault. */
  async cover(targets: Target[]): Promise<void> {
    const idOf = ({ type, namespace, name, selector }: Target): string =>
      [resourceName(type), type.version, namespace, name, selector].join(" ");
    const added = new Map(watchesFor(targets).map((target) => [idOf(target), target]));
    for (const watch of this.#watches.values()) {
      if (added.delete(idOf(watch.target))) continue;
      this.#replace(watch, []);
      this.#watches.delete(watch.index);
    }
    for (const target of added.values()) this.#add(target);
    const unlisted = [...this.#watches.values()].filter(
      ({ joins, error }) => joins.length === 0 && error?.status !== 403,
    );
    await Promise.all(unlisted.map((watch) => this.#start(watch)));
  }

  /** The targets whose objects cannot be read just now. */
  get errors(): TargetError[] {
    return [...this.#watches.values()].flatMap(errorsOf);
  }

  /** The targets whose objects have all been delivered. */
  get listed(): Target[] {
    return [...this.#watches.values()].flatMap(({ target, error }) => (error ? [] : target));
  }

  /** The object as it is now: whole, and with its history. */
  async withHistory(key: string): Promise<Followed | undefined> {
    const [index, name = ""] = key.split(" ");
    const watch = this.#watches.get(Number(index));
    if (!watch?.delivered.has(name)) return undefined;
    const facts = watch.joins.flatMap((join) => join.facts(name, { history: true }) ?? []);
    const own = facts.find((each) => keyOf(`${index} ${name}`, each) === key);
    if (facts.length > 0) return own && this.#assess(watch, name, own);
    const [namespace, bare = ""] = name.split("/");
    const object = await (await this.reader.session.client()).get(watch.target.type, {
      namespace,
      name: bare,
    });
    return object && this.#assess(watch, name, { object });
  }

  async #begin(targets: Target[]): Promise<void> {
    await this.cover(targets);
    const errors = [...this.#watches.values()].flatMap((watch) =>
      watch.joins.length > 0 ? missing(watch) : errorsOf(watch),
    );
    if (this.#owners) {
      // A type's objects come and go, so nothing narrows the watches of what they own.
      const anyOfType = targets
        .filter(({ name }) => !name)
        .map(({ type, namespace }) => ({
          apiVersion: joinApiVersion(type),
          kind: type.kind,
          metadata: { namespace },
        }));
      const catalog = await (await this.reader.session.discovery()).all();
      const below = descendantTargets([...this.#owners, ...anyOfType], catalog);
      this.#owners = undefined;
      await Promise.all(below.map((target) => this.#start(this.#add(target, true))));
    }
    this.#enqueue(() =>
      this.#listener?.ready([...new Map(errors.map((error) => [error.message, error])).values()]),
    );
    await this.#pollLeases();
  }

  #add(target: WatchTarget, isDescendant?: boolean): Watch {
    const watch = newWatch(this.#started++, target, isDescendant);
    this.#watches.set(watch.index, watch);
    return watch;
  }

  /** Lists the objects, at the tracked versions, and their records. Earlier watches go on until that is done. */
  async #start(watch: Watch): Promise<void> {
    const trackers = await this.reader.sidecars.trackersOf(watch.target);
    const joins = Join.perOperator(trackers);
    const stop = new AbortController();
    const signal = AbortSignal.any([this.#signal, stop.signal]);
    const isRestart = watch.joins.length > 0;
    // With no records to wait for, each page is delivered as it comes, and need not be kept.
    const streams = !isRestart && trackers.length === 0;
    if (streams) this.#replace(watch, joins, stop);
    const touch = (name: string): void => void (watch.joins === joins && this.#deliver(watch, name));
    let listing = true;
    let failure: unknown;
    const failed = (error: unknown): void => {
      if (listing) failure = error;
      // What was listed would go stale unseen.
      else if (watch.isDescendant) this.#replace(watch, []);
      else this.#fail(error);
    };

    const followJoin = (join: Join): Promise<void>[] => {
      const { tracker } = join;
      const objects = this.#follow(
        { ...watch.target, type: tracker?.kind.type ?? watch.target.type },
        signal,
        {
          changed: (object, gone) => {
            if (watch.target.name || watch.target.names) this.#owners?.push(object);
            touch(gone ? join.deleteObject(object) : join.setObject(object));
          },
          interrupted(error) {
            watch.error = error;
          },
          failed,
        },
      );
      if (!tracker) return [objects];
      const records = this.#follow(recordTarget(tracker, watch.target), signal, {
        changed: (record, gone) => touch(gone ? join.deleteRecord(record) : join.setRecord(record)),
        failed: (error) => {
          if (!concernsOneRead(error)) return failed(error);
          join.unreadable = whyUnreadable(error, tracker);
          for (const name of join.objects.keys()) touch(name);
        },
      });
      return [objects, records];
    };
    await Promise.all(joins.flatMap(followJoin));
    listing = false;

    const isDropped = !this.#watches.has(watch.index);
    if (failure || isDropped) {
      stop.abort();
      if (isRestart || isDropped) return;
      this.#replace(watch, []);
      if (!concernsOneTarget(failure)) throw failure;
      watch.error = failure;
      return;
    }
    watch.leases = summaryOf(trackers);
    if (!streams) this.#replace(watch, joins, stop);
  }

  #replace(watch: Watch, joins: Join[], stop?: AbortController): void {
    watch.stop?.abort();
    Object.assign(watch, { joins, stop });
    const names = [...watch.delivered.keys(), ...joins.flatMap(({ objects }) => [...objects.keys()])];
    for (const name of new Set(names)) this.#deliver(watch, name);
  }

  async #pollLeases(): Promise<void> {
    const { sidecars } = this.reader;
    for (let poll = 1; ; poll++) {
      await pause(LEASE_POLL_MS, this.#signal);
      if (this.#signal.aborted) return;
      // The watches report an outage.
      await sidecars.refresh({ thorough: poll % POLLS_PER_SEARCH === 0 }).catch(() => {});
      for (const watch of this.#watches.values()) {
        if (poll % POLLS_PER_SEARCH === 0) for (const name of [...watch.aging]) this.#deliver(watch, name);
        if (watch.joins.length > 0) await this.#renew(watch, await sidecars.trackersOf(watch.target));
      }
    }
  }

  async #renew(watch: Watch, trackers: Tracker[]): Promise<void> {
    const current = watch.joins.flatMap(({ tracker }) => tracker ?? []);
    if (membership(current) !== membership(trackers)) return this.#start(watch);
    const busy = [...current, ...trackers].flatMap(({ operator }) => operator.busy.map(objectKey));
    for (const [index, tracker] of trackers.entries()) watch.joins[index]?.renew(tracker);
    const before = watch.leases;
    watch.leases = summaryOf(trackers);
    for (const name of before === watch.leases ? new Set(busy) : [...watch.delivered.keys()])
      this.#deliver(watch, name);
  }

  /** Tells the listener what each operator knows of the object by now. Nothing means that it is gone. */
  #deliver(watch: Watch, name: string): void {
    const facts = watch.joins.flatMap((join) => join.facts(name) ?? []);
    // The object's own event is on its way.
    if (facts.some(isOutrun)) return;
    watch.aging.delete(name);
    const keys = facts.map((each) => keyOf(`${watch.index} ${name}`, each));
    const dropped = watch.delivered.get(name)?.filter((key) => !keys.includes(key)) ?? [];
    if (keys.length > 0) watch.delivered.set(name, keys);
    else watch.delivered.delete(name);
    this.#enqueue(async () => {
      for (const each of facts)
        this.#listener?.changed(this.#kept(watch, name, await this.#assess(watch, name, each)));
      for (const key of dropped) this.#listener?.[keys.length > 0 ? "withdrawn" : "deleted"](key);
    });
  }

  /** Only its own next event can change the state of an object with no sidecar and no source, so its join may let it go. */
  #kept({ joins: [join], aging }: Watch, name: string, item: Followed): Followed {
    const kept = join?.tracker || item.source ? item : this.reader.keep(item);
    if (kept.outline && join?.objects.get(name) === item.object) join.objects.delete(name);
    if (join?.tracker ? item.assessment.steps.length > 0 : !kept.outline) aging.add(name);
    return kept;
  }

  async #assess(watch: Watch, name: string, facts: Facts): Promise<Followed> {
    const id = `${watch.index} ${name}`;
    const source = await this.#sourceOf(facts.object, id, () => this.#deliver(watch, name));
    return {
      ...(await this.reader.assess(watch.target.type, { ...facts, source })),
      id,
      key: keyOf(id, facts),
      isDescendant: watch.isDescendant,
    };
  }

  async #follow(target: WatchTarget, signal: AbortSignal, follower: Follower): Promise<void> {
    signal.addEventListener("abort", () => this.#setOutage(target));
    const interrupted = (error?: KubeError): void => {
      follower.interrupted?.(error);
      this.#setOutage(target, error);
    };
    await follow(await this.reader.session.client(), target, { ...follower, interrupted }, signal);
  }

  /** The listener is interrupted for as long as any watch is. */
  #setOutage(target: Target, error?: KubeError): void {
    const [before] = this.#outages.values();
    if (error) this.#outages.set(target, error);
    else this.#outages.delete(target);
    const [outage] = this.#outages.values();
    if (outage !== before && !this.#signal.aborted) this.#enqueue(() => this.#listener?.interrupted(outage));
  }

  #enqueue(step: () => void | Promise<void>): void {
    // A list that the signal cut short must not pass for a whole one.
    this.#queue = this.#queue.then(() => (this.#signal.aborted ? undefined : step())).catch(this.#fail);
  }
}

function keyOf(id: string, { tracker }: Facts): string {
  return tracker?.shared ? `${id} ${operatorId(tracker.operator)}` : id;
}
