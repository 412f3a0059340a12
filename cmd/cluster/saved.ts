import * as v from "valibot";
import type { KubeObject } from "../../lib/diff/object.ts";
import { validate } from "../../lib/diff/validate.ts";
import { messageOf } from "../../lib/kube/errors.ts";
import { objectName } from "../../lib/status/words.ts";

const text = v.optional(v.string());
const kindSchema = v.pipe(v.string(), v.regex(/^[a-z][a-z\d-]*$/i, "should be a name such as Deployment"));
const metadataSchema = v.looseObject({
  generation: v.optional(v.pipe(v.number(), v.integer())),
  creationTimestamp: text,
  deletionTimestamp: text,
  finalizers: v.optional(v.array(v.string())),
  managedFields: v.optional(v.array(v.looseObject({ manager: text, time: text }))),
});

/** No server has checked a saved object. A field with nothing after it, as trimming leaves, counts as absent. */
export function checkSaved(object: KubeObject): KubeObject {
  const metadata = Object.fromEntries(Object.entries(object.metadata).filter(([, value]) => value !== null));
  try {
    validate(v.object({ kind: kindSchema, metadata: metadataSchema }), { kind: object.kind, metadata });
  } catch (cause) {
    throw new Error(`${objectName(object)}: ${messageOf(cause)}`, { cause });
  }
  return { ...object, metadata };
}
