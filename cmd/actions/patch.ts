import type { KubeObject } from "../../lib/json/object.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import { isStatus } from "../../lib/kube/errors.ts";
import type { ObjectRef, ResourceType } from "../../lib/kube/resource.ts";
import { objectName } from "../../lib/text/words.ts";
import { notFound } from "../kubectl/selection.ts";

const MAX_CONFLICTS = 10;

/** The command will not write to this object. The message names it, and says why. */
export class Refused extends Error {}

export function refusal(object: KubeObject, why: string): Refused {
  return new Refused(`${objectName(object)}: ${why}`);
}

/** Runs `write` on the object, and after each conflict again on a fresh copy. */
export async function retryOnConflict<T>(
  client: KubeClient,
  type: ResourceType,
  first: KubeObject,
  write: (object: KubeObject, ref: ObjectRef) => Promise<T>,
): Promise<T> {
  const ref = { namespace: first.metadata.namespace, name: first.metadata.name ?? "" };
  for (let object = first, conflicts = 0; ; conflicts++) {
    try {
      return await write(object, ref);
    } catch (error) {
      if (!isStatus(error, 409) || conflicts === MAX_CONFLICTS) throw error;
      const fresh = await client.get(type, ref);
      if (!fresh) throw notFound({ type, ...ref });
      object = fresh;
    }
  }
}
