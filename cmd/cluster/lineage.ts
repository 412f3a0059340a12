import type { KubeObject } from "../../lib/json/object.ts";
import { mainOwnerOf } from "../../lib/status/children.ts";
import { text } from "../../lib/status/signals.ts";

/** Rules out objects that cannot descend from some owners, while their kinds are read one after another. */
export class Lineage {
  /** The uids of the owners, and of all that may descend from them. */
  readonly #admitted: Set<string | undefined>;

  constructor(owners: KubeObject[]) {
    this.#admitted = new Set(owners.map(({ metadata }) => metadata.uid));
  }

  /** `unread` are the kinds of which more may come. An owner of such a kind may yet turn out to be a descendant. */
  admit(object: KubeObject, unread: string[]): boolean {
    const owner = mainOwnerOf(object);
    if (!owner) return false;
    const mayDescend = this.#admitted.has(text(owner, "uid")) || unread.includes(text(owner, "kind") ?? "");
    if (mayDescend) this.#admitted.add(object.metadata.uid);
    return mayDescend;
  }
}
