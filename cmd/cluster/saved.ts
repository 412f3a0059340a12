import * as v from "valibot";
import { isEvent, lastSeen } from "../../lib/explain/causes/events.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { validate } from "../../lib/json/validate.ts";
import { messageOf } from "../../lib/kube/errors.ts";
import { groupKind } from "../../lib/status/related.ts";
import { text as textAt, timeOf } from "../../lib/status/signals.ts";
import { assumedType, isCalled } from "../../lib/status/well-known-types.ts";
import { listed, objectName } from "../../lib/text/words.ts";
import { parseWords } from "../kubectl/selection.ts";

const text = v.optional(v.string());
const kindSchema = v.pipe(v.string(), v.regex(/^[a-z][a-z\d-]*$/i, "should be a name such as Deployment"));
const metadataSchema = v.looseObject({
  generation: v.optional(v.pipe(v.number(), v.integer())),
  creationTimestamp: text,
  deletionTimestamp: text,
  finalizers: v.optional(v.array(v.string())),
  managedFields: v.optional(v.array(v.looseObject({ manager: text, time: text }))),
});

/** No API server has validated a saved object. A metadata field that is null, as `labels:` alone is, counts as absent. */
export function checkSaved(object: KubeObject): KubeObject {
  const metadata = Object.fromEntries(Object.entries(object.metadata).filter(([, value]) => value !== null));
  try {
    validate(v.object({ kind: kindSchema, metadata: metadataSchema }), { kind: object.kind, metadata });
  } catch (cause) {
    throw new Error(`${objectName(object)}: ${messageOf(cause)}`, { cause });
  }
  return { ...object, metadata };
}

/** When the objects were saved, as near as their newest Event or Lease tells. */
export function savedAt(objects: KubeObject[]): number | undefined {
  const timeIn = (object: KubeObject): number | undefined => {
    if (isEvent(object)) return lastSeen(object);
    return groupKind(object) === "coordination.k8s.io/Lease"
      ? timeOf(textAt(object.spec, "renewTime"))
      : undefined;
  };
  return objects.reduce((newest, object) => Math.max(newest, timeIn(object) ?? 0), 0) || undefined;
}

/** The saved objects that TYPE and NAME arguments select. With none, all but the Events, which are about the others. */
export function namedAmong(objects: KubeObject[], args: string[]): KubeObject[] {
  if (args.length === 0)
    return objects.every(isEvent) ? objects : objects.filter((object) => !isEvent(object));
  const named = parseWords(args).flatMap(({ type, name }) => {
    const [word = "", ...group] = type.split(".");
    const found = objects.filter((object) => {
      const its = assumedType(object.apiVersion, object.kind);
      return (
        isCalled(its, word) &&
        its.group.startsWith(group.join(".")) &&
        (!name || name === object.metadata.name)
      );
    });
    if (found.length > 0) return found;
    const kinds = [...new Set(objects.map(({ kind }) => kind.toLowerCase()))];
    throw new Error(
      `the files have no ${type}${name ? `/${name}` : ""}; their kinds are ${listed(kinds, 12)}`,
    );
  });
  return [...new Set(named)];
}
