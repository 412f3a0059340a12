import { isAlive } from "../../lib/api/lease.ts";
import { getOrCreate } from "../../lib/json/get-or-create.ts";
import { objectKey } from "../../lib/json/object.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import type { KubeError } from "../../lib/kube/errors.ts";
import { type Facts, operatorId, type Tracker } from "../../lib/status/facts.ts";
import { serverNow } from "../kubectl/clock.ts";
import { errorOf, notFound, type TargetError } from "../kubectl/selection.ts";
import type { Watch } from "./follow.ts";
import { isOutrun, Join, type RecordOptions } from "./join.ts";
import { watchJoin } from "./join-watch.ts";
import { concernsOneRead } from "./operators.ts";

type TargetListener = {
  /** What each operator knows of the object by now. None means that it is gone. */
  touched(key: string, facts: Facts[]): void;
  /** `outage` may have changed. */
  interrupted(): void;
  failed(error: unknown): void;
};

/** Follows one target's objects for every operator that tracks them, as those operators come and go. */
export class TargetWatch {
  readonly watch: Watch;
  readonly #client: KubeClient;
  readonly #listener: TargetListener;
  readonly #signal: AbortSignal;
  readonly #outages = new WeakMap<Join, Map<string, KubeError | undefined>>();
  #joins: Join[] = [];
  #stop?: AbortController;
  #summary = "";

  constructor(client: KubeClient, watch: Watch, listener: TargetListener, signal: AbortSignal) {
    this.watch = watch;
    this.#client = client;
    this.#listener = listener;
    this.#signal = signal;
  }

  /** Resolves once the objects are listed, with what is missing or may not be read. Earlier watches go on until then. */
  async start(trackers: Tracker[]): Promise<TargetError[]> {
    const joins = Join.perOperator(trackers);
    const stop = new AbortController();
    const signal = AbortSignal.any([this.#signal, stop.signal]);
    const errors = (await Promise.all(joins.map((join) => this.#follow(join, signal)))).flat();
    if (errors.length > 0 && this.#stop) {
      stop.abort();
      return errors;
    }
    const keys = this.#keys();
    this.#stop?.abort();
    [this.#joins, this.#stop] = [joins, stop];
    this.#summary = summaryOf(trackers);
    for (const key of new Set([...keys, ...this.#keys()])) this.#listener.touched(key, this.facts(key));
    this.#listener.interrupted();
    return errors.length > 0 ? errors : this.#missing();
  }

  /** Takes in the Leases as they are now. */
  async renew(trackers: Tracker[]): Promise<void> {
    const current = this.#joins.flatMap(({ tracker }) => tracker ?? []);
    if (membership(current) !== membership(trackers)) return void (await this.start(trackers));
    const busy = [...current, ...trackers].flatMap(({ operator }) => operator.busy.map(objectKey));
    const before = this.#summary;
    for (const [index, tracker] of trackers.entries()) this.#joins[index]?.renew(tracker);
    this.#summary = summaryOf(trackers);
    for (const key of before === this.#summary ? new Set(busy) : this.#keys()) this.touch(key);
  }

  /** While there is one, changes go unseen. */
  get outage(): KubeError | undefined {
    return this.#joins.flatMap((join) => [...(this.#outages.get(join)?.values() ?? [])]).find(Boolean);
  }

  facts(key: string, options?: RecordOptions): Facts[] {
    return this.#joins.flatMap((join) => join.facts(key, options) ?? []);
  }

  #follow(join: Join, signal: AbortSignal): Promise<TargetError[]> {
    return new Promise((resolve, reject) => {
      let listed = false;
      const listener = {
        touched: (key: string) => void (this.#joins.includes(join) && this.touch(key)),
        listed() {
          listed = true;
          resolve([]);
        },
        interrupted: (stream: string, error?: KubeError) => {
          getOrCreate(this.#outages, join, () => new Map()).set(stream, error);
          this.#listener.interrupted();
        },
      };
      watchJoin(this.#client, { ...this.watch, join }, listener, signal).catch((error) => {
        if (!listed && concernsOneRead(error)) resolve([errorOf(this.watch.target, error)]);
        else if (this.#stop && !this.#joins.includes(join)) reject(error);
        else this.#listener.failed(error);
      });
    });
  }

  /** Delivers the object again. */
  touch(key: string): void {
    const facts = this.facts(key);
    // The object's own event is on its way.
    if (!facts.some(isOutrun)) this.#listener.touched(key, facts);
  }

  #keys(): string[] {
    return this.#joins.flatMap(({ objects }) => [...objects.keys()]);
  }

  #missing(): TargetError[] {
    const { target, names = target.name ? [target.name] : [] } = this.watch;
    // With -f and -l, a named object may simply not match.
    if (target.selector) return [];
    return [...names]
      .filter((name) => this.facts(objectKey({ namespace: target.namespace, name })).length === 0)
      .map((name) => errorOf(target, notFound({ ...target, name })));
  }
}

/** Which operators track the objects, and at which version. When that changes, the watches start again. */
function membership(trackers: Tracker[]): string {
  return trackers.map(({ operator, kind }) => `${operatorId(operator)} ${kind.type.version}`).join();
}

/** The parts of the Leases that every assessment depends on. When they change, all objects are assessed again. */
function summaryOf(trackers: Tracker[]): string {
  return JSON.stringify(
    trackers.map(({ operator, kind }) => [
      isAlive(operator, serverNow()),
      operator.lastCallAt !== undefined,
      operator.problems.length > 0,
      operator.selector,
      kind.rules,
    ]),
  );
}
