// Puts what many watches see into one order, for one listener.
import { once, setMaxListeners } from "node:events";
import type { KubeError } from "../../lib/kube/errors.ts";
import type { Target, TargetError } from "../kubectl/selection.ts";
import type { Session } from "../kubectl/session.ts";
import { type Follower, follow, type WatchTarget } from "./follow.ts";
import type { InCluster } from "./reader.ts";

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

export class Feed {
  readonly #session: Session;
  readonly #outages = new Map<Target, KubeError>();
  readonly #failure = new AbortController();
  #listener?: WatchListener;
  /** Assessing may wait for a schema or a source, and events must not overtake one another meanwhile. */
  #queue = Promise.resolve();
  signal = this.#failure.signal;
  /** Ends every watch, and makes `run` reject. */
  readonly fail = (error: unknown): void => this.#failure.abort(error);

  constructor(session: Session) {
    this.#session = session;
  }

  /** Returns once `until` aborts. */
  async run(listener: WatchListener, until: AbortSignal, start: () => Promise<void>): Promise<void> {
    this.#listener = listener;
    this.signal = AbortSignal.any([until, this.#failure.signal]);
    setMaxListeners(0, this.signal);
    start().catch(this.fail);
    if (!this.signal.aborted) await once(this.signal, "abort");
    this.#failure.signal.throwIfAborted();
  }

  tell(step: (listener: WatchListener) => void | Promise<void>): void {
    // A list that the signal cut short must not pass for a whole one.
    this.#queue = this.#queue
      .then(() => (this.#listener && !this.signal.aborted ? step(this.#listener) : undefined))
      .catch(this.fail);
  }

  /** The listener is interrupted for as long as any of these is. */
  async follow(target: WatchTarget, follower: Follower, signal = this.signal): Promise<void> {
    signal.addEventListener("abort", () => this.#setOutage(target));
    const interrupted = (error?: KubeError): void => {
      follower.interrupted?.(error);
      this.#setOutage(target, error);
    };
    await follow(await this.#session.client(), target, { ...follower, interrupted }, signal);
  }

  #setOutage(target: Target, error?: KubeError): void {
    const [before] = this.#outages.values();
    if (error) this.#outages.set(target, error);
    else this.#outages.delete(target);
    const [outage] = this.#outages.values();
    if (outage !== before) this.tell((listener) => listener.interrupted(outage));
  }
}
