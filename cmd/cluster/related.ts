// Reads the objects that others link to. Each request is made once, and what is refused is reported, not thrown.

import pLimit from "p-limit";
import { indexWarnings } from "../../lib/explain/causes/events.ts";
import { getOrCreate } from "../../lib/json/get-or-create.ts";
import { type KubeObject, objectKey } from "../../lib/json/object.ts";
import { isStatus } from "../../lib/kube/errors.ts";
import { objectPath, type ResourceType, resourceName } from "../../lib/kube/resource.ts";
import {
  keyOf,
  type Listing,
  type Lookup,
  type ObjectId,
  type ObjectReader,
  type Reference,
  stubOf,
  type TypeName,
} from "../../lib/status/related.ts";
import {
  assumedType,
  childSelector,
  childTypes,
  findType,
  isOwnedBy,
  knownChildKinds,
  targetOf,
} from "../../lib/status/well-known-types.ts";
import type { Session } from "../kubectl/session.ts";
import { concernsOneRead, isForbidden } from "./operators.ts";

type ReadLimits = { requests: number; objectsInList: number };

type ListQuery = { namespace?: string; labelSelector?: string; fieldSelector?: string };

const CONCURRENT_REQUESTS = 12;
// Past this many names of one type in a namespace, one list is quicker. So is one of the cluster, past as many namespaces.
const MAX_GETS = 4;
const EVENT_TYPE = assumedType("v1", "Event");
// A row of a Table has a Secret's name and type. Even its metadata may hold its data, in kubectl's annotation.
const WITHOUT_CONTENT = {
  accept: "application/json;as=Table;g=meta.k8s.io;v=v1",
  query: { includeObject: "None" },
};

export class RelatedObjects implements ObjectReader {
  readonly #session: Session;
  readonly #limits: ReadLimits;
  readonly #limit = pLimit(CONCURRENT_REQUESTS);
  readonly #lookups = new Map<string, Promise<Lookup>>();
  readonly #lists = new Map<string, Promise<Listing & { byName: Map<string, KubeObject> }>>();
  readonly #warnings = new Map<string, Promise<(object: KubeObject) => KubeObject[]>>();
  #types?: Promise<ResourceType[]>;
  #freshTypes?: Promise<ResourceType[]>;
  #requests = 0;

  constructor(session: Session, limits: ReadLimits = { requests: Infinity, objectsInList: Infinity }) {
    this.#session = session;
    this.#limits = limits;
  }

  /** Takes in an object that was read already, so that one answer cannot contradict another. */
  know(lookup: Lookup): void {
    this.#lookups.set(keyOf(lookup.id), Promise.resolve(lookup));
  }

  async get(references: Reference[]): Promise<(Lookup | undefined)[]> {
    const types = await Promise.all(references.map((reference) => this.typeOf(reference)));
    const targets = references.map((reference, index) => {
      const type = types[index];
      return type && { type, id: targetOf(reference, type) };
    });
    // The names that are wanted, by type and namespace.
    const wanted = new Map<ResourceType, Map<string | undefined, Set<string>>>();
    for (const { type, id } of targets.filter((target) => target !== undefined)) {
      const names = getOrCreate(wanted, type, () => new Map());
      getOrCreate(names, id.namespace, () => new Set()).add(id.name);
    }
    return Promise.all(
      targets.map((target) => {
        if (!target) return undefined;
        const { type, id } = target;
        const names = wanted.get(type);
        const scopes = [
          ...((names?.size ?? 0) > MAX_GETS ? [undefined] : []),
          ...((names?.get(id.namespace)?.size ?? 0) > MAX_GETS ? [id.namespace] : []),
        ];
        return getOrCreate(this.#lookups, keyOf(id), () => this.#lookUp(type, id, scopes));
      }),
    );
  }

  /** The cached catalogue may be older than the CRD of a kind that is named outright. */
  async typeOf(name: TypeName & { from?: KubeObject }): Promise<ResourceType | undefined> {
    const type = findType(name, await this.#allTypes(), name.from);
    if (type || name.guessed) return type;
    const discovery = await this.#session.discovery();
    this.#freshTypes ??= discovery.refresh().then(() => discovery.all());
    return findType(name, await this.#freshTypes, name.from);
  }

  async children(owner: KubeObject): Promise<Listing> {
    const query = { namespace: owner.metadata.namespace, labelSelector: childSelector(owner) };
    const types = childTypes(owner, await this.#allTypes());
    const lists = await Promise.all(types.map((type) => this.#list(type, query)));
    return {
      objects: lists.flatMap(({ objects }) => objects.filter((child) => isOwnedBy(child, owner))),
      // A kind that was only a guess is not worth a warning.
      unread: knownChildKinds(owner) ? lists.flatMap(({ unread }) => unread) : [],
    };
  }

  async list(name: TypeName, namespace?: string): Promise<Listing> {
    const type = await this.typeOf(name);
    return type ? this.#list(type, { namespace }) : { objects: [], unread: [] };
  }

  async warnings(object: KubeObject): Promise<KubeObject[]> {
    // Events about cluster-scoped objects go to `default`.
    const { namespace = "default" } = object.metadata;
    const about = await getOrCreate(this.#warnings, namespace, async () =>
      indexWarnings((await this.#list(EVENT_TYPE, { namespace, fieldSelector: "type=Warning" })).objects),
    );
    return about(object);
  }

  #allTypes(): Promise<ResourceType[]> {
    this.#types ??= this.#session.discovery().then((discovery) => discovery.all());
    return this.#types;
  }

  /** `scopes` are the lists to try first. Whoever may not list may still get. */
  async #lookUp(type: ResourceType, id: ObjectId, scopes: (string | undefined)[]): Promise<Lookup> {
    for (const namespace of scopes) {
      const { byName, unread } = await this.#list(type, { namespace });
      const object = byName.get(objectKey(id));
      if (object) return { result: "found", id, object };
      if (unread.length === 0) return { result: "absent", id };
    }
    if (type.namespaced && !id.namespace) {
      return { result: "unread", id, why: `the namespace of ${id.kind} "${id.name}" is not known` };
    }
    const client = await this.#session.client();
    try {
      const object = await this.#request(async () => {
        if (!isSecret(type)) return client.get(type, id);
        await client.request({ path: objectPath(type, id), ...WITHOUT_CONTENT });
        return stubOf(id);
      });
      return object ? { result: "found", id, object } : { result: "absent", id };
    } catch (error) {
      if (isSecret(type) && isStatus(error, 404)) return { result: "absent", id };
      return { result: "unread", id, why: whyUnread(error, type, id.namespace) };
    }
  }

  #list(type: ResourceType, query: ListQuery): Promise<Listing & { byName: Map<string, KubeObject> }> {
    return getOrCreate(this.#lists, JSON.stringify([resourceName(type), query]), async () => {
      const { objects, unread } = await this.#readPages(type, query);
      const byName = new Map(objects.map((each) => [objectKey(each.metadata), each]));
      return { objects, unread, byName };
    });
  }

  async #readPages(type: ResourceType, query: ListQuery): Promise<Listing> {
    if (isSecret(type)) return { objects: [], unread: ["Secrets are never listed"] };
    const client = await this.#session.client();

    const objects: KubeObject[] = [];
    try {
      return await this.#request(async () => {
        for await (const { items } of client.pages(type, query)) {
          if (objects.push(...items) < this.#limits.objectsInList) continue;
          return { objects, unread: [`it read only the first ${objects.length} ${type.plural}`] };
        }
        return { objects, unread: [] };
      });
    } catch (error) {
      return { objects, unread: [whyUnread(error, type, query.namespace)] };
    }
  }

  #request<T>(send: () => Promise<T>): Promise<T> {
    const { requests } = this.#limits;
    if (++this.#requests > requests) throw new OverLimit(`it stopped after ${requests} requests`);
    return this.#limit(send);
  }
}

class OverLimit extends Error {}

/** Throws an error that is not about this one read, such as an expired login. */
export function whyUnread(error: unknown, type: ResourceType, namespace?: string): string {
  if (error instanceof OverLimit) return error.message;
  if (!concernsOneRead(error)) throw error;
  const what = `${type.plural}${namespace ? ` in ${namespace}` : ""}`;
  return isForbidden(error) ? `you may not read ${what}` : `${what} cannot be read (${error.message})`;
}

function isSecret({ group, kind }: ResourceType): boolean {
  return group === "" && kind === "Secret";
}
