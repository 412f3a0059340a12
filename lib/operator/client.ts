import type { KubeClient } from "../kube/client.ts";
import { type ConnectionFlags, connect as connectKube } from "../kube/connect.ts";
import { Discovery } from "../kube/discovery/discovery.ts";
import type { KubeError } from "../kube/errors.ts";
import { listWatch } from "../kube/list-watch.ts";
import type { ObjectRef, ResourceType } from "../kube/resource.ts";
import { type Kind, type ObjectOf, type Resource, Scheme, type Unstructured } from "./scheme.ts";

export type ClientOptions<Types> = ConnectionFlags & {
  scheme?: Scheme<Types>;
  /** The operator's name: the user agent, and so the field manager of its writes. */
  name?: string;
};

/** All namespaces when `namespace` is absent. */
type Selection = { namespace?: string; labelSelector?: string };
type WatchOptions = Selection & { signal: AbortSignal; onError?: (error: KubeError) => void };

/** Uses the kubeconfig as kubectl does, else the pod's ServiceAccount. */
export async function connect<Types = unknown>(options: ClientOptions<Types> = {}): Promise<Client<Types>> {
  const { scheme = new Scheme<Types>(), name = "operator", ...flags } = options;
  const kube = await connectKube(flags, { userAgent: name });
  return new Client(kube, new Discovery(kube), scheme);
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
   * may repeat itself. Objects stay unstructured, so that one misfit cannot end the watch for all.
   */
  async *watch(kind: Kind, { onError, ...options }: WatchOptions): AsyncIterable<Unstructured> {
    for await (const step of listWatch(this.#kube, await this.#type(kind), options)) {
      if (step.type === "page") yield* step.items;
      if (step.type === "changed" || step.type === "deleted") yield step.object;
      if (step.type === "failed") onError?.(step.error);
    }
  }

  async create<const T extends Resource>(object: T): Promise<ObjectOf<Types, T>> {
    return this.#decode<T>(await this.#kube.create(await this.#type(object), object));
  }

  /** Replaces the whole object, so fields that its type dropped are lost. `createOrUpdate` keeps them. */
  async update<const T extends Resource>(object: T): Promise<ObjectOf<Types, T>> {
    return this.#decode<T>(await this.#kube.replace(await this.#type(object), object));
  }

  /** A JSON merge patch. Put `metadata.resourceVersion` in it to fail with 409 if the object has moved on. */
  async patch<T extends Resource>(
    object: T,
    patch: object,
    { subresource }: { subresource?: "status" } = {},
  ): Promise<ObjectOf<Types, T>> {
    const type = await this.#type(object);
    return this.#decode<T>(
      await this.#kube.patch(type, refOf(object), patch, { type: "merge", subresource }),
    );
  }

  /** False when it was already gone. With a uid, it never deletes a newer object of the same name. */
  async delete(object: Resource): Promise<boolean> {
    const preconditions = { uid: object.metadata.uid };
    return this.#kube.delete(await this.#type(object), refOf(object), { preconditions });
  }

  close(): void {
    this.#kube.close();
  }

  #type({ apiVersion, kind }: Kind): Promise<ResourceType> {
    return this.#discovery.forKind(apiVersion, kind);
  }

  #decode<K extends Kind>(object: Resource): Promise<ObjectOf<Types, K>> {
    return this.#scheme.decode<K>(object as K & Resource);
  }
}

export function refOf({ metadata: { namespace, name = "" } }: Resource): ObjectRef {
  return { namespace, name };
}
