// The merge patch for what steps have set in a status.
import { conditionOf, rawConditions } from "../../api/stamp.ts";
import { equalJson, field, isObject, type Json, type JsonObject } from "../../json/json.ts";

/** Makes in `live` the changes from `before` to `after`. Conditions count one by one, so others' are kept. */
export function resultsPatch(
  before: JsonObject,
  after: JsonObject,
  live: JsonObject,
): JsonObject | undefined {
  // A step that updates its object gets the sidecar's newest stamp, and must not write it back later.
  const { lastApplied: _, ...patch } = mergePatch(before, after);
  if (patch.conditions !== undefined) {
    const typeOf = (condition: Json): string => String(field(condition, "type"));
    const isChanged = (condition: Json): boolean =>
      !equalJson(
        conditionOf({ status: before }, typeOf(condition)),
        conditionOf({ status: after }, typeOf(condition)),
      );
    patch.conditions = [
      ...rawConditions({ status: live }).filter((condition) => !isChanged(condition)),
      ...rawConditions({ status: after }).filter(isChanged),
    ];
  }
  return Object.keys(patch).length > 0 ? patch : undefined;
}

function mergePatch(before: JsonObject, after: JsonObject): JsonObject {
  const changes = Object.keys({ ...before, ...after }).flatMap((key) => {
    const [old, next] = [field(before, key) ?? null, field(after, key) ?? null];
    if (equalJson(old, next)) return [];
    return [[key, isObject(old) && isObject(next) ? mergePatch(old, next) : next]];
  });
  return Object.fromEntries(changes);
}
