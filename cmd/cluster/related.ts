// Reads the objects that others link to. Each request is made once, and what is refused is reported, not thrown.

import pLimit from "p-limit";
import { matchesSelector } from "../../lib/api/scope.ts";
import { indexWarnings } from "../../lib/explain/causes/events.ts";
import { getOrCreate } from "../../lib/json/get-or-create.ts";
import { field } from "../../lib/json/json.ts";
import { type KubeObject, objectKey } from "../../lib/json/object.ts";
import { isStatus, messageOf } from "../../lib/kube/errors.ts";
import { objectPath, type ResourceType, resourceName } from "../../lib/kube/resource.ts";
import { childSelector, childTypes, isOwnedBy, knownChildKinds } from "../../lib/status/children.ts";
import {
  idOf,
  keyOf,
  type Listing,
  type ListQuery,
  type Lookup,
  type ObjectId,
  type ObjectReader,
  type Reference,
  stubOf,
  type TypeName,
  writesOf,
} from "../../lib/status/related.ts";
import { assumedType, findType, targetOf } from "../../lib/status/well-known-types.ts";
import { objectName } from "../../lib/text/words.ts";
import type { Session } from "../kubectl/session.ts";
import { concernsOneRead, isForbidden } from "./operators.ts";

type ReadLimits = { requests: number; objectsInList: number };

/** `most` stops after one page of that size. */
type PageQuery = { namespace?: string; labelSelector?: string; fieldSelector?: string; most?: number };

/** `isCut`: one of our own limits ended it. */
type Read = Listing & { isCut?: boolean };

const CONCURRENT_REQUESTS = 12;
// Past this many names of one type in a namespace, one list is quicker. So is one of the cluster, past as many namespaces.
const MAX_GETS = 4;
const MAX_SELECTORS = 8;
const SAMPLE_SIZE = 10;
const EVENTS_IN_A_PAGE = 500;
// A Java program's last error is several stack traces long.
const LOG_LINES = 400;
const LOG_BYTES = 256 * 1024;
// A kubelet that is down does not refuse: it lets the request hang.
const LOG_TIMEOUT_MS = 3000;
const EVENT_TYPE = assumedType("v1", "Event");
const POD_TYPE = assumedType("v1", "Pod");
const METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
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
  readonly #lists = new Map<string, Promise<Read & { byName: Map<string, KubeObject> }>>();
  readonly #selectors = new Map<string, Set<string>>();
  readonly #warnings = new Map<Listing, (object: KubeObject) => KubeObject[]>();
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
    const { namespace } = owner.metadata;
    const labels = childSelector(owner);
    const types = childTypes(owner, await this.#allTypes());
    const lists = await Promise.all(types.map((type) => this.#select(type, namespace, labels)));
    return {
      objects: lists.flatMap(({ objects }) => objects.filter((child) => isOwnedBy(child, owner))),
      // A kind that was only a guess, and may not be read, is not worth a warning. A limit always is.
      unread: lists.flatMap(({ unread, isCut }) => (knownChildKinds(owner) || isCut ? unread : [])),
    };
  }

  async list(name: TypeName, namespace?: string, query: ListQuery = {}): Promise<Listing> {
    const type = await this.typeOf(name);
    if (!type) return { objects: [], unread: [] };
    const fieldSelector = [...terms(query.fields, "="), ...terms(query.except, "!=")].join(",") || undefined;
    if (!fieldSelector && !query.sample) return this.#select(type, namespace, query.labels);
    const most = query.sample ? SAMPLE_SIZE : undefined;
    return this.#list(type, { namespace, labelSelector: query.labels, fieldSelector, most });
  }

  /** One page has all the warnings of most namespaces. Where it has not, the server picks out each object's. */
  async warnings(object: KubeObject): Promise<Listing> {
    // Events about cluster-scoped objects go to `default`.
    const { namespace = "default", name = "" } = object.metadata;
    const fieldSelector = "type=Warning";
    const page = await this.#list(EVENT_TYPE, { namespace, fieldSelector, most: EVENTS_IN_A_PAGE });
    const own = terms({ "involvedObject.kind": object.kind, "involvedObject.name": name }, "=");
    const list = page.isCut
      ? await this.#list(EVENT_TYPE, { namespace, fieldSelector: [fieldSelector, ...own].join(",") })
      : page;
    const about = getOrCreate(this.#warnings, list, () => indexWarnings(list.objects));
    return { objects: about(object), unread: list.unread };
  }

  async writesTo(id: ObjectId): Promise<KubeObject | undefined> {
    const client = await this.#session.client();
    const path = objectPath(assumedType(id.apiVersion, id.kind), id);
    try {
      const answer = await this.#request(() => client.request({ path, accept: METADATA_ONLY }));
      return writesOf({ ...stubOf(id), metadata: field(answer, "metadata") as KubeObject["metadata"] });
    } catch (error) {
      if (error instanceof OverLimit || concernsOneRead(error)) return undefined;
      throw error;
    }
  }

  async log(
    pod: KubeObject,
    container: string,
    { previous }: { previous: boolean },
  ): ReturnType<ObjectReader["log"]> {
    const client = await this.#session.client();
    const { namespace } = pod.metadata;
    const read = (tailLines: number): Promise<Buffer> =>
      this.#request(() =>
        client.requestBytes({
          path: objectPath(POD_TYPE, idOf(pod), "log"),
          query: { container, previous, tailLines, limitBytes: LOG_BYTES },
          accept: "*/*",
          signal: AbortSignal.timeout(LOG_TIMEOUT_MS),
        }),
      );
    try {
      const bytes = await read(LOG_LINES);
      // The server cuts off the end, which is the part that matters.
      const text = (bytes.length < LOG_BYTES ? bytes : await read(LOG_LINES / 20)).toString();
      // The kubelet answers so once the container has been removed.
      return /^(unable to retrieve container logs|failed to try resolving symlinks)/.test(text)
        ? {}
        : { text };
    } catch (error) {
      // There is no such run of the container.
      if (isStatus(error, 400) || isStatus(error, 404)) return {};
      if (isForbidden(error)) return { unread: `you may not read pods/log in ${namespace}` };
      return { unread: `the log of ${objectName(pod)} cannot be read (${messageOf(error)})` };
    }
  }

  /** By the selector, until so many have been asked for that one list of the namespace is quicker. */
  async #select(type: ResourceType, namespace?: string, labelSelector?: string): Promise<Read> {
    if (!labelSelector) return this.#list(type, { namespace });
    const asked = getOrCreate(this.#selectors, `${resourceName(type)} ${namespace}`, () => new Set());
    if (asked.size < MAX_SELECTORS) asked.add(labelSelector);
    const whole = asked.has(labelSelector) ? undefined : await this.#list(type, { namespace });
    if (!whole || whole.isCut) return this.#list(type, { namespace, labelSelector });
    const objects = whole.objects.filter(({ metadata }) => matchesSelector(labelSelector, metadata.labels));
    return { ...whole, objects };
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

  #list(type: ResourceType, query: PageQuery): Promise<Read & { byName: Map<string, KubeObject> }> {
    return getOrCreate(this.#lists, JSON.stringify([resourceName(type), query]), async () => {
      const read = await this.#readPages(type, query);
      return { ...read, byName: new Map(read.objects.map((each) => [objectKey(each.metadata), each])) };
    });
  }

  async #readPages(type: ResourceType, { most, ...query }: PageQuery): Promise<Read> {
    if (isSecret(type)) return { objects: [], unread: ["Secrets are never listed"] };
    const client = await this.#session.client();

    const objects: KubeObject[] = [];
    try {
      return await this.#request(async () => {
        for await (const { items } of client.pages(type, { ...query, limit: most })) {
          if (objects.push(...items) < (most ?? this.#limits.objectsInList)) continue;
          const where = query.namespace ? ` in ${query.namespace}` : "";
          return {
            objects,
            unread: [`it read only the first ${objects.length} ${type.plural}${where}`],
            isCut: true,
          };
        }
        return { objects, unread: [] };
      });
    } catch (error) {
      return {
        objects,
        unread: [whyUnread(error, type, query.namespace)],
        isCut: error instanceof OverLimit,
      };
    }
  }

  #request<T>(send: () => Promise<T>): Promise<T> {
    const { requests } = this.#limits;
    if (++this.#requests > requests) throw new OverLimit(`it stopped after ${requests} requests`);
    return this.#limit(send);
  }
}

function terms(values: Record<string, string> = {}, sign: string): string[] {
  return Object.entries(values).map(([path, value]) => `${path}${sign}${value.replace(/[\\,=]/g, "\\$&")}`);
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
