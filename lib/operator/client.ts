import { stringifyJson } from "../json/json.ts";
import { objectKey } from "../json/object.ts";
import type { KubeClient, WriteOptions } from "../kube/client.ts";
import type { ConnectionFlags } from "../kube/config/settings.ts";
import { connect as connectKube } from "../kube/connect.ts";
import { Discovery } from "../kube/discovery/discovery.ts";
import type { KubeError } from "../kube/errors.ts";
import { inform } from "../kube/informer.ts";
import type { ObjectRef, ResourceType } from "../kube/resource.ts";
import { type KubeConfigLike, kubeconfigDocument } from "./kubeconfig.ts";
import { mayHaveRenamedField, type ObjectLike, toResource } from "./objects.ts";
import { type Kind, type ObjectOf, type Resource, Scheme, type Unstructured } from "./scheme.ts";

export type ClientOptions<Types> = Omit<ConnectionFlags, "kubeconfig"> & {
  /** A file, or a `KubeConfig` of @kubernetes/client-node. */
  kubeconfig?: string | KubeConfigLike;
  scheme?: Scheme<Types>;
  /** The operator's name: the user agent, and so the field manager of its writes. */
  name?: string;
};

/** All namespaces when `namespace` is absent. */
type Selection = { namespace?: string; labelSelector?: string };
type WatchOptions = Selection & { signal?: AbortSignal; onError?: (error: KubeError) => void };

/** Uses the kubeconfig as kubectl does, else the pod's ServiceAccount. */
export async function connect<Types = unknown>(options: ClientOptions<Types> = {}): Promise<Client<Types>> {
  const { scheme = new Scheme<Types>(), name = "operator", kubeconfig, ...flags } = options;
  const kube =
    typeof kubeconfig === "object"
      ? await connectKube(flags, { userAgent: name, config: kubeconfigDocument(kubeconfig) })
      : await connectKube({ ...flags, kubeconfig }, { userAgent: name });
  return new Client(kube, new Discovery(kube), scheme);
}

const deletions = new WeakSet<object>();

/** Whether `watch` yielded this object because it is gone, or no longer matches the selector. */
export function isDeleted(object: ObjectLike): boolean {
  return deletions.has(object);
}

/** Reads and writes any kind, with no cache. Objects arrive typed where the scheme has a type. */
export class Client<Types = unknown> {
  readonly #kube: KubeClient;
  readonly #discovery: Discovery;
  readonly #scheme: Scheme<Types>;

  constructor(kube: KubeClient, discovery: Discovery, scheme: Scheme<Types>) {
    this.#kube = kube;
    this.#discovery = discovery;
    this.#scheme = scheme;
  }

  /** The same connection, with every kind unstructured. */
  get unstructured(): Client {
    return new Client(this.#kube, this.#discovery, new Scheme());
  }

  /** `undefined` when the object does not exist. */
  async get<const K extends Kind>(kind: K, ref: ObjectRef): Promise<ObjectOf<Types, K> | undefined> {
    const object = await this.#kube.get<Resource>(await this.#type(kind), ref);
    return object && this.#decode<K>(object);
  }

  async list<const K extends Kind>(kind: K, selection?: Selection): Promise<ObjectOf<Types, K>[]> {
    const objects = await this.#kube.list<Resource>(await this.#type(kind), selection);
    return Promise.all(objects.map((object) => this.#decode<K>(object)));
  }

  /**
   * Yields every object, then each one that changes or goes, until the signal aborts. It reconnects, and
   * may repeat itself. An object that goes comes in its last known state, also if it went while no watch was
   * open, and `isDeleted` is true of it. Objects stay unstructured, so that one misfit cannot end the watch.
   */
  async *watch(kind: Kind, options: WatchOptions = {}): AsyncIterable<Unstructured> {
    const { onError, signal = new AbortController().signal, ...selection } = options;
    const known = new Map<string, Unstructured>();
    for await (const event of inform(this.#kube, await this.#type(kind), { ...selection, signal })) {
      if (event.type === "failed") onError?.(event.error);
      if (event.type !== "changed" && event.type !== "deleted") continue;
      for (const object of event.objects) {
        const key = objectKey(object.metadata);
        if (event.type === "changed") {
          known.set(key, object);
          yield object;
          continue;
        }
        // A deletion that a relist revealed has only the object's identity, and so no resourceVersion.
        const last = object.metadata.resourceVersion ? object : { ...object, ...known.get(key) };
        known.delete(key);
        deletions.add(last);
        yield last;
      }
    }
  }

  async create<const T extends ObjectLike>(given: T): Promise<ObjectOf<Types, T>> {
    const object = toResource(given);
    return this.#decode<T>(await this.#kube.create(await this.#type(object), object, validation(object)));
  }

  /** Replaces the whole object, so fields that its type dropped are lost. `createOrUpdate` keeps them. */
  async update<const T extends ObjectLike>(given: T): Promise<ObjectOf<Types, T>> {
    const object = toResource(given);
    return this.#decode<T>(await this.#kube.replace(await this.#type(object), object, validation(object)));
  }

  /** A JSON merge patch. Put `metadata.resourceVersion` in it to fail with 409 if the object has moved on. */
  async patch<T extends ObjectLike>(
    given: T,
    patch: object,
    { subresource }: { subresource?: "status" } = {},
  ): Promise<ObjectOf<Types, T>> {
    const object = toResource(given);
    const type = await this.#type(object);
    return this.#decode<T>(
      await this.#kube.patch(type, refOf(object), patch, {
        type: "merge",
        subresource,
        ...validation(patch),
      }),
    );
  }

  /** False when it was already gone. With a uid, it never deletes a newer object of the same name. */
  async delete(given: ObjectLike): Promise<boolean> {
    const object = toResource(given);
    const preconditions = { uid: object.metadata.uid };
    return this.#kube.delete(await this.#type(object), refOf(object), { preconditions });
  }

  close(): void {
    this.#kube.close();
  }

  #type({ apiVersion, kind }: Kind): Promise<ResourceType> {
    return this.#discovery.forKind(apiVersion, kind);
  }

  #decode<K>(object: Resource): Promise<ObjectOf<Types, K>> {
    return this.#scheme.decode(object) as Promise<ObjectOf<Types, K>>;
  }
}

/** Has the server refuse a field under client-node's name for it, instead of dropping it. */
function validation(body: object): WriteOptions {
  return { strict: mayHaveRenamedField(stringifyJson(body)) };
}

export function refOf({ metadata: { namespace, name = "" } }: Resource): ObjectRef {
  return { namespace, name };
}
