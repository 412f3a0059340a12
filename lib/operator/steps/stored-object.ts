// The steps' copy of the object, and the library's writes to the cluster's.
import { setTimeout } from "node:timers/promises";
import { type Readiness, readinessPatch } from "../../api/readiness.ts";
import { equalJson, field, type JsonObject, parseJson, stringifyJson } from "../../json/json.ts";
import { isStatus, KubeError } from "../../kube/errors.ts";
import type { ObjectRef } from "../../kube/resource.ts";
import { refOf } from "../client.ts";
import type { Kind, Resource } from "../scheme.ts";
import { Superseded } from "./attempt.ts";
import { resultsPatch } from "./status.ts";

/** The part of `Client` that steps use. */
export type Writer = {
  get(kind: Kind, ref: ObjectRef): Promise<Resource | undefined>;
  patch(object: Resource, patch: object, options?: { subresource?: "status" }): Promise<Resource>;
};

// The sidecar writes its stamp once or twice in an attempt, and each write can cost us a conflict.
const MAX_TRIES = 8;
const RETRY_STEP_MS = 100;

export class StoredObject<T extends Resource = Resource> {
  /** What the steps get, and may change. */
  readonly object: T;
  /** The resourceVersion of the last write of a step's status. */
  resultsVersion?: string;
  readonly #writer: () => Promise<Writer>;
  readonly #generation?: number;
  /** The cluster's copy, as last seen. */
  #live: Resource;
  /** The steps' status before the changes that are not stored yet. */
  #baseline: JsonObject;

  constructor(object: T, writer: () => Promise<Writer>) {
    this.#writer = writer;
    this.#generation = object.metadata.generation;
    this.#baseline = statusOf(object);
    this.#live = { ...object, status: this.#baseline };
    const status = "status" in object && { status: statusOf(object) };
    this.object = { ...object, ...status, metadata: structuredClone(object.metadata) };
  }

  /** The cluster's copy, or undefined if this object is gone. */
  async read(): Promise<Resource | undefined> {
    const live = await (await this.#writer()).get(this.#live, refOf(this.#live));
    if (!live || live.metadata.uid !== this.#live.metadata.uid) return undefined;
    this.#live = live;
    return live;
  }

  /** Writes what has been set in the object's status since the last call. */
  async storeResults(): Promise<void> {
    const wanted = statusOf(this.object);
    const patchFor = (live: Resource): JsonObject | undefined =>
      resultsPatch(this.#baseline, wanted, statusOf(live));
    const patch = patchFor(this.#live);
    if (!patch) return;
    await this.#patchStatus(patchFor);
    const kept = statusOf(this.#live);
    const dropped = Object.keys(patch).find((key) => patch[key] !== null && field(kept, key) === undefined);
    if (dropped) throw new Error(`the API server dropped status.${dropped}: add it to the CRD`);
    this.resultsVersion = this.#live.metadata.resourceVersion;
    this.#baseline = kept;
    Object.assign(this.object, { status: statusOf(this.#live) });
    this.#passOnVersion();
  }

  /** One write, or none if the status says so already. */
  async writeReadiness(readiness: Readiness): Promise<void> {
    await this.#patchStatus((live) =>
      readinessPatch(statusOf(live), this.#generation, readiness, Date.now()),
    ).catch(ignoreGone);
  }

  async removeFinalizer(finalizer: string): Promise<void> {
    await this.#patch(({ metadata: { resourceVersion, finalizers = [] } }) => ({
      metadata: { resourceVersion, finalizers: finalizers.filter((name) => name !== finalizer) },
    })).catch(ignoreGone);
  }

  async annotate(name: string, value: string): Promise<void> {
    await this.#patch(({ metadata: { uid } }) => ({ metadata: { uid, annotations: { [name]: value } } }));
    this.object.metadata.annotations = { ...this.object.metadata.annotations, [name]: value };
    this.#passOnVersion();
  }

  /** Lets a step update its object after our write, unless that would undo someone else's edit. */
  #passOnVersion(): void {
    const editable = ({ metadata }: Resource): JsonObject => {
      const { generation, labels, annotations, finalizers, ownerReferences } = metadata;
      return toJson({ generation, labels, annotations, finalizers, ownerReferences });
    };
    if (this.#generation && equalJson(editable(this.#live), editable(this.object)))
      this.object.metadata.resourceVersion = this.#live.metadata.resourceVersion;
  }

  /** A merge patch replaces a list whole, so each carries the resourceVersion. */
  #patchStatus(statusFor: (live: Resource) => JsonObject | undefined): Promise<void> {
    return this.#patch((live) => {
      const status = statusFor(live);
      return status && { metadata: { resourceVersion: live.metadata.resourceVersion }, status };
    }, "status");
  }

  async #patch(patchFor: (live: Resource) => object | undefined, subresource?: "status"): Promise<void> {
    for (let tries = 1; ; tries++) {
      const patch = patchFor(this.#live);
      try {
        if (patch) this.#live = await (await this.#writer()).patch(this.#live, patch, { subresource });
        return;
      } catch (error) {
        if (tries === MAX_TRIES || !(isStatus(error, 409) || isOutage(error))) throw error;
        // A write that fails makes its step run again, so a short outage is waited out.
        if (isOutage(error)) await setTimeout(tries * RETRY_STEP_MS);
        else if (!(await this.read())) throw new Superseded();
      }
    }
  }
}

function isOutage(error: unknown): boolean {
  return error instanceof KubeError && (error.status >= 500 || error.reason === "Unreachable");
}

/** A 404 also means that the kind has no status. */
function ignoreGone(error: unknown): void {
  if (!isStatus(error, 404) && !(error instanceof Superseded)) throw error;
}

function statusOf(object: Resource): JsonObject {
  return toJson(field(object, "status") ?? {});
}

/** A deep copy, as the API server would get it. */
function toJson(value: unknown): JsonObject {
  return parseJson(stringifyJson(value)) as JsonObject;
}
