import { getOrCreate } from "../../json/get-or-create.ts";
import { field } from "../../json/json.ts";
import { joinApiVersion, type KubeObject, splitApiVersion } from "../../json/object.ts";
import {
  groupKind,
  idOf,
  keyOf,
  type Listing,
  type Lookup,
  type ObjectReader,
  type Reference,
  type TypeName,
} from "../../status/related.ts";
import { listOf, text } from "../../status/signals.ts";
import {
  assumedType,
  findType,
  isCalled,
  isOwnedBy,
  type ResourceType,
  targetOf,
} from "../../status/well-known-types.ts";
import { indexWarnings, isEvent } from "./events.ts";
import { messagesOf, notFoundIn } from "./messages.ts";

type Logs = {
  get(name: { namespace?: string; pod?: string; container: string; previous: boolean }): string | undefined;
};

/** What messages often name, and a saved incident often lacks. */
const BUILT_IN_TYPES = [
  ...["Secret", "ConfigMap", "ServiceAccount", "PersistentVolumeClaim", "Service"].map((kind) =>
    assumedType("v1", kind),
  ),
  assumedType("v1", "Namespace", false),
  assumedType("apps/v1", "Deployment"),
  assumedType("storage.k8s.io/v1", "StorageClass", false),
];

/** Reads among saved objects. One that is not there may just not have been saved, unless a message says "not found". */
export class SavedObjects implements ObjectReader {
  readonly objects: KubeObject[];
  readonly #logs?: Logs;
  readonly #byKey = new Map<string, KubeObject>();
  readonly #byOwnerName = new Map<string | undefined, Set<KubeObject>>();
  /** By name. */
  readonly #notFound = new Map<string, Reference[]>();
  readonly #types: ResourceType[];
  readonly #warnings: (object: KubeObject) => KubeObject[];

  constructor(objects: KubeObject[], logs?: Logs) {
    this.objects = objects;
    this.#logs = logs;
    const types = new Map<string, ResourceType>();
    for (const object of objects) {
      for (const missing of notFoundIn(messagesOf(object, isEvent(object) ? [object] : []), object)) {
        getOrCreate(this.#notFound, missing.name, () => []).push(missing);
      }
      if (isEvent(object)) continue;
      this.#byKey.set(keyOf(idOf(object)), object);
      types.set(
        groupKind(object),
        assumedType(object.apiVersion, object.kind, Boolean(object.metadata.namespace)),
      );
      for (const owner of listOf(field(object.metadata, "ownerReferences"))) {
        getOrCreate(this.#byOwnerName, text(owner, "name"), () => new Set()).add(object);
      }
    }
    this.#types = [...types.values(), ...BUILT_IN_TYPES];
    this.#warnings = indexWarnings(objects.filter(isEvent));
  }

  lookUp(reference: Reference): Lookup | undefined {
    const type = findType(reference, this.#types, reference.from) ?? unsavedType(reference);
    if (!type) return undefined;
    const id = targetOf(reference, type);
    const object = this.#byKey.get(keyOf(id));
    if (object) return { result: "found", id, object };
    const isMissing = this.#notFound
      .get(id.name)
      ?.some(
        ({ kinds: [kind = ""], from }) =>
          isCalled(type, kind) && from.metadata.namespace === reference.from.metadata.namespace,
      );
    return isMissing ? { result: "absent", id } : undefined;
  }

  async get(references: Reference[]): Promise<(Lookup | undefined)[]> {
    return references.map((reference) => this.lookUp(reference));
  }

  async children(owner: KubeObject): Promise<Listing> {
    const candidates = [...(this.#byOwnerName.get(owner.metadata.name) ?? [])];
    return { objects: candidates.filter((child) => isOwnedBy(child, owner)), unread: [] };
  }

  async list(name: TypeName, namespace?: string): Promise<Listing> {
    const type = findType(name, this.#types);
    const objects = [...this.#byKey.values()].filter(
      (object) =>
        groupKind(object) === `${type?.group}/${type?.kind}` &&
        (!namespace || object.metadata.namespace === namespace),
    );
    return { objects, unread: [] };
  }

  async warnings(object: KubeObject): Promise<KubeObject[]> {
    return this.#warnings(object);
  }

  /** The end of a container's log, not masked. Undefined if it was not saved. */
  async log(pod: KubeObject, container: string, { previous = false } = {}): Promise<string | undefined> {
    return this.#logs?.get({
      namespace: pod.metadata.namespace,
      pod: pod.metadata.name,
      container,
      previous,
    });
  }
}

/** Only a field gives the kind as it is spelt. The version is the referrer's, or else taken to be v1. */
function unsavedType({ from, kinds: [kind], group, field }: Reference): ResourceType | undefined {
  if (!kind || !field) return undefined;
  const home = splitApiVersion(from.apiVersion);
  const isOwnGroup = group === undefined || group === home.group;
  return assumedType(isOwnGroup ? from.apiVersion : joinApiVersion({ group, version: "v1" }), kind);
}
