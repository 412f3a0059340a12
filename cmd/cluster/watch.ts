// What `ClusterReader.inspect` gives, kept up to date: the objects and their records and sources by watches, and the
// sidecars' Leases by polling.
import { joinApiVersion } from "../../lib/json/object.ts";
import { pause } from "../../lib/kube/deadline.ts";
import { resourceName } from "../../lib/kube/resource.ts";
import type { Target, TargetError } from "../kubectl/selection.ts";
import { descendantTargets } from "./descendants.ts";
import { Feed, type Followed, type WatchListener } from "./feed.ts";
import { type WatchTarget, watchesFor } from "./follow.ts";
import type { ClusterReader } from "./reader.ts";
import { watchSources } from "./source-watch.ts";
import { TargetWatch, type WatchContext } from "./target-watch.ts";

export type { Followed, WatchListener };

// Well within a Lease's duration, so that a live sidecar never seems down.
const LEASE_POLL_MS = 3000;
// For a user who may not list Leases everywhere, a thorough search takes up to 30 requests.
const POLLS_PER_SEARCH = 5;

export class ClusterWatch {
  readonly reader: ClusterReader;
  readonly #context: WatchContext;
  readonly #descendants: boolean;
  readonly #watches = new Map<string, TargetWatch>();

  /** With `descendants`, all that the objects may own is delivered too, as far as it can be read, for `Rows` to fold. */
  constructor(reader: ClusterReader, { descendants = false } = {}) {
    const feed = new Feed(reader.session);
    this.reader = reader;
    this.#context = { reader, feed, sourceOf: watchSources(reader.related, feed) };
    this.#descendants = descendants;
  }

  /** Returns once the signal aborts. */
  run(targets: Target[], listener: WatchListener, until: AbortSignal): Promise<void> {
    const { feed } = this.#context;
    return feed.run(listener, until, async () => {
      await this.cover(targets);
      const errors = this.#all.flatMap((watch) => (watch.isListed ? watch.missing : watch.errors));
      if (this.#descendants) await this.#watchDescendants(targets);
      feed.tell(() => listener.ready([...new Map(errors.map((error) => [error.message, error])).values()]));
      await this.#pollLeases();
    });
  }

  /** Watches just these targets from now on, and tries again those that could not be listed for a fault. */
  async cover(targets: Target[]): Promise<void> {
    const identityOf = ({ type, namespace, name, selector }: Target): string =>
      [resourceName(type), type.version, namespace, name, selector].join(" ");
    const added = new Map(watchesFor(targets).map((target) => [identityOf(target), target]));
    for (const watch of this.#all) {
      if (added.delete(identityOf(watch.target))) continue;
      watch.close();
      this.#watches.delete(watch.id);
    }
    for (const target of added.values()) this.#add(target);
    const unlisted = this.#all.filter(({ isListed, error }) => !isListed && error?.status !== 403);
    await Promise.all(unlisted.map((watch) => watch.start()));
  }

  /** The targets whose objects cannot be read just now. */
  get errors(): TargetError[] {
    return this.#all.flatMap(({ errors }) => errors);
  }

  /** The targets whose objects have all been delivered. */
  get listed(): Target[] {
    return this.#all.flatMap(({ target, error }) => (error ? [] : target));
  }

  /** The object as it is now: whole, and with its history. */
  async withHistory(key: string): Promise<Followed | undefined> {
    const [id = ""] = key.split(" ");
    return this.#watches.get(id)?.withHistory(key);
  }

  get #all(): TargetWatch[] {
    return [...this.#watches.values()];
  }

  #add(target: WatchTarget, isDescendant?: boolean): TargetWatch {
    const watch = new TargetWatch(this.#context, target, isDescendant);
    this.#watches.set(watch.id, watch);
    return watch;
  }

  async #watchDescendants(targets: Target[]): Promise<void> {
    // A type's objects come and go, so nothing narrows the watches of what they own.
    const anyOfType = targets
      .filter(({ name }) => !name)
      .map(({ type, namespace }) => ({
        apiVersion: joinApiVersion(type),
        kind: type.kind,
        metadata: { namespace },
      }));
    const catalog = await (await this.reader.session.discovery()).all();
    const below = descendantTargets([...this.#all.flatMap(({ named }) => named), ...anyOfType], catalog);
    await Promise.all(below.map((target) => this.#add(target, true).start()));
  }

  async #pollLeases(): Promise<void> {
    const { signal } = this.#context.feed;
    for (let poll = 1; ; poll++) {
      await pause(LEASE_POLL_MS, signal);
      if (signal.aborted) return;
      const thorough = poll % POLLS_PER_SEARCH === 0;
      // The watches report an outage.
      await this.reader.sidecars.refresh({ thorough }).catch(() => {});
      for (const watch of this.#watches.values()) {
        if (thorough) watch.deliverAging();
        await watch.renew();
      }
    }
  }
}
