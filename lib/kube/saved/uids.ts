import { getOrCreate } from "../../json/get-or-create.ts";
import { field, isObject, type Json } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";

/**
 * Files that were cleaned for sharing may have one placeholder for every uid, by which each object would own all others.
 * This gives each such object a uid of its own, and points references to it by kind and name. It edits the objects.
 */
export function separateSharedUids(objects: KubeObject[]): void {
  const byUid = new Map<unknown, KubeObject[]>();
  for (const object of objects)
    if (object.metadata.uid) getOrCreate(byUid, object.metadata.uid, () => []).push(object);
  const sharing = [...byUid.values()].filter(({ length }) => length > 1).flat();
  if (sharing.length === 0) return;
  const uidOf = (...parts: unknown[]): string => parts.join("/");
  for (const { kind, metadata } of sharing) metadata.uid = uidOf(kind, metadata.namespace, metadata.name);
  const given = new Set(sharing.map(({ metadata }) => metadata.uid));

  for (const object of objects) {
    const references = [
      field(object.metadata, "ownerReferences"),
      field(object, "involvedObject"),
      field(object, "regarding"),
    ];
    for (const reference of (references as Json[]).flat().filter(isObject)) {
      if ((byUid.get(reference.uid)?.length ?? 0) < 2) continue;
      const { kind, name, namespace = object.metadata.namespace } = reference;
      const beside = uidOf(kind, namespace, name);
      reference.uid = given.has(beside) ? beside : uidOf(kind, "", name);
    }
  }
}
