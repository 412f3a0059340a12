// A client-side `kubectl apply` removes only what this annotation has and the new manifest lacks. So whatever an undo
// brings back must come back there too, or no later apply could remove it.

import { contentOf } from "../../diff/content.ts";
import { type Change, diff, type ListKeys } from "../../diff/diff.ts";
import { writersOf } from "../../diff/writers.ts";
import { equalJson, isObject, type Json, parseJson, stringifyJson } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { formatPath, parsePath } from "../../json/path.ts";
import { edited, upToPosition, valueAt, withValue } from "../../json/with-value.ts";

export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
const PLACE = ["metadata", "annotations", LAST_APPLIED];
// `managedFields` has whole seconds, and the sidecar has another clock.
const CLOCK_SLACK_MS = 60_000;

/** `restored`, with the same changes made to its last-applied annotation. `since` is when its spec was in place. */
export function withLastApplied(
  live: KubeObject,
  restored: KubeObject,
  { listKeys, since = 0 }: { listKeys?: ListKeys; since?: number },
): KubeObject {
  const manifest = manifestOf(live);
  const writerOf = writersOf(live.metadata.managedFields);
  const applier = writerOf(formatPath(PLACE));
  // With no apply since then, the annotation is still the one that the earlier spec had.
  if (!manifest || Date.parse(applier?.time ?? "") < since - CLOCK_SLACK_MS) return restored;

  const change = (current: Json, { op, path: text }: Change): Json => {
    const path = upToPosition(parsePath(text));
    const isInManifest = valueAt(current, path) !== undefined;
    // An apply must not come to remove what a person or a controller set beside the manifest.
    const isAnothers = ![undefined, applier?.manager].includes(writerOf(formatPath(path))?.manager);
    if (op === "move" || (!isInManifest && isAnothers)) return current;
    return withValue(current, path, valueAt(restored as Json, path)) ?? current;
  };
  const updated = diff(contentOf(live), contentOf(restored), { listKeys }).reduce(change, manifest);
  return equalJson(updated, manifest) ? restored : edited(restored, [[PLACE, `${stringifyJson(updated)}\n`]]);
}

function manifestOf(object: KubeObject): Json | undefined {
  try {
    const manifest = parseJson(String(valueAt(object as Json, PLACE)));
    return isObject(manifest) ? manifest : undefined;
  } catch {
    return undefined;
  }
}
