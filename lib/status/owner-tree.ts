import { unmasked } from "../secrets/masker.ts";
import type { Assessed } from "./assess.ts";
import { isBroken } from "./attention.ts";
import { text } from "./profiles/signals.ts";
import { objectName } from "./words.ts";

/** Objects arranged by their ownerReferences, so that an owner's row can stand for all that it owns. */
export class OwnerTree<Item extends Assessed> {
  /** Both by uid. */
  readonly #items = new Map<string, Item>();
  readonly #children = new Map<string, Set<Item>>();

  add(item: Item): void {
    this.#items.set(uidOf(item), item);
    const owner = ownerUid(item);
    if (owner) this.#children.set(owner, (this.#children.get(owner) ?? new Set()).add(item));
  }

  remove(item: Item): void {
    if (this.#items.get(uidOf(item)) === item) this.#items.delete(uidOf(item));
    const siblings = this.#children.get(ownerUid(item) ?? "");
    if (siblings?.delete(item) && siblings.size === 0) this.#children.delete(ownerUid(item) ?? "");
  }

  childrenOf(item: Item): Item[] {
    return [...(this.#children.get(uidOf(item)) ?? [])];
  }

  /** The item whose row stands for this one. A tracked object always has its own, as do owners of one another. */
  rootOf(item: Item): Item {
    const chain = new Set([item]);
    for (let root = item; ; ) {
      const owner = root.tracker ? undefined : this.#items.get(ownerUid(root) ?? "");
      if (!owner) return root;
      if (chain.has(owner)) return item;
      chain.add(owner);
      root = owner;
    }
  }

  /** The item, Degraded if something that it stands for is broken. */
  folded(root: Item): Item {
    const broken = this.#brokenBelow(root, root);
    const [first] = broken;
    if (!first) return root;
    const { state, why, since, health } = first.assessment;
    const others = broken.length > 1 ? ` and ${broken.length - 1} more` : "";
    const words = `${objectName(first.object)}${others}: ${state === "Failed" ? why : first.mask.text(health.why)}`;
    const own = root.assessment.health;
    const start = own.health === "Degraded" ? own.since : (health.since ?? since);
    return {
      ...root,
      assessment: { ...root.assessment, health: { health: "Degraded", why: unmasked(words), since: start } },
    };
  }

  /** The deepest broken objects. One that has ended counts only as the newest of its kind, as a CronJob's last Job. */
  #brokenBelow(owner: Item, root: Item): Item[] {
    if (hasEnded(owner)) return [];
    const children = this.childrenOf(owner).filter((child) => child !== root && this.rootOf(child) === root);
    const newest = new Map<string, string>();
    for (const { object } of children) {
      const { creationTimestamp = "" } = object.metadata;
      if (creationTimestamp > (newest.get(object.kind) ?? "")) newest.set(object.kind, creationTimestamp);
    }
    return children.flatMap((child) => {
      const { kind, metadata } = child.object;
      if (metadata.deletionTimestamp || (hasEnded(child) && metadata.creationTimestamp !== newest.get(kind)))
        return [];
      const deeper = this.#brokenBelow(child, root);
      return deeper.length > 0 ? deeper : isBroken(child.assessment) ? [child] : [];
    });
  }
}

function hasEnded({ assessment }: Assessed): boolean {
  return assessment.inference.code === "Final";
}

function uidOf({ object }: Assessed): string {
  return object.metadata.uid ?? `${object.metadata.namespace}/${objectName(object, true)}`;
}

/** Its controller, or else its first owner. */
function ownerUid({ object: { metadata } }: Assessed): string | undefined {
  const owners = metadata.ownerReferences ?? [];
  return text(owners.find(({ controller }) => controller) ?? owners[0], "uid");
}
