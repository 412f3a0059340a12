import { parseJson, stringifyJson } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { decodeRecord } from "../../lib/record/codec.ts";
import { observe } from "../../lib/record/observe.ts";
import type { ObjectRecord } from "../../lib/record/record.ts";
import { parseRulesFile } from "../../lib/rules/rules-file.ts";

export const NOTE = "model.example.com/note";
export const GRACE_MS = 120_000;
export const [RULES] = parseRulesFile(`
  kinds:
    - resource: buckets.model.example.com
      ignore: [spec.description]
      annotations: [${NOTE}]
      groups: {storage: [spec.name], access: [spec.users]}`);

/** An operator with steps names the annotation itself. */
export const [STEP_RULES] = parseRulesFile(
  "kinds: [{resource: buckets.model.example.com, ignore: [spec.description]}]",
);

/** What is kept in SQLite or sent over the wire is a copy. */
export const copy = (value) => parseJson(stringifyJson(value));

/** One version of the record. `resource` is as the API server has it, and `record` is absent once it is deleted. */
export type Stored = { version: number; resource?: KubeObject; record?: ObjectRecord; writer?: string };

/** Every version that one object and its record have had, so that a cache can be at any of them. */
export class Cluster {
  objects = [{}];
  records: Stored[] = [{ version: 0 }];
  #uids = 0;
  rules;

  constructor(rules) {
    this.rules = rules;
  }

  /** `{object, observed}`, both absent while there is no object. */
  get live() {
    return this.objects.at(-1);
  }

  get stored(): Stored {
    return this.records.at(-1);
  }

  create(): void {
    if (this.live.object) return;
    const metadata = {
      name: "b",
      namespace: "apps",
      uid: `uid-${++this.#uids}`,
      generation: 1,
      annotations: {},
    };
    const spec = { name: "a", users: "ann", description: "", region: "eu" };
    this.#put({ apiVersion: "model.example.com/v1", kind: "Bucket", metadata, spec });
  }

  edit(fields): void {
    const { object } = this.live;
    if (!object || Object.entries(fields).every(([key, value]) => object.spec[key] === value)) return;
    const metadata = { ...object.metadata, generation: object.metadata.generation + 1 };
    this.#put({ ...object, metadata, spec: { ...object.spec, ...fields } });
  }

  /** With no value, the annotation is removed. */
  annotate(key: string, value?: string): void {
    const { object } = this.live;
    if (!object || object.metadata.annotations[key] === value) return;
    const annotations = { ...object.metadata.annotations, [key]: value };
    if (value === undefined) delete annotations[key];
    this.#put({ ...object, metadata: { ...object.metadata, annotations } });
  }

  /** Every object has the operator's finalizer. */
  startDeletion(): void {
    const { object } = this.live;
    if (!object || object.metadata.deletionTimestamp) return;
    const generation = object.metadata.generation + 1;
    this.#put({
      ...object,
      metadata: { ...object.metadata, generation, deletionTimestamp: "2026-01-01T00:00:00Z" },
    });
  }

  remove(): void {
    if (this.live.object) this.objects.push({});
  }

  /** Compare-and-swap on the resourceVersion of `sent`; without one, on there being no record. */
  writeRecord(sent, writer: string, { deleting = false } = {}): KubeObject | undefined {
    const current = this.stored.record && this.stored.resource;
    if (sent.metadata.resourceVersion !== current?.metadata.resourceVersion) return undefined;
    const version = this.records.length;
    const resource = copy(deleting ? current : sent);
    resource.metadata.resourceVersion = String(version);
    this.records.push({ version, writer, resource, record: deleting ? undefined : decodeRecord(resource) });
    return resource;
  }

  #put(next): void {
    const object = { ...next, metadata: { ...next.metadata, resourceVersion: String(this.objects.length) } };
    this.objects.push({ object, observed: observe(object, this.rules.view) });
  }
}
