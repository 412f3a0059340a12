import { recordName } from "../../lib/api/names.ts";
import { outOfScope } from "../../lib/api/scope.ts";
import type { KubeObject } from "../../lib/diff/object.ts";
import { objectKey } from "../../lib/diff/object.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import type { KubeError } from "../../lib/kube/errors.ts";
import type { ResourceType } from "../../lib/kube/resource.ts";
import type { Facts, MissingRecord, Tracker } from "../../lib/status/facts.ts";
import { type Follower, follow, type Watch } from "./follow.ts";
import { concernsOneRead } from "./operators.ts";
import { factsOf, gapOf, recordTarget } from "./records.ts";

type Stream = "objects" | "records";

export type TypeListener = {
  /** Called for every event, in order, but not before both lists are whole. */
  touched(key: string): void;
  listed(): void;
  interrupted(stream: Stream, error?: KubeError): void;
};

/** One watch's objects as one operator sees them: at its tracked version, joined with its records. */
export class TypeWatch {
  readonly watch: Watch;
  readonly type: ResourceType;
  readonly objects = new Map<string, KubeObject>();
  /** Absent where no sidecar tracks the type. */
  readonly tracker?: Tracker;
  readonly #shared?: Tracker;
  /** All the trackers of the type. The first one's lane also speaks for the objects that none of them tracks. */
  readonly #peers: Tracker[];
  readonly #position: number;
  /** Both by the record's name. */
  readonly #records = new Map<string, KubeObject>();
  readonly #subjects = new Map<string, string>();
  #gap?: MissingRecord;

  constructor(watch: Watch, peers: Tracker[], position: number) {
    this.watch = watch;
    const own = peers[position];
    this.tracker = own && { ...own };
    this.#shared = own && { ...own, shared: true };
    this.type = this.tracker?.kind.type ?? watch.target.type;
    this.#peers = peers;
    this.#position = position;
  }

  /** In place, so that the facts already handed out do not come to say that the sidecar is down. */
  renew({ operator, kind, infer }: Tracker): void {
    const fresh = kind.type.version === this.type.version ? { operator, kind, infer } : { operator };
    for (const tracker of [this.tracker, this.#shared]) if (tracker) Object.assign(tracker, fresh);
  }

  /** Undefined when the object is gone, or is another lane's. Without a tracker the caller fills in the gap. */
  facts(key: string, options?: { history?: boolean }): Facts | undefined {
    const object = this.objects.get(key);
    if (!object) return undefined;
    const tracking = this.#peers.filter(({ operator }) => !outOfScope(operator, object));
    if (tracking.length === 0) return this.#position === 0 ? { object } : undefined;
    const tracker = tracking.length > 1 ? this.#shared : this.tracker;
    if (!tracker || !tracking.includes(this.#peers[this.#position] as Tracker)) return undefined;
    if (this.#gap) return { object, tracker, gap: this.#gap };
    return factsOf(object, tracker, this.#records.get(this.#recordName(object)), options);
  }

  async run(client: KubeClient, listener: TypeListener, signal: AbortSignal): Promise<void> {
    const { target } = this.watch;
    const unlisted = new Set(this.tracker ? ["objects", "records"] : ["objects"]);
    const listed = (stream: string): void => {
      if (!unlisted.delete(stream) || unlisted.size > 0) return;
      for (const key of this.objects.keys()) listener.touched(key);
      listener.listed();
    };
    const follower = (
      stream: Stream,
      set: (object: KubeObject, present: boolean) => string | undefined,
    ): Follower => {
      const apply = (object: KubeObject, present: boolean): void => {
        const key = set(object, present);
        if (key !== undefined && unlisted.size === 0) listener.touched(key);
      };
      return {
        changed: (object) => apply(object, true),
        deleted: (object) => apply(object, false),
        listed: () => listed(stream),
        interrupted: (error) => listener.interrupted(stream, error),
      };
    };
    const objects = follower("objects", (object, present) => this.#setObject(object, present));
    const records = follower("records", (record, present) => this.#setRecord(record, present));
    const followRecords = async (tracker: Tracker): Promise<void> => {
      try {
        await follow(client, recordTarget(tracker, target), records, signal);
      } catch (error) {
        if (!concernsOneRead(error)) throw error;
        this.#gap = gapOf(error, tracker);
        if (unlisted.size === 0) for (const key of this.objects.keys()) listener.touched(key);
        listed("records");
      }
    };
    await Promise.all([
      follow(client, { ...target, type: this.type }, objects, signal),
      this.tracker && followRecords(this.tracker),
    ]);
  }

  /** Both give the key of the object that is touched, if it is one of this lane's. */
  #setObject(object: KubeObject, present: boolean): string | undefined {
    if (this.watch.names?.has(object.metadata.name ?? "") === false) return undefined;
    const key = objectKey(object.metadata);
    if (present) this.objects.set(key, object);
    else this.objects.delete(key);
    if (present) this.#subjects.set(this.#recordName(object), key);
    else this.#subjects.delete(this.#recordName(object));
    return key;
  }

  #setRecord(record: KubeObject, present: boolean): string | undefined {
    const { name = "" } = record.metadata;
    if (present) this.#records.set(name, record);
    else this.#records.delete(name);
    return this.#subjects.get(name);
  }

  #recordName({ apiVersion, kind, metadata: { namespace, name = "" } }: KubeObject): string {
    return this.tracker ? recordName(this.tracker.operator.name, { apiVersion, kind, namespace, name }) : "";
  }
}
