// What is kept of an object that is fine: enough to place it among its owners, and to follow a link through it.
// A cluster may have 200,000 pods, so each field of theirs counts.
import { field, type Json, type JsonObject, stringifyJson } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { groupKind } from "../../lib/status/related.ts";
import { hasStatus, listOf, text } from "../../lib/status/signals.ts";

/** These are few or small, and their links are in their spec. */
const LINKING =
  /^(\/(Service|Node|PersistentVolume(Claim)?)|networking\.k8s\.io\/Ingress|policy\/PodDisruptionBudget|(autoscaling|(admission|api)registration\.k8s\.io|gateway\.networking\.k8s\.io|route\.openshift\.io)\/\w+)$/;
// Siblings are neighbours in a list, so a short memory finds nearly every repeat.
const MAX_SHARED = 2000;

/** Stands for any status, so that the outline does not look like an object that no operator has seen. */
const SOME_STATUS = { outlined: true };

const outlines = new WeakSet<KubeObject>();
const shared = new Map<string, unknown>();

export function isOutline(object: KubeObject): boolean {
  return outlines.has(object);
}

export function outlineOf(object: KubeObject): KubeObject {
  const { name, namespace, uid, generation, creationTimestamp, labels, ownerReferences } = object.metadata;
  const metadata = {
    name,
    namespace,
    uid,
    generation,
    creationTimestamp,
    labels: share(labels),
    ownerReferences: share(ownerReferences),
  };
  const outline = LINKING.test(groupKind(object)) ? linking(object, metadata) : bare(object, metadata);
  outlines.add(outline);
  return outline;
}

/** The same value as an equal one that was shared lately. Nobody may change it. */
export function share<Value>(value: Value): Value {
  if (value === undefined) return value;
  const key = stringifyJson(value);
  if (shared.has(key)) return shared.get(key) as Value;
  if (shared.size >= MAX_SHARED) shared.clear();
  shared.set(key, value);
  return value;
}

function linking(object: KubeObject, metadata: KubeObject["metadata"]): KubeObject {
  if (object.kind !== "Node") return { ...object, metadata };
  const { images: _, ...status } = (object.status ?? {}) as JsonObject;
  return { ...object, metadata, status };
}

function bare(object: KubeObject, metadata: KubeObject["metadata"]): KubeObject {
  const { apiVersion, kind, spec, status } = object;
  if (apiVersion === "v1" && kind === "Pod") {
    const containers = (key: string): Json =>
      share(listOf(field(spec, key)).map((each) => picked(each, "name", "ports", "restartPolicy")));
    const conditions = listOf(field(status, "conditions"))
      .filter((each) => text(each, "type") === "Ready")
      .map((each) => picked(each, "type", "status"));
    return {
      apiVersion,
      kind,
      metadata,
      spec: {
        nodeName: text(spec, "nodeName") ?? null,
        containers: containers("containers"),
        initContainers: containers("initContainers"),
      },
      status: share({ phase: text(status, "phase") ?? null, conditions }),
    };
  }
  const labels = field(spec, "template", "metadata", "labels");
  if (!labels) return { apiVersion, kind, metadata, status: hasStatus(object) ? SOME_STATUS : undefined };
  return {
    apiVersion,
    kind,
    metadata,
    spec: { ...picked(spec, "replicas", "selector"), template: { metadata: { labels: share(labels) } } },
    status: share(picked(status, "replicas", "readyReplicas", "availableReplicas")),
  };
}

function picked(value: Json | undefined, ...keys: string[]): JsonObject {
  const result: JsonObject = {};
  for (const key of keys) {
    const child = field(value, key);
    if (child !== undefined) result[key] = child;
  }
  return result;
}
