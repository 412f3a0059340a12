// Sends one stamp to the API server.
import { SIDECAR_MANAGER, type Stamp } from "../../lib/api/stamp.ts";
import { type StampFormat, stampOperations, stampPatch } from "../../lib/api/stamp-patch.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { isStatus, KubeError } from "../../lib/kube/errors.ts";
import type { ResourceType } from "../../lib/kube/resource.ts";
import type { ClusterApi } from "../context.ts";
import { refusalOf } from "../refused-write.ts";

type StampWrite = { type: ResourceType; object: KubeObject; stamp: Stamp; format: StampFormat };

/**
 * Returns the object as written, or undefined if it is gone or has been replaced. An object that is written more
 * often than once in a round trip never passes a check of its resourceVersion, so the second try checks less.
 */
export async function sendStamp(
  client: ClusterApi,
  { type, object, stamp, format }: StampWrite,
  signal: AbortSignal,
): Promise<KubeObject | undefined> {
  const ref = { namespace: object.metadata.namespace, name: object.metadata.name ?? "" };
  const options = { subresource: "status", fieldManager: SIDECAR_MANAGER, signal };
  const written = await client
    .patch(type, ref, stampPatch(object, stamp, format), { ...options, type: "merge" })
    .catch(unlessRaced);
  if (written) return written;
  const live = await client.get(type, ref, { signal });
  if (!live || live.metadata.uid !== object.metadata.uid) return undefined;
  return client
    .patch(type, ref, stampOperations(live, stamp, format), { ...options, type: "json" })
    .catch((error) => (isFailedTest(error) ? undefined : unlessRaced(error)));
}

function unlessRaced(error: unknown): undefined {
  if (isStatus(error, 404, 409) && !refusalOf(error)) return undefined;
  throw error;
}

/** A failed `test` in a JSON patch is a 422 like failed validation, but names no field. */
function isFailedTest(error: unknown): boolean {
  return error instanceof KubeError && refusalOf(error)?.code === "invalid" && !error.details.causes?.length;
}
