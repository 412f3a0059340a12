import type { KubeError } from "../../lib/kube/errors.ts";
import type { Followed, WatchListener } from "../cluster/watch.ts";
import type { TargetError } from "../kubectl/selection.ts";

/** What draws or prints the rows. `unread` is a line on the types that are left out. */
export type View = Omit<WatchListener, "ready"> & { ready(errors: KubeError[], unread?: string): void };

type Options = {
  complete(rows: Followed[]): Promise<Followed[]>;
  ready(errors: TargetError[]): Promise<void>;
};

type RowEvent = { row?: Followed; pass(row: Followed | undefined): void };

/** Holds each row back until `complete` has read what more it needs. Events keep their order. */
export class Causes implements WatchListener {
  readonly #listener: WatchListener;
  readonly #options: Options;
  #events: RowEvent[] = [];
  #passing = Promise.resolve();

  constructor(listener: WatchListener, options: Options) {
    this.#listener = listener;
    this.#options = options;
  }

  changed(row: Followed): void {
    this.#add({ row, pass: (completed = row) => this.#listener.changed(completed) });
  }

  deleted(key: string): void {
    this.#add({ pass: () => this.#listener.deleted(key) });
  }

  withdrawn(key: string, row?: Followed): void {
    this.#add({ pass: () => this.#listener.withdrawn(key, row) });
  }

  ready(errors: TargetError[]): void {
    this.#add({ pass: () => void this.#options.ready(errors) });
  }

  interrupted(error?: KubeError): void {
    this.#listener.interrupted(error);
  }

  /** What comes while one batch is being completed makes the next. */
  #add(event: RowEvent): void {
    if (this.#events.push(event) > 1) return;
    this.#passing = this.#passing.then(async () => {
      const events = this.#events.splice(0);
      const rows = events.flatMap(({ row }) => row ?? []);
      // The watches report an outage.
      const completed = (await this.#options.complete(rows).catch(() => rows)).values();
      for (const { row, pass } of events) pass(row && completed.next().value);
    });
  }
}
