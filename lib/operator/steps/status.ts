// What the library writes to the object: the conditions as kstatus reads them, the stamp, and the finalizer.
import { conditionOf, rawConditions, type Stamp } from "../../api/stamp.ts";
import { replacing } from "../../api/stamp-patch.ts";
import { equalJson, field, type JsonObject } from "../../json/json.ts";
import { formatTime } from "../../json/object.ts";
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
  const status = field(object, "status");
  const make = (type: string, value: string): JsonObject => {
    const old = conditionOf({ status }, type);
    const since = field(old, "status") === value ? field(old, "lastTransitionTime") : undefined;
    return {
      type,
      status: value,
      reason,
      message: message.slice(0, MAX_MESSAGE_LENGTH),
      ...(generation !== undefined && { observedGeneration: generation }),
      lastTransitionTime: since ?? formatTime(Date.now()),
    };
  };
  const ours =
    reason === "Applied"
      ? [make("Ready", "True")]
      : [make("Ready", "False"), make(reason === "Stalled" ? "Stalled" : "Reconciling", "True")];
  const old = rawConditions({ status });
  const others = old.filter((found) => !OUR_CONDITIONS.includes(String(field(found, "type"))));
  const oldStamp = field(status, "lastApplied");
  const same =
    old.length === ours.length + others.length &&
    ours.every((wanted) => equalJson(wanted, conditionOf({ status }, String(wanted.type)))) &&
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
