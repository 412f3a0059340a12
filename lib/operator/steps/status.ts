// What the library writes to the object: the conditions as kstatus reads them, the stamp, and the finalizer.
import { conditionsOf, type Stamp } from "../../api/stamp.ts";
import { equalJson, field, isObject, type Json, type JsonObject } from "../../diff/json.ts";
import { KubeError } from "../../kube/errors.ts";
import type { ObjectRef } from "../../kube/resource.ts";
import { refOf } from "../client.ts";
import type { Kind, Resource } from "../scheme.ts";

/** The part of `Client` that steps use. */
export type Writer = {
  get(kind: Kind, ref: ObjectRef): Promise<Resource | undefined>;
  patch(object: Resource, patch: object, options?: { subresource?: "status" }): Promise<Resource>;
};

export type Readiness = {
  reason: "Applied" | "Progressing" | "Failed" | "Stalled";
  message?: string;
  stamp?: Stamp;
};

const OUR_CONDITIONS = ["Ready", "Reconciling", "Stalled"];
// The sidecar writes its stamp once or twice in an attempt, and each write can cost us a conflict.
const MAX_TRIES = 4;
const MAX_MESSAGE_LENGTH = 1024;

/** One write, or none if the status says so already. */
export function writeStatus(writer: Writer, object: Resource, readiness: Readiness): Promise<void> {
  const { generation } = object.metadata;
  return update(writer, object, (current) => statusPatch(current, generation, readiness), "status");
}

export function removeFinalizer(writer: Writer, object: Resource, finalizer: string): Promise<void> {
  return update(writer, object, ({ metadata: { resourceVersion, finalizers = [] } }) => ({
    metadata: { resourceVersion, finalizers: finalizers.filter((name) => name !== finalizer) },
  }));
}

/** A merge patch replaces a list whole, so each carries the resourceVersion, and a conflict means reading again. */
async function update(
  writer: Writer,
  object: Resource,
  patchFor: (current: Resource) => object | undefined,
  subresource?: "status",
): Promise<void> {
  let current: Resource | undefined = object;
  for (let tries = 1; current && current.metadata.uid === object.metadata.uid; tries++) {
    try {
      const patch = patchFor(current);
      if (patch) await writer.patch(current, patch, { subresource });
      return;
    } catch (error) {
      const status = error instanceof KubeError ? error.status : undefined;
      // The object is gone, or its kind has no status.
      if (status === 404) return;
      if (status !== 409 || tries === MAX_TRIES) throw error;
      current = await writer.get(object, refOf(object));
    }
  }
}

function statusPatch(
  object: Resource,
  generation: number | undefined,
  readiness: Readiness,
): object | undefined {
  const { reason, message = "", stamp } = readiness;
  const make = (type: string, status: string): JsonObject => {
    const old = condition(object, type);
    const since = field(old, "status") === status ? field(old, "lastTransitionTime") : undefined;
    return {
      type,
      status,
      reason,
      message: message.slice(0, MAX_MESSAGE_LENGTH),
      ...(generation !== undefined && { observedGeneration: generation }),
      lastTransitionTime: since ?? new Date().toISOString().replace(/\.\d+Z$/, "Z"),
    };
  };
  const ours =
    reason === "Applied"
      ? [make("Ready", "True")]
      : [make("Ready", "False"), make(reason === "Stalled" ? "Stalled" : "Reconciling", "True")];
  const status = field(object, "status");
  const old = conditionsOf({ status });
  const others = old.filter((found) => !OUR_CONDITIONS.includes(String(field(found, "type"))));
  const oldStamp = field(status, "lastApplied");
  const same =
    old.length === ours.length + others.length &&
    ours.every((wanted) => equalJson(wanted, condition(object, String(wanted.type)))) &&
    (!stamp || equalJson(stamp as JsonObject, oldStamp));
  if (same) return undefined;
  return {
    metadata: { resourceVersion: object.metadata.resourceVersion },
    status: {
      observedGeneration: generation,
      conditions: [...ours, ...others],
      lastApplied: stamp && replacing(oldStamp, stamp as JsonObject),
    },
  };
}

function condition(object: Resource, type: string): Json | undefined {
  return conditionsOf({ status: field(object, "status") }).find((found) => field(found, "type") === type);
}

/** The merge patch that leaves nothing of `old`. */
function replacing(old: Json | undefined, wanted: Json | undefined): Json {
  if (!isObject(old) || !isObject(wanted)) return wanted ?? null;
  const keys = Object.keys({ ...old, ...wanted });
  return Object.fromEntries(keys.map((key) => [key, replacing(field(old, key), field(wanted, key))]));
}
