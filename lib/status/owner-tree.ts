import { getOrCreate } from "../json/get-or-create.ts";
import { unmasked } from "../masker/masker.ts";
import { objectName } from "../text/words.ts";
import type { Assessed, Assessment } from "./assess.ts";
import { isBroken, isStuck } from "./attention.ts";
import { mainOwnerOf } from "./children.ts";
import { repeatedEvictions } from "./pod-fault.ts";
import { text } from "./signals.ts";

/** Objects arranged by their ownerReferences, so that an owner's row can stand for all that it owns. */
export class OwnerTree<Item extends Assessed> {
  /** Both by uid. */
  readonly #items = new Map<string, Item>();
  readonly #children = new Map<string, Set<Item>>();

  add(item: Item): void {
    this.#items.set(uidOf(item), item);
    const owner = ownerUid(item);
    if (owner) getOrCreate(this.#children, owner, () => new Set()).add(item);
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
    return this.ownersOf(item).at(-1) ?? item;
  }

  /** Its owner, then that one's, and so on up to its root. */
  ownersOf(item: Item): Item[] {
    const owners: Item[] = [];
    for (let last = item; ; ) {
      const owner = last.tracker ? undefined : this.#items.get(ownerUid(last) ?? "");
      if (!owner) return owners;
      if (owner === item || owners.includes(owner)) return [];
      owners.push(owner);
      last = owner;
    }
  }

  /** The item with the health of what it stands for: Degraded if any of that is broken, or Progressing if any is stuck. */
  folded(root: Item, now: number): Item {
    const own = root.assessment.health;
    const broken = this.#deepest(root, root, isBroken, now);
    const isSlow = (child: Assessment): boolean => child.state === "Applying" && isStuck(child, now);
    const settled = own.health === "Healthy" || own.health === null;
    const troubled = broken.length === 0 && settled ? this.#deepest(root, root, isSlow, now) : broken;
    const [first] = troubled;
    if (!first) return root;

    const { why, since, health } = first.assessment;
    const others = troubled.length > 1 ? ` and ${troubled.length - 1} more` : "";
    const words =
      health.health === "Degraded" && first.assessment.state !== "Failed" ? first.mask.text(health.why) : why;
    const folded = {
      health: broken.length > 0 ? ("Degraded" as const) : ("Progressing" as const),
      why: unmasked(`${objectName(first.object)}${others}: ${words}`),
      since: own.health === "Degraded" ? own.since : (health.health === "Degraded" && health.since) || since,
    };
    return { ...root, assessment: { ...root.assessment, health: folded } };
  }

  /** The deepest such objects. One that has ended counts only as the newest of its kind, as a CronJob's last Job. */
  #deepest(owner: Item, root: Item, matches: (child: Assessment) => boolean, now: number): Item[] {
    if (isFinal(owner) || !this.#children.has(uidOf(owner))) return [];
    const children = this.childrenOf(owner).filter((child) => child !== root && !child.tracker);
    const newest = new Map<string, string>();
    for (const { object } of children) {
      const { creationTimestamp = "" } = object.metadata;
      if (creationTimestamp > (newest.get(object.kind) ?? "")) newest.set(object.kind, creationTimestamp);
    }
    const evicted = new Set(
      repeatedEvictions(
        children.filter(isFinal).map(({ object }) => object),
        now,
      ),
    );
    // An owner that says it is well has got over what ended. A CronJob says nothing of its runs.
    const { state, health } = owner.assessment;
    const isOver = state === "Applied" && health.health === "Healthy" && owner.object.kind !== "CronJob";
    return children.flatMap((child) => {
      const { kind, metadata } = child.object;
      const isPast = isFinal(child) && (isOver || metadata.creationTimestamp !== newest.get(kind));
      if (metadata.deletionTimestamp || (isPast && !evicted.has(child.object))) return [];
      const deeper = this.#deepest(child, root, matches, now);
      return deeper.length > 0 ? deeper : matches(child.assessment) ? [child] : [];
    });
  }
}

function isFinal({ assessment }: Assessed): boolean {
  return assessment.inference.code === "Final";
}

function uidOf({ object }: Assessed): string {
  return object.metadata.uid ?? `${object.metadata.namespace}/${objectName(object, true)}`;
}

function ownerUid({ object }: Assessed): string | undefined {
  return text(mainOwnerOf(object), "uid");
}
