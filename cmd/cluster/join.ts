import { outOfScope } from "../../lib/api/scope.ts";
import { field } from "../../lib/json/json.ts";
import { type KubeObject, objectKey } from "../../lib/json/object.ts";
import { messageOf } from "../../lib/kube/errors.ts";
import { decodeRecord, decodeState } from "../../lib/record/codec.ts";
import { inheritedBy } from "../../lib/record/restored.ts";
import type { Facts, MissingRecord, Tracker } from "../../lib/status/facts.ts";
import { withoutRetired } from "../../lib/status/stopped-sidecars.ts";
import { serverNow } from "../kubectl/clock.ts";

export type RecordOptions = {
  /** Decode the history too, which is most of a record. */
  history?: boolean;
  /**
   * Take a restored record as the object's, as its sidecar will at the first `begin`. This is only for comparing
   * specs: the state would be Applied before the operator had seen the new object.
   */
  restored?: boolean;
};

/**
 * Objects of one type, joined with one operator's Lease and records. One-shot commands fill it from lists, and live
 * ones from watches. Objects are known by their `objectKey`.
 */
export class Join {
  readonly objects = new Map<string, KubeObject>();
  /** Absent where no sidecar tracks the type. */
  readonly tracker?: Tracker;
  /** The same, for objects that another operator tracks too. */
  readonly #sharedTracker?: Tracker;
  /** Set when the operator's records cannot be read at all. */
  unreadable?: MissingRecord;
  /** Every join of these objects, this one included. */
  readonly #all: Join[];
  readonly #records = new Map<string, KubeObject>();
  /** By the record's name, which is all that is known of a record that a relist finds gone. */
  readonly #keysOfRecords = new Map<string, string>();

  /** One for each operator that tracks the type, and at least one. The first also has the objects that none tracks. */
  static perOperator(trackers: Tracker[]): Join[] {
    const all: Join[] = [];
    for (const own of trackers.length > 0 ? trackers : [undefined]) all.push(new Join(all, own));
    return all;
  }

  private constructor(all: Join[], own?: Tracker) {
    this.tracker = own && { ...own };
    this.#sharedTracker = own && { ...own, shared: true };
    this.#all = all;
  }

  /** Takes in a renewed Lease. It does so in place, so that facts already handed out do not call the sidecar down. */
  renew(fresh: Tracker): void {
    for (const tracker of [this.tracker, this.#sharedTracker]) if (tracker) Object.assign(tracker, fresh);
  }

  /** These four return the key of the object concerned. */
  setObject(object: KubeObject): string {
    const key = objectKey(object.metadata);
    this.objects.set(key, object);
    return key;
  }

  deleteObject({ metadata }: KubeObject): string {
    this.objects.delete(objectKey(metadata));
    return objectKey(metadata);
  }

  setRecord(record: KubeObject): string {
    const key = objectKey((field(record.spec, "subject") ?? {}) as KubeObject["metadata"]);
    this.#records.set(key, record);
    this.#keysOfRecords.set(record.metadata.name ?? "", key);
    return key;
  }

  deleteRecord({ metadata: { name = "" } }: KubeObject): string {
    const key = this.#keysOfRecords.get(name) ?? "";
    this.#records.delete(key);
    this.#keysOfRecords.delete(name);
    return key;
  }

  /** Undefined when the object is gone, or is another operator's. */
  facts(key: string, options?: RecordOptions): Facts | undefined {
    const object = this.objects.get(key);
    return object && this.factsOf(object, options);
  }

  /** The same, for an object that the join need not keep. */
  factsOf(object: KubeObject, { history, restored }: RecordOptions = {}): Facts | undefined {
    const inScope = this.#all.flatMap(({ tracker }) =>
      tracker && !outOfScope(tracker.operator, object) ? tracker : [],
    );
    const trackers = withoutRetired(inScope, serverNow());
    if (trackers.length === 0) return this === this.#all[0] ? { object } : undefined;
    if (!this.tracker || !trackers.includes(this.tracker)) return undefined;
    const tracker = trackers.length > 1 ? this.#sharedTracker : this.tracker;

    const without = (cause: MissingRecord["cause"], why: string): Facts => ({
      object,
      tracker,
      missingRecord: { cause, why },
    });
    if (this.unreadable) return { object, tracker, missingRecord: this.unreadable };
    const stored = this.#records.get(objectKey(object.metadata));
    if (!stored) {
      const when =
        object.metadata.generation === undefined
          ? ", and a kind with no generation gets one only when its operator calls"
          : " yet";
      return without("absent", `the sidecar of ${this.tracker.operator.name} has no record of it${when}`);
    }
    try {
      const record = history ? decodeRecord(stored) : decodeState(stored);
      const { uid = "" } = object.metadata;
      if (record.subject.uid === uid) return { object, tracker, record };
      if (restored && record.restoredAt !== undefined) {
        return { object, tracker, record: inheritedBy(record, { ...record.subject, uid }) };
      }
      return without("absent", "the only record is of an earlier object with this name");
    } catch (error) {
      return without("unreadable", messageOf(error));
    }
  }
}

/** The record was read a moment after the object, and knows a later generation. The diff would run backwards. */
export function isOutrun({ object, record }: Facts): boolean {
  const { generation = Number.POSITIVE_INFINITY } = object.metadata;
  return [record?.applied, record?.attempts.at(-1)].some(
    (work) => (work?.snapshot.generation ?? 0) > generation,
  );
}
