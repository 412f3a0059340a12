import type { KubeError } from "../../lib/kube/errors.ts";
import { OwnerTree } from "../../lib/status/owner-tree.ts";
import { serverNow } from "../kubectl/clock.ts";
import type { TargetError } from "../kubectl/selection.ts";
import type { Followed, WatchListener } from "./watch.ts";

type RowOptions = {
  /** Only objects with no owner have a row. Otherwise all have one but those that are watched as descendants. */
  rootsOnly?: boolean;
  shows?(row: Followed): boolean;
};

/** Turns the changes of objects into changes of rows, each of which stands for all that its object owns. */
export class Rows implements WatchListener {
  readonly #listener: WatchListener;
  readonly #options: RowOptions;
  readonly #tree = new OwnerTree<Followed>();
  readonly #items = new Map<string, Followed>();
  /** The uids of the objects that were asked for, which may come a second time as another's descendants. */
  readonly #asked = new Set<string | undefined>();
  readonly #shown = new Set<string>();
  #ready = false;

  constructor(listener: WatchListener, options: RowOptions = {}) {
    this.#listener = listener;
    this.#options = options;
  }

  /** Every object, with a row or without. */
  get items(): Followed[] {
    return [...this.#items.values()];
  }

  /** Every row, whether or not it is shown. */
  get all(): Followed[] {
    return this.items.flatMap((item) => this.#rowOf(item) ?? []);
  }

  get(key: string): Followed | undefined {
    return this.#items.get(key);
  }

  /** Decides again whether the object has a row, and delivers that. */
  touch(key: string): void {
    const item = this.#items.get(key);
    if (item) this.#update(item);
  }

  changed(item: Followed): void {
    const { uid } = item.object.metadata;
    if (item.isDescendant && this.#asked.has(uid)) this.#replace(item.key);
    else this.#replace(item.key, item);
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
    this.#listener.ready(errors);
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
    const affected = old && this.#ready ? tree.ownersOf(old) : [];
    if (old) tree.remove(old);
    if (old && !old.isDescendant) this.#asked.delete(old.object.metadata.uid);
    if (item) {
      tree.add(item);
      this.#items.set(key, item);
      if (!item.isDescendant && !this.#options.rootsOnly) this.#asked.add(item.object.metadata.uid);
    } else this.#items.delete(key);
    if (!this.#ready) return;

    if (item) affected.push(item, ...tree.ownersOf(item));
    // An owner that comes or goes takes over its children's rows, or gives them back.
    if (this.#options.rootsOnly && item?.object.metadata.uid !== old?.object.metadata.uid) {
      for (const owner of [old, item]) if (owner) affected.push(...tree.childrenOf(owner));
    }
    for (const each of new Set(affected)) if (this.#items.get(each.key) === each) this.#update(each);
  }

  #update(item: Followed): void {
    const { shows = () => true } = this.#options;
    const row = this.#rowOf(item);
    if (row && shows(row)) {
      this.#shown.add(item.key);
      this.#listener.changed({ ...row, descendants: () => this.#descendantsOf(item) });
    } else if (this.#shown.delete(item.key)) this.#listener.withdrawn(item.key, row);
  }

  #rowOf(item: Followed): Followed | undefined {
    const hasRow = this.#options.rootsOnly ? this.#tree.rootOf(item) === item : !item.isDescendant;
    return hasRow ? this.#tree.folded(item, serverNow()) : undefined;
  }

  #descendantsOf(owner: Followed): Followed[] {
    const found = new Set([owner]);
    for (const each of found) for (const child of this.#tree.childrenOf(each)) found.add(child);
    return [...found].slice(1);
  }
}
