import { getOrCreate } from "../../lib/json/get-or-create.ts";
import { joinApiVersion, type KubeObject } from "../../lib/json/object.ts";
import type { KubeError } from "../../lib/kube/errors.ts";
import { type ResourceType, resourceName } from "../../lib/kube/resource.ts";
import { keyOf, type Lookup, type Reference } from "../../lib/status/related.ts";
import type { Source } from "../../lib/status/sources/judge.ts";
import { readSources } from "../../lib/status/sources/read.ts";
import { targetOf } from "../../lib/status/well-known-types.ts";
import type { Session } from "../kubectl/session.ts";
import { follow } from "./follow.ts";
import { RelatedObjects, whyUnread } from "./related.ts";

type SourceListener = {
  /** The source of the object with this id has changed since it was last asked for. */
  touched(id: string): void;
  /** `outage` may have changed. */
  interrupted(): void;
  failed(error: unknown): void;
};

/** Keeps the sources of watched objects current, with one watch for each type and namespace, started on first use. */
export class SourceWatch {
  readonly #session: Session;
  readonly #types: RelatedObjects;
  readonly #listener: SourceListener;
  readonly #signal: AbortSignal;
  /** Each resolves once its first list has ended. */
  readonly #watches = new Map<string, Promise<{ unread?: string }>>();
  readonly #objects = new Map<string, KubeObject>();
  /** The ids of the objects that have a source, by the source's key. */
  readonly #dependents = new Map<string, Set<string>>();
  readonly #outages = new Map<string, KubeError | undefined>();

  constructor(session: Session, listener: SourceListener, signal: AbortSignal) {
    this.#session = session;
    this.#types = new RelatedObjects(session);
    this.#listener = listener;
    this.#signal = signal;
  }

  /** While there is one, changes go unseen. */
  get outage(): KubeError | undefined {
    return [...this.#outages.values()].find(Boolean);
  }

  async sourceOf(object: KubeObject, objectId: string): Promise<Source | undefined> {
    const lookUp = async (reference: Reference): Promise<Lookup | undefined> => {
      const type = await this.#types.typeOf(reference);
      if (!type) return undefined;
      const id = targetOf(reference, type);
      const stream = `${resourceName(type)} ${id.namespace}`;
      const { unread } = await getOrCreate(this.#watches, stream, () =>
        this.#start(stream, type, id.namespace),
      );
      getOrCreate(this.#dependents, keyOf(id), () => new Set()).add(objectId);
      if (unread) return { result: "unread", id, why: unread };
      const found = this.#objects.get(keyOf(id));
      return found ? { result: "found", id, object: found } : { result: "absent", id };
    };
    const [source] = await readSources([object], (references) => Promise.all(references.map(lookUp)));
    return source;
  }

  async #start(stream: string, type: ResourceType, namespace?: string): Promise<{ unread?: string }> {
    const client = await this.#session.client();
    const update = ({ metadata }: KubeObject, object?: KubeObject): void => {
      const { namespace, name = "" } = metadata;
      const key = keyOf({ apiVersion: joinApiVersion(type), kind: type.kind, namespace, name });
      if (object) this.#objects.set(key, object);
      else this.#objects.delete(key);
      this.#notify(key);
    };
    const state: { unread?: string } = {};
    return new Promise((resolve) => {
      const follower = {
        changed: (object: KubeObject) => update(object, object),
        deleted: (object: KubeObject) => update(object),
        listed: () => resolve(state),
        interrupted: (error?: KubeError) => {
          this.#outages.set(stream, error);
          this.#listener.interrupted();
        },
      };
      follow(client, { type, namespace }, follower, this.#signal)
        .catch((error) => {
          // The watch may be refused after the list was allowed.
          state.unread = whyUnread(error, type, namespace);
          for (const key of [...this.#dependents.keys()]) this.#notify(key);
        })
        .then(() => resolve(state), this.#listener.failed);
    });
  }

  #notify(key: string): void {
    const dependents = this.#dependents.get(key);
    this.#dependents.delete(key);
    for (const id of dependents ?? []) this.#listener.touched(id);
  }
}
