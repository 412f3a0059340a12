import { matchesSelector } from "../../api/scope.ts";
import { getOrCreate } from "../../json/get-or-create.ts";
import { indexBy } from "../../json/index-by.ts";
import { field } from "../../json/json.ts";
import { joinApiVersion, type KubeObject, splitApiVersion } from "../../json/object.ts";
import { isOwnedBy } from "../../status/children.ts";
import {
  groupKind,
  type Listing,
  type ListQuery,
  type Lookup,
  type ObjectId,
  type ObjectReader,
  type Reference,
  type TypeName,
  writesOf,
} from "../../status/related.ts";
import { listOf, text } from "../../status/signals.ts";
import {
  assumedType,
  findType,
  isCalled,
  type ResourceType,
  targetOf,
} from "../../status/well-known-types.ts";
import { indexWarnings, isEvent } from "./events.ts";
import { messagesOf, notFoundIn } from "./messages.ts";

type Logs = {
  get(name: { namespace?: string; pod?: string; container: string; previous: boolean }): string | undefined;
};

/** By a label's key, and then its value. */
type LabelIndex = Map<string, Map<string | undefined, KubeObject[]>>;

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
  readonly #byOwnerName = new Map<string | undefined, KubeObject[]>();
  /** By type, and then by namespace. The empty namespace has all of the type. */
  readonly #lists = new Map<string, Map<string, KubeObject[]>>();
  /** These two index a list once it is searched. In a big cluster, most lists never are. */
  readonly #byName = new Map<KubeObject[], Map<string | undefined, KubeObject>>();
  readonly #byLabel = new Map<KubeObject[], LabelIndex>();
  /** By name. */
  #missing?: Map<string, Reference[]>;
  readonly #types: ResourceType[];
  readonly #warnings: (object: KubeObject) => KubeObject[];

  constructor(objects: KubeObject[], logs?: Logs) {
    this.objects = objects;
    this.#logs = logs;
    const types = new Map<string, ResourceType>();
    for (const object of objects) {
      const [type, { namespace }] = [groupKind(object), object.metadata];
      getOrCreate(types, type, () => assumedType(object.apiVersion, object.kind, Boolean(namespace)));
      const lists = getOrCreate(this.#lists, type, () => new Map());
      for (const scope of namespace ? [namespace, ""] : [""])
        getOrCreate(lists, scope, () => []).push(object);
      if (isEvent(object)) continue;
      for (const owner of listOf(field(object.metadata, "ownerReferences"))) {
        getOrCreate(this.#byOwnerName, text(owner, "name"), () => []).push(object);
      }
    }
    this.#types = [...types.values(), ...BUILT_IN_TYPES];
    this.#warnings = indexWarnings(objects.filter(isEvent));
  }

  lookUp(reference: Reference): Lookup | undefined {
    const type = findType(reference, this.#types, reference.from) ?? unsavedType(reference);
    if (!type) return undefined;
    const id = targetOf(reference, type);
    const object = this.#find(id);
    if (object) return { result: "found", id, object };
    const isMissing = this.#notFound()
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
    const candidates = [...new Set(this.#byOwnerName.get(owner.metadata.name))];
    return { objects: candidates.filter((child) => isOwnedBy(child, owner)), unread: [] };
  }

  async list(name: TypeName, namespace?: string, query: ListQuery = {}): Promise<Listing> {
    const type = findType(name, this.#types);
    const all = this.#lists.get(`${type?.group}/${type?.kind}`)?.get(namespace ?? "");
    if (!all) return { objects: [], unread: [], unsaved: true };
    const { labels = "", fields = {}, except = {} } = query;
    const has = (object: KubeObject, [path, value]: [string, string]): boolean =>
      field(object, ...path.split(".")) === value;
    const objects = this.#narrowed(all, labels).filter(
      (object) =>
        matchesSelector(labels, object.metadata.labels) &&
        Object.entries(fields).every((pair) => has(object, pair)) &&
        !Object.entries(except).some((pair) => has(object, pair)),
    );
    return { objects, unread: [] };
  }

  async warnings(object: KubeObject): Promise<Listing> {
    return { objects: this.#warnings(object), unread: [] };
  }

  async writesTo(id: ObjectId): Promise<KubeObject | undefined> {
    const object = this.#find(id);
    return object && writesOf(object);
  }

  async log(pod: KubeObject, container: string, { previous = false } = {}): Promise<{ text?: string }> {
    const { namespace, name } = pod.metadata;
    return { text: this.#logs?.get({ namespace, pod: name, container, previous }) };
  }

  #find(id: ObjectId): KubeObject | undefined {
    const list = this.#lists.get(groupKind(id))?.get(id.namespace ?? "");
    if (!list) return undefined;
    const byName = getOrCreate(this.#byName, list, () =>
      indexBy(
        id.namespace ? list : list.filter(({ metadata }) => !metadata.namespace),
        ({ metadata }) => metadata.name,
      ),
    );
    return byName.get(id.name);
  }

  #notFound(): Map<string, Reference[]> {
    if (this.#missing) return this.#missing;
    this.#missing = new Map();
    for (const object of this.objects) {
      for (const missing of notFoundIn(messagesOf(object, isEvent(object) ? [object] : []), object))
        getOrCreate(this.#missing, missing.name, () => []).push(missing);
    }
    return this.#missing;
  }

  /** Those with the selector's rarest label. Without this, each Service would be compared with each pod. */
  #narrowed(objects: KubeObject[], selector: string): KubeObject[] {
    const pairs = selector.match(/(?<=^|,)[\w./-]+=[\w.-]*(?=,|$)/g);
    if (!pairs) return objects;
    const byLabel = getOrCreate(this.#byLabel, objects, () => indexLabels(objects));
    return pairs
      .map((pair) => pair.split("="))
      .map(([key = "", value]) => byLabel.get(key)?.get(value) ?? [])
      .reduce((a, b) => (b.length < a.length ? b : a));
  }
}

function indexLabels(objects: KubeObject[]): LabelIndex {
  const index: LabelIndex = new Map();
  for (const object of objects) {
    const { labels } = object.metadata;
    for (const key in labels) {
      const byValue = getOrCreate(index, key, () => new Map());
      getOrCreate(byValue, String(labels[key]), () => []).push(object);
    }
  }
  return index;
}

/** Only a field gives the kind as it is spelt. The version is the referrer's, or else taken to be v1. */
function unsavedType({ from, kinds: [kind], group, field }: Reference): ResourceType | undefined {
  if (!kind || !field) return undefined;
  const home = splitApiVersion(from.apiVersion);
  const isOwnGroup = group === undefined || group === home.group;
  return assumedType(isOwnGroup ? from.apiVersion : joinApiVersion({ group, version: "v1" }), kind);
}
