// A pod template as its author wrote it, without what a controller adds to the copy that it keeps.

import { field, isObject, type Json, type JsonObject } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import type { Path } from "../../json/path.ts";
import { omit } from "../../json/select.ts";
import { listOf, text } from "../../status/signals.ts";
import { annotation, ROLLOUT_HASH, type WorkloadKind } from "./kinds.ts";

/** Lists the labels and annotations that mark a Rollout's pods as canary or stable. */
const EPHEMERAL_METADATA = "rollout.argoproj.io/ephemeral-metadata";

/** Of a workload, a ReplicaSet or a ControllerRevision. A Rollout with a `workloadRef` has none. */
export function templateOf(object: KubeObject, { hashLabel }: WorkloadKind): JsonObject | undefined {
  const template = field(object.spec ?? field(object, "data", "spec"), "template");
  if (!isObject(template)) return undefined;
  const added: Path[] = [["$patch"], ["metadata", "creationTimestamp"], ...ephemeralPaths(object)];
  if (hashLabel) added.push(["metadata", "labels", hashLabel]);
  const written = withoutEmpty(omit(template, added) as JsonObject, ["metadata", "annotations"]);
  return hashLabel === ROLLOUT_HASH ? withoutAddedAntiAffinity(written) : written;
}

/** The shape in which a template is compared, so that paths start at `spec.template`. */
export function templateView(template: JsonObject): JsonObject {
  return { spec: { template } };
}

function ephemeralPaths(object: KubeObject): Path[] {
  let marks: Json;
  try {
    marks = JSON.parse(annotation(object, EPHEMERAL_METADATA) ?? "{}");
  } catch {
    // Argo Rollouts, too, reads a broken annotation as an empty one.
    return [];
  }
  return ["labels", "annotations"].flatMap((map) =>
    Object.keys(field(marks, map) ?? {}).map((key) => ["metadata", map, key]),
  );
}

/** A Rollout with `antiAffinity` adds a term that keeps new pods away from the stable ones. */
function withoutAddedAntiAffinity(template: JsonObject): JsonObject {
  const isAdded = (term: Json): boolean =>
    listOf(field(field(term, "podAffinityTerm") ?? term, "labelSelector", "matchExpressions")).some(
      (expression) => text(expression, "key") === ROLLOUT_HASH,
    );
  const place = ["spec", "affinity", "podAntiAffinity"];
  let written = template;
  for (const [name, terms] of Object.entries(field(template, ...place) ?? {})) {
    if (!listOf(terms).some(isAdded)) continue;
    written = structuredClone(written);
    (field(written, ...place) as JsonObject)[name] = listOf(terms).filter((term) => !isAdded(term));
    written = withoutEmpty(written, [...place, name]);
  }
  return written;
}

/** Removes the map or list at `keys` if it is empty, and then each one around it that this leaves empty. */
function withoutEmpty(template: JsonObject, keys: string[]): JsonObject {
  const value = field(template, ...keys);
  const isEmpty = keys.length > 1 && value !== undefined && Object.keys(value ?? {}).length === 0;
  return isEmpty ? withoutEmpty(omit(template, [keys]) as JsonObject, keys.slice(0, -1)) : template;
}
