import type { KubeError } from "../../lib/kube/errors.ts";
import { OwnerTree } from "../../lib/status/owner-tree.ts";
import type { Followed, WatchListener } from "../cluster/watch.ts";
import { serverNow } from "../kubectl/clock.ts";
import type { TargetError } from "../kubectl/selection.ts";

/** What draws or prints the rows. `withdrawn` is also called for a row that no longer needs showing. */
export type RowListener = Omit<WatchListener, "ready" | "withdrawn"> & {
  /** `item` is the object as it is now, unless it has another key by now. */
  withdrawn(key: string, item?: Followed): void;
  /** `unread` is a line on the types that are left out. */
  ready(errors: KubeError[], unread?: string): void;
};

type RowOptions = {
  /** Fold children into their owners. */
  fold: boolean;
  shows(item: Followed): boolean;
  ready(errors: TargetError[]): void;
};

/** Turns the changes of objects into changes of rows. */
export class Rows implements WatchListener {
  readonly #listener: RowListener;
  readonly #options: RowOptions;
  readonly #tree = new OwnerTree<Followed>();
  readonly #items = new Map<string, Followed>();
  readonly #shown = new Set<string>();
  #ready = false;

  constructor(listener: RowListener, options: RowOptions) {
    this.#listener = listener;
    this.#options = options;
  }

  /** How many objects there are, with a row or without. */
  get size(): number {
    return this.#items.size;
  }

  changed(item: Followed): void {
    this.#replace(item.key, item);
  }

  deleted(key: string): void {
    if (this.#shown.delete(key)) this.#listener.deleted(key);
    this.#replace(key);
  }

  withdrawn(key: string): void {
    if (this.#shown.delete(key)) this.#listener.withdrawn(key);
    this.#replace(key);
  }

  ready(errors: TargetError[]): void {
    this.#ready = true;
    this.refresh();
    this.#options.ready(errors);
  }

  interrupted(error?: KubeError): void {
    this.#listener.interrupted(error);
  }

  /** Looks at the objects without a row, as time alone can make slow work need attention. */
  refresh(): void {
    if (!this.#ready) return;
    for (const item of this.#items.values()) if (!this.#shown.has(item.key)) this.#update(item);
  }

  #replace(key: string, item?: Followed): void {
    const tree = this.#tree;
    const old = this.#items.get(key);
    const affected = old && this.#ready ? [tree.rootOf(old)] : [];
    if (old) tree.remove(old);
    if (item && this.#options.fold) tree.add(item);
    if (item) this.#items.set(key, item);
    else this.#items.delete(key);
    if (!this.#ready) return;

    if (item) affected.push(item, tree.rootOf(item));
    // An owner that comes or goes takes over its children's rows, or gives them back.
    if (item?.object.metadata.uid !== old?.object.metadata.uid) {
      for (const owner of [old, item]) if (owner) affected.push(...tree.childrenOf(owner));
    }
    for (const each of new Set(affected)) if (this.#items.get(each.key) === each) this.#update(each);
  }

  #update(item: Followed): void {
    const row = this.#tree.rootOf(item) === item ? this.#tree.folded(item, serverNow()) : undefined;
    if (row && this.#options.shows(row)) {
      this.#shown.add(item.key);
      this.#listener.changed(row);
    } else if (this.#shown.delete(item.key)) this.#listener.withdrawn(item.key, row);
  }
}
