// A step may name a label or an annotation. Its edit raises no generation, so only a running sidecar can mark the
// stamp, and the stamp does not say which keys count. Its hash covers their values, though.
import { conditionOf, SIDECAR_MANAGER, STAMP_CONDITION, type Stamp } from "../api/stamp.ts";
import { hashOf } from "../diff/hash.ts";
import { OWN_PREFIX, viewOf } from "../diff/view.ts";
import { DEFAULT_VIEW_RULES, type ViewRules } from "../diff/view-rules.ts";
import { field } from "../json/json.ts";
import type { KubeObject } from "../json/object.ts";
import { ownsContent } from "./edits.ts";
import { text, timeOf } from "./signals.ts";

const PLACES = ["labels", "annotations"] as const;
/** These bound the search to about 700 hashes. */
const MAX_KEYS = 16;
const MAX_NAMED = 3;

type Known = { rules?: ViewRules; isSidecarDown: boolean };

/** Whether a label or an annotation that the operator acts on may have changed since a stamp that says applied. */
export function mayHideMetadataEdit(
  object: KubeObject,
  stamp: Stamp,
  { rules, isSidecarDown }: Known,
): boolean {
  // A key that is new shows in no hash, and one that was removed leaves no time.
  const isEdited = isEditedSinceStamp(object);
  if (isEdited && isSidecarDown) return true;
  return (isEdited || isSidecarDown) && !matchesWithSomeKeys(object, stamp.hash, rules ?? DEFAULT_VIEW_RULES);
}

function isEditedSinceStamp(object: KubeObject): boolean {
  const entries = Array.isArray(object.metadata.managedFields) ? object.metadata.managedFields : [];
  const stampedAt =
    timeOf(entries.find((entry) => field(entry, "manager") === SIDECAR_MANAGER)?.time) ??
    timeOf(text(conditionOf(object, STAMP_CONDITION), "lastTransitionTime")) ??
    Infinity;
  return entries.some((entry) => {
    const keys = PLACES.flatMap((place) =>
      Object.keys(field(entry, "fieldsV1", "f:metadata", `f:${place}`) ?? {}),
    );
    const at = timeOf(text(entry, "time")) ?? 0;
    // Times are whole seconds. Within the stamp's own, whoever wrote the spec did so before it.
    const isLater = at > stampedAt || (at === stampedAt && !ownsContent(entry));
    return isLater && keys.some((key) => key !== "." && !key.startsWith(`f:${OWN_PREFIX}`));
  });
}

function matchesWithSomeKeys(object: KubeObject, hash: string, rules: ViewRules): boolean {
  const keys = PLACES.flatMap((place) =>
    Object.keys(object.metadata[place] ?? {}).map((key) => ({ place, key })),
  );
  const search = (tried: ViewRules, from: number, left: number): boolean =>
    hashOf(viewOf(object, tried).view) === hash ||
    (left > 0 &&
      keys
        .slice(from, MAX_KEYS)
        .some(({ place, key }, index) =>
          search({ ...tried, [place]: [...tried[place], key] }, from + index + 1, left - 1),
        ));
  return search(rules, 0, MAX_NAMED);
}
