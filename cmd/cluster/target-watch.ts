// The objects of one target, each joined with its records and its source, and delivered whenever one of those changes.
import { isAlive } from "../../lib/api/lease.ts";
import { type KubeObject, objectKey } from "../../lib/json/object.ts";
import type { KubeError } from "../../lib/kube/errors.ts";
import { type Facts, operatorId, type Tracker } from "../../lib/status/facts.ts";
import { serverNow } from "../kubectl/clock.ts";
import { concernsOneTarget, errorOf, notFound, type TargetError } from "../kubectl/selection.ts";
import type { Feed, Followed } from "./feed.ts";
import type { WatchTarget } from "./follow.ts";
import { isOutrun, Join } from "./join.ts";
import { concernsOneRead } from "./operators.ts";
import type { ClusterReader } from "./reader.ts";
import { recordTarget, whyUnreadable } from "./records.ts";
import type { SourceOf } from "./source-watch.ts";

export type WatchContext = { reader: ClusterReader; feed: Feed; sourceOf: SourceOf };

let created = 0;

/** An object's `name` here is its `objectKey`. */
export class TargetWatch {
  /** Every key of its objects starts with this and a space. */
  readonly id = String(created++);
  readonly target: WatchTarget;
  /** The objects that were asked for by name, whole, as the first list had them. */
  readonly named: KubeObject[] = [];
  /** Why the objects could not be listed, or cannot be watched just now. */
  error?: KubeError;
  readonly #context: WatchContext;
  readonly #isDescendant?: boolean;
  /** The keys under which each object was last delivered. */
  readonly #delivered = new Map<string, string[]>();
  /** The objects of which time alone may change the assessment, as when a window opens or a restart grows old. */
  readonly #aging = new Set<string>();
  /** One for each operator that tracks the objects. None until they have been listed. */
  #joins: Join[] = [];
  #stop?: AbortController;
  /** The `summaryOf` the Leases by which the objects were assessed. */
  #leases?: string;
  #isClosed = false;

  constructor(context: WatchContext, target: WatchTarget, isDescendant?: boolean) {
    this.#context = context;
    this.target = target;
    this.#isDescendant = isDescendant;
  }

  get isListed(): boolean {
    return this.#joins.length > 0;
  }

  get errors(): TargetError[] {
    return this.error ? [errorOf(this.target, this.error)] : [];
  }

  /** An error for each name that no object has. */
  get missing(): TargetError[] {
    const { target } = this;
    // With -f and -l, a named object may simply not match.
    const names = target.selector ? [] : (target.names ?? (target.name ? [target.name] : []));
    const listed = new Set(this.named.map(({ metadata }) => metadata.name));
    return [...names].flatMap((name) =>
      listed.has(name) ? [] : errorOf(target, notFound({ ...target, name })),
    );
  }

  /** Lists the objects, at the tracked versions, and their records. Earlier watches go on until that is done. */
  async start(): Promise<void> {
    const { reader, feed } = this.#context;
    const trackers = await reader.sidecars.trackersOf(this.target);
    const joins = Join.perOperator(trackers);
    const stop = new AbortController();
    const signal = AbortSignal.any([feed.signal, stop.signal]);
    const isRestart = this.isListed;
    // With no records to wait for, each page is delivered as it comes, and need not be kept.
    const streams = !isRestart && trackers.length === 0;
    if (streams) this.#replace(joins, stop);
    let listing = true;
    let failure: unknown;
    const failed = (error: unknown): void => {
      if (listing) failure = error;
      // What was listed would go stale unseen.
      else if (this.#isDescendant) this.#replace([]);
      else feed.fail(error);
    };
    const seen = (object: KubeObject): void => {
      if (listing && !isRestart && (this.target.name || this.target.names)) this.named.push(object);
    };
    await Promise.all(joins.map((join) => this.#follow(join, signal, { seen, failed })));
    listing = false;

    if (failure || this.#isClosed) {
      stop.abort();
      if (isRestart || this.#isClosed) return;
      this.#replace([]);
      if (!concernsOneTarget(failure)) throw failure;
      this.error = failure;
      return;
    }
    this.#leases = summaryOf(trackers);
    if (!streams) this.#replace(joins, stop);
  }

  /** Its objects are delivered as deleted. */
  close(): void {
    this.#isClosed = true;
    this.#replace([]);
  }

  /** Takes in the Leases as they are now. */
  async renew(): Promise<void> {
    if (!this.isListed) return;
    const trackers = await this.#context.reader.sidecars.trackersOf(this.target);
    const current = this.#joins.flatMap(({ tracker }) => tracker ?? []);
    if (membership(current) !== membership(trackers)) return this.start();
    const busy = [...current, ...trackers].flatMap(({ operator }) => operator.busy.map(objectKey));
    for (const [index, tracker] of trackers.entries()) this.#joins[index]?.renew(tracker);
    const before = this.#leases;
    this.#leases = summaryOf(trackers);
    this.#deliverAll(before === this.#leases ? busy : this.#delivered.keys());
  }

  deliverAging(): void {
    this.#deliverAll(this.#aging);
  }

  /** The object as it is now: whole, and with its history. */
  async withHistory(key: string): Promise<Followed | undefined> {
    const [, name = ""] = key.split(" ");
    if (!this.#delivered.has(name)) return undefined;
    const facts = this.#joins.flatMap((join) => join.facts(name, { history: true }) ?? []);
    const own = facts.find((each) => this.#keyOf(name, each) === key);
    if (facts.length > 0) return own && this.#assess(name, own);
    const [namespace, bare = ""] = name.split("/");
    const client = await this.#context.reader.session.client();
    const object = await client.get(this.target.type, { namespace, name: bare });
    return object && this.#assess(name, { object });
  }

  /** Fills the join, and keeps it filled. Its changes are delivered only while it is one of `#joins`. */
  async #follow(
    join: Join,
    signal: AbortSignal,
    { seen, failed }: { seen(object: KubeObject): void; failed(error: unknown): void },
  ): Promise<void> {
    const { feed } = this.#context;
    const { tracker } = join;
    const touch = (name: string): void => void (this.#joins.includes(join) && this.#deliver(name));
    const objects = feed.follow(
      { ...this.target, type: tracker?.kind.type ?? this.target.type },
      {
        changed(object, gone) {
          seen(object);
          touch(gone ? join.deleteObject(object) : join.setObject(object));
        },
        interrupted: (error) => {
          this.error = error;
        },
        failed,
      },
      signal,
    );
    const records =
      tracker &&
      feed.follow(
        recordTarget(tracker, this.target),
        {
          changed: (record, gone) => touch(gone ? join.deleteRecord(record) : join.setRecord(record)),
          failed(error) {
            if (!concernsOneRead(error)) return failed(error);
            join.unreadable = whyUnreadable(error, tracker);
            for (const name of join.objects.keys()) touch(name);
          },
        },
        signal,
      );
    await Promise.all([objects, records]);
  }

  #replace(joins: Join[], stop?: AbortController): void {
    this.#stop?.abort();
    this.#joins = joins;
    this.#stop = stop;
    this.#deliverAll([...this.#delivered.keys(), ...joins.flatMap(({ objects }) => [...objects.keys()])]);
  }

  #deliverAll(names: Iterable<string>): void {
    for (const name of new Set(names)) this.#deliver(name);
  }

  /** Tells the listener what each operator knows of the object by now. Nothing means that it is gone. */
  #deliver(name: string): void {
    const facts = this.#joins.flatMap((join) => join.facts(name) ?? []);
    // The object's own event is on its way.
    if (facts.some(isOutrun)) return;
    this.#aging.delete(name);
    const keys = facts.map((each) => this.#keyOf(name, each));
    const dropped = this.#delivered.get(name)?.filter((key) => !keys.includes(key)) ?? [];
    if (keys.length > 0) this.#delivered.set(name, keys);
    else this.#delivered.delete(name);
    this.#context.feed.tell(async (listener) => {
      for (const each of facts) listener.changed(this.#kept(name, await this.#assess(name, each)));
      for (const key of dropped) listener[keys.length > 0 ? "withdrawn" : "deleted"](key);
    });
  }

  /** Only its own next event can change the state of an object with no sidecar and no source, so its join may let it go. */
  #kept(name: string, item: Followed): Followed {
    const [join] = this.#joins;
    const kept = join?.tracker || item.source ? item : this.#context.reader.keep(item);
    if (kept.outline && join?.objects.get(name) === item.object) join.objects.delete(name);
    if (join?.tracker ? item.assessment.steps.length > 0 : !kept.outline) this.#aging.add(name);
    return kept;
  }

  async #assess(name: string, facts: Facts): Promise<Followed> {
    const { reader, sourceOf } = this.#context;
    const id = `${this.id} ${name}`;
    const source = await sourceOf(facts.object, id, () => this.#deliver(name));
    return {
      ...(await reader.assess(this.target.type, { ...facts, source })),
      id,
      key: this.#keyOf(name, facts),
      isDescendant: this.#isDescendant,
    };
  }

  #keyOf(name: string, { tracker }: Facts): string {
    return `${this.id} ${name}${tracker?.shared ? ` ${operatorId(tracker.operator)}` : ""}`;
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
