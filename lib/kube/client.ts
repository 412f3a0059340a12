import { field, type Json, type JsonObject, stringifyJson } from "../json/json.ts";
import { joinApiVersion, type KubeObject, type ObjectMeta } from "../json/object.ts";
import type { Scrub } from "../masker/server.ts";
import { pause } from "./deadline.ts";
import { isStatus, KubeError } from "./errors.ts";
import { badAnswer, inflated, parseAnswer } from "./http/response.ts";
import { listParts } from "./list-parts.ts";
import { collectionPath, type ObjectRef, objectPath, type ResourceType } from "./resource.ts";
import { type Query, type Transport, wasReset } from "./transport.ts";

type Abortable = { signal?: AbortSignal };

export type RequestOptions = Abortable & {
  method?: string;
  path: string;
  query?: Query;
  body?: unknown;
  accept?: string;
  contentType?: string;
  maxBytes?: number;
  /** Leave the answer as it came, for `inflated`. */
  compressed?: boolean;
  scrub?: Scrub;
};

type ListOptions = Abortable & {
  /** All namespaces when absent. */
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  /** The size of a page, not of the whole list. */
  limit?: number;
  /** A longer page is asked for again with fewer objects, as the server limits only their number. */
  maxPageBytes?: number;
  metadataOnly?: boolean;
};

export type WriteOptions = Abortable & {
  dryRun?: boolean;
  fieldManager?: string;
  strict?: boolean;
  scrub?: Scrub;
};
type ReplaceOptions = WriteOptions & { subresource?: string };
type PatchOptions = ReplaceOptions & { type: keyof typeof PATCH_TYPES; force?: boolean };
type DeleteOptions = Abortable & { preconditions?: { uid?: string; resourceVersion?: string } };

type Writable = { metadata: ObjectMeta };
type ListBody = { metadata?: { resourceVersion?: string; continue?: string }; items?: object[] | null };

const PATCH_TYPES = {
  merge: "application/merge-patch+json",
  json: "application/json-patch+json",
  apply: "application/apply-patch+yaml",
};
const METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
// kubectl's page size.
const PAGE_SIZE = 500;
// client-go's limit.
const MAX_RETRIES = 10;
// A reset comes from a connection that closed while idle. More than a few in a row mean an outage.
const MAX_RESET_RETRIES = 3;

/** The API of one cluster. An object with no namespace is taken to be in `namespace`, as by kubectl. */
export class KubeClient {
  readonly namespace: string;
  readonly server: string;
  readonly transport: Transport;

  constructor(transport: Transport, namespace: string) {
    this.transport = transport;
    this.server = transport.server;
    this.namespace = namespace;
  }

  /** `undefined` only when the server says that this very object is absent. A missing type throws. */
  async get<T = KubeObject>(
    type: ResourceType,
    ref: ObjectRef,
    { signal }: Abortable = {},
  ): Promise<T | undefined> {
    try {
      return (await this.#requestObject({ path: this.#path(type, ref), signal })) as T;
    } catch (error) {
      if (isAbsent(error, type, ref)) return undefined;
      throw error;
    }
  }

  /** One consistent snapshot, a page at a time. It throws a 410 if the snapshot expires midway. */
  async *pages<T = KubeObject>(
    type: ResourceType,
    options: ListOptions = {},
  ): AsyncIterable<{ items: T[]; resourceVersion: string }> {
    const { namespace, labelSelector, fieldSelector, limit = PAGE_SIZE, signal } = options;
    let next: string | undefined;
    for (let size = limit; ; ) {
      let page: ListBody;
      try {
        page = (await this.#requestObject({
          path: collectionPath(type, namespace),
          query: { labelSelector, fieldSelector, limit: size, continue: next },
          accept: options.metadataOnly ? METADATA_ONLY : undefined,
          maxBytes: size > 1 ? options.maxPageBytes : undefined,
          signal,
        })) as ListBody;
      } catch (error) {
        if (!(error instanceof KubeError) || error.reason !== "TooLarge") throw error;
        size = Math.ceil(size / 8);
        continue;
      }
      next = page.metadata?.continue;
      yield {
        items: typed<T>(page.items ?? [], type),
        resourceVersion: page.metadata?.resourceVersion ?? "",
      };
      if (!next) return;
      size = Math.min(Math.ceil(size * 1.25), limit);
    }
  }

  /** The same objects, a few at a time, for a caller that keeps little of each. */
  async *parts(
    type: ResourceType,
    options: Omit<ListOptions, "maxPageBytes" | "metadataOnly"> = {},
  ): AsyncIterable<{ items: KubeObject[]; resourceVersion: string }> {
    const { namespace, labelSelector, fieldSelector, limit = PAGE_SIZE, signal } = options;
    const ask = (next?: string): Promise<Buffer> => {
      const query = { labelSelector, fieldSelector, limit, continue: next };
      const answer = this.requestBytes({
        path: collectionPath(type, namespace),
        query,
        signal,
        compressed: true,
      });
      // It is awaited only once the page before it has been read.
      answer.catch(() => {});
      return answer;
    };
    const parse = (text: string): JsonObject => parseAnswer(text, this.server);
    for (let page: Promise<Buffer> | undefined = ask(); page; ) {
      const chunks = inflated(await page, this.server);
      let metadata: ListBody["metadata"];
      page = undefined;
      for await (const part of listParts(chunks, parse)) {
        if ("items" in part) yield { items: typed(part.items, type), resourceVersion: "" };
        else metadata = (part.list as ListBody).metadata;
        // A built-in type's list starts with its metadata, so the server makes the next page while this one is read.
        if (metadata?.continue) page ??= ask(metadata.continue);
      }
      if (!metadata) throw badAnswer(this.server);
      yield { items: [], resourceVersion: metadata.resourceVersion ?? "" };
    }
  }

  async list<T = KubeObject>(type: ResourceType, options?: ListOptions): Promise<T[]> {
    const pages: T[][] = [];
    for await (const { items } of this.pages<T>(type, options)) pages.push(items);
    return pages.flat();
  }

  async create<T extends Writable = KubeObject>(
    type: ResourceType,
    object: T,
    options: WriteOptions = {},
  ): Promise<T> {
    const path = collectionPath(type, object.metadata.namespace || this.namespace);
    return this.#write("POST", path, object, options);
  }

  async replace<T extends Writable = KubeObject>(
    type: ResourceType,
    object: T,
    options: ReplaceOptions = {},
  ): Promise<T> {
    const { namespace, name = "" } = object.metadata;
    return this.#write("PUT", this.#path(type, { namespace, name }, options.subresource), object, options);
  }

  async patch<T = KubeObject>(
    type: ResourceType,
    ref: ObjectRef,
    body: unknown,
    options: PatchOptions,
  ): Promise<T> {
    return this.#write("PATCH", this.#path(type, ref, options.subresource), body, options);
  }

  /** False when the object was already gone. A failed precondition throws a 409. */
  async delete(
    type: ResourceType,
    ref: ObjectRef,
    { preconditions, signal }: DeleteOptions = {},
  ): Promise<boolean> {
    const body = { apiVersion: "v1", kind: "DeleteOptions", propagationPolicy: "Background", preconditions };
    try {
      await this.#requestObject({ method: "DELETE", path: this.#path(type, ref), body, signal });
      return true;
    } catch (error) {
      if (isAbsent(error, type, ref)) return false;
      throw error;
    }
  }

  /**
   * The API server's time in milliseconds, within about a second, whatever the local clock says or does.
   * It is the local time until the first answer, and an answer may correct it in either direction.
   */
  serverNow(): number {
    return this.transport.clock.now();
  }

  async request(options: RequestOptions): Promise<Json> {
    return parseAnswer((await this.requestBytes(options)).toString(), this.server);
  }

  async requestBytes(options: RequestOptions): Promise<Buffer> {
    const { method = "GET", path, query, maxBytes, compressed, scrub, signal } = options;
    const body = options.body === undefined ? undefined : stringifyJson(options.body);
    const headers = {
      accept: options.accept ?? "application/json",
      ...(body && { "content-type": options.contentType ?? "application/json" }),
    };
    // As in kubectl, the waits that the server asks for count towards the request's time limit.
    const giveUpAt = performance.now() + (this.transport.timeoutMs || Infinity);
    for (let retries = 0; ; retries++) {
      try {
        return await this.transport.bytes({
          method,
          path,
          query,
          headers,
          body,
          maxBytes,
          compressed,
          scrub,
          signal,
        });
      } catch (error) {
        const delay = retries < MAX_RETRIES ? retryDelay(error, method, retries) : undefined;
        if (delay === undefined || performance.now() + delay > giveUpAt) throw error;
        await pause(delay, signal);
      }
    }
  }

  /** Closes every connection, which fails the requests and watches that are using one. */
  close(): void {
    this.transport.close();
  }

  /** Refuses an answer with no metadata, so that a gateway's `{}` is not taken for an empty list or a successful write. */
  async #requestObject(options: RequestOptions): Promise<Json> {
    const answer = await this.request(options);
    if (!field(answer, "metadata")) throw badAnswer(this.server);
    return answer;
  }

  #path(type: ResourceType, { namespace, name }: ObjectRef, subresource?: string): string {
    return objectPath(type, { namespace: namespace || this.namespace, name }, subresource);
  }

  async #write<T>(method: string, path: string, body: unknown, options: Partial<PatchOptions>): Promise<T> {
    const query = {
      dryRun: options.dryRun ? "All" : undefined,
      fieldManager: options.fieldManager ?? (options.type === "apply" ? "kubectl-reconcile" : undefined),
      fieldValidation: options.strict ? "Strict" : undefined,
      force: options.force || undefined,
    };
    const contentType = options.type && PATCH_TYPES[options.type];
    const { scrub, signal } = options;
    return (await this.#requestObject({ method, path, query, body, contentType, scrub, signal })) as T;
  }
}

/** The items of a built-in type's list do not say what they are. */
function typed<T = KubeObject>(items: object[], type: ResourceType): T[] {
  const identity = { apiVersion: joinApiVersion(type), kind: type.kind };
  return items.map((item) => Object.assign({ ...identity }, item, identity) as T);
}

function isAbsent(error: unknown, type: ResourceType, ref: ObjectRef): boolean {
  if (!isStatus(error, 404)) return false;
  const { name, kind, group = "" } = error.details;
  return name === ref.name && kind === type.plural && group === type.group;
}

/** A write whose reply was lost may have happened, so only the server's own "try again" repeats one. */
function retryDelay(error: unknown, method: string, retries: number): number | undefined {
  if (!(error instanceof KubeError)) return undefined;
  if (method === "GET" && wasReset(error)) return retries < MAX_RESET_RETRIES ? retries * 100 : undefined;
  const seconds = error.details.retryAfterSeconds;
  const refused = error.status === 429 || error.status === 503 || (method === "GET" && error.status >= 500);
  return refused && seconds !== undefined ? seconds * 1000 : undefined;
}
