import type { KubeObject } from "../../lib/json/object.ts";
import { objectName } from "../../lib/text/words.ts";

/** The write to this one object was not made, or did not hold. The message names the object, and says why. */
export class Refused extends Error {}

export function refusal(object: KubeObject, why: string, cause?: unknown): Refused {
  return new Refused(`${objectName(object)}: ${why}`, { cause });
}
