import type { KubeObject } from "../../json/object.ts";
import { knownChildKinds } from "../../status/children.ts";
import {
  foundObject,
  type Listing,
  type ListQuery,
  type Lookup,
  type ObjectId,
  type ObjectReader,
  type Reference,
  type TypeName,
} from "../../status/related.ts";
import { assumedType, type ResourceType } from "../../status/well-known-types.ts";
import { referenceTo } from "./references.ts";
import { SavedObjects } from "./saved.ts";

export type Kept = {
  objects: KubeObject[];
  /** Whether all that the object owns is among `objects`. */
  hasChildrenOf(owner: KubeObject): boolean;
  /** Whether all of the type's objects in that namespace, or in the cluster, are. */
  hasAll(type: ResourceType, namespace?: string): boolean;
  isOutline(object: KubeObject): boolean;
};

/** Their outlines have all that a search reads. */
const WHOLE_ENOUGH = ["Service", "Node", "PersistentVolumeClaim"];

/** Answers from the objects that a command has listed already, and asks the cluster only for the rest. */
export class SurveyedObjects implements ObjectReader {
  readonly #kept: Kept;
  readonly #cluster: ObjectReader;
  #index?: SavedObjects;

  constructor(kept: Kept, cluster: ObjectReader) {
    this.#kept = kept;
    this.#cluster = cluster;
  }

  get #saved(): SavedObjects {
    this.#index ??= new SavedObjects(this.#kept.objects);
    return this.#index;
  }

  async get(references: Reference[]): Promise<(Lookup | undefined)[]> {
    const known = references.map((reference) => {
      // Without a group, the name may fit a type that was not listed better.
      const lookup = reference.group === undefined ? undefined : this.#saved.lookUp(reference);
      const object = foundObject(lookup);
      return object && (!this.#kept.isOutline(object) || WHOLE_ENOUGH.includes(object.kind))
        ? lookup
        : undefined;
    });
    const others = await this.#cluster.get(references.filter((_, index) => !known[index]));
    return known.map((lookup) => lookup ?? others.shift());
  }

  async children(owner: KubeObject): Promise<Listing> {
    // A deletion may wait for kinds that are not listed.
    if (owner.metadata.deletionTimestamp || !this.#kept.hasChildrenOf(owner))
      return this.#cluster.children(owner);
    const { objects } = await this.#saved.children(owner);
    const kinds = knownChildKinds(owner);
    // Its children may not have been listed for lack of a right, which asking again brings out.
    if (kinds?.length && objects.length === 0 && !this.#kept.isOutline(owner))
      return this.#cluster.children(owner);
    if (kinds) return { objects, unread: [] };
    // An operator's messages may quote a child's password, and masking needs the whole child to know it.
    const wholes = await this.get(objects.map(referenceTo));
    return { objects: objects.map((child, index) => foundObject(wholes[index]) ?? child), unread: [] };
  }

  async list(name: TypeName, namespace?: string, query?: ListQuery): Promise<Listing> {
    const {
      kinds: [kind = ""],
      group,
    } = name;
    const type = assumedType(group ? `${group}/v1` : "v1", kind);
    if (!query?.outlines || !this.#kept.hasAll(type, namespace))
      return this.#cluster.list(name, namespace, query);
    const { objects } = await this.#saved.list(name, namespace, query);
    return { objects, unread: [] };
  }

  warnings(object: KubeObject): Promise<Listing> {
    return this.#cluster.warnings(object);
  }

  writesTo(id: ObjectId): Promise<KubeObject | undefined> {
    return this.#cluster.writesTo(id);
  }

  log(pod: KubeObject, container: string, which: { previous: boolean }): ReturnType<ObjectReader["log"]> {
    return this.#cluster.log(pod, container, which);
  }
}
