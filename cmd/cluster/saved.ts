import { basename } from "node:path";
import * as v from "valibot";
import { isEvent, lastSeen } from "../../lib/explain/causes/events.ts";
import { SavedObjects } from "../../lib/explain/causes/saved.ts";
import { formatTime, type KubeObject } from "../../lib/json/object.ts";
import { validate } from "../../lib/json/validate.ts";
import { messageOf } from "../../lib/kube/errors.ts";
import { readSaved } from "../../lib/kube/saved/read.ts";
import { typeWordsAmong } from "../../lib/kube/saved/type-words.ts";
import { groupKind } from "../../lib/status/related.ts";
import { text as textAt, timeOf } from "../../lib/status/signals.ts";
import { assumedType, isCalled } from "../../lib/status/well-known-types.ts";
import { counted, listed, objectName } from "../../lib/text/words.ts";
import { useClockOf } from "../kubectl/clock.ts";
import { reportError } from "../kubectl/exit.ts";
import { parseWords } from "../kubectl/selection.ts";
import { note } from "../output/print.ts";

const text = v.optional(v.string());
const kindSchema = v.pipe(v.string(), v.regex(/^[a-z][a-z\d-]*$/i, "should be a name such as Deployment"));
const metadataSchema = v.looseObject({
  generation: v.optional(v.pipe(v.number(), v.integer())),
  creationTimestamp: text,
  deletionTimestamp: text,
  finalizers: v.optional(v.array(v.string())),
  managedFields: v.optional(v.array(v.looseObject({ manager: text, time: text }))),
});
const objectSchema = v.object({ kind: kindSchema, metadata: metadataSchema });

/** Reads the files, says what it left out, and sets the clock to the time when they were saved. */
export async function openSaved(paths: string[]): Promise<SavedObjects> {
  const { objects: read, logs, passedOver, errors } = await readSaved(paths);
  errors.forEach(reportError);
  if (passedOver.length > 0) {
    const names = listed(passedOver.map((path) => basename(path)));
    note(`Passed over ${counted(passedOver.length, "file")} with no objects: ${names}.`);
  }
  const objects = read.map(checkSaved);
  if (objects.length === 0) throw new Error(`no objects in ${paths.join(", ")}`);
  const asOf = savedAt(objects);
  if (asOf) {
    useClockOf({ serverNow: () => asOf });
    note(`As of ${formatTime(asOf)}, the time of the newest Event or Lease.`);
  }
  return new SavedObjects(objects, logs);
}

/** No API server has validated a saved object. A metadata field that is null, as `labels:` alone is, counts as absent. */
function checkSaved(object: KubeObject): KubeObject {
  const entries = Object.entries(object.metadata);
  const hasNull = entries.some(([, value]) => value === null);
  const metadata = hasNull
    ? Object.fromEntries(entries.filter(([, value]) => value !== null))
    : object.metadata;
  try {
    validate(objectSchema, { kind: object.kind, metadata });
    // Only a custom kind can start in lower case. A `pod` would be judged as one, and not as a Pod.
    if (/^[a-z]/.test(object.kind) && !object.apiVersion.includes("."))
      throw new Error(`kind: Kubernetes has no ${object.kind}; its kinds start with a capital`);
  } catch (cause) {
    throw new Error(`${objectName(object)}: ${messageOf(cause)}`, { cause });
  }
  return hasNull ? { ...object, metadata } : object;
}

/** When the objects were saved, as near as their newest Event or Lease tells. */
function savedAt(objects: KubeObject[]): number | undefined {
  const timeIn = (object: KubeObject): number | undefined => {
    if (isEvent(object)) return lastSeen(object);
    return groupKind(object) === "coordination.k8s.io/Lease"
      ? timeOf(textAt(object.spec, "renewTime"))
      : undefined;
  };
  return objects.reduce((newest, object) => Math.max(newest, timeIn(object) ?? 0), 0) || undefined;
}

/** What `-n` leaves. An object with no namespace may be cluster-wide, or a manifest that leaves it to `-n`. */
export function inNamespace(objects: KubeObject[], namespace: string | undefined): KubeObject[] {
  if (!namespace) return objects;
  const saved = new Set(objects.flatMap(({ metadata }) => metadata.namespace ?? []));
  if (saved.size === 0 || saved.has(namespace))
    return objects.filter(({ metadata }) => (metadata.namespace ?? namespace) === namespace);
  throw new Error(`the files have no namespace ${namespace}; they have ${listed([...saved], 12)}`);
}

/** The saved objects that TYPE and NAME arguments select. With none, all but the Events, which are about the others. */
export function namedAmong(objects: KubeObject[], args: string[], all: KubeObject[]): KubeObject[] {
  if (args.length === 0)
    return objects.every(isEvent) ? objects : objects.filter((object) => !isEvent(object));
  const wordsOf = typeWordsAmong(all);
  const named = parseWords(args).flatMap(({ type, name }) => {
    const [word = "", ...group] = type.split(".");
    const found = objects.filter((object) => {
      const its = assumedType(object.apiVersion, object.kind);
      return (
        (isCalled(its, word) || wordsOf(object).includes(word.toLowerCase())) &&
        [its.group, `${its.version}.${its.group}`].some((rest) => rest.startsWith(group.join("."))) &&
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
