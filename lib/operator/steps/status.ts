// The merge patches of a status: what steps have set, and the conditions as kstatus reads them, with the stamp.
import { conditionOf, rawConditions, type Stamp } from "../../api/stamp.ts";
import { replacing } from "../../api/stamp-patch.ts";
import { equalJson, field, isObject, type Json, type JsonObject } from "../../json/json.ts";
import { formatTime } from "../../json/object.ts";

export type Readiness = {
  reason: "Applied" | "Progressing" | "Held" | "Failed" | "Stalled";
  message?: string;
  stamp?: Stamp;
};

const OUR_CONDITIONS = ["Ready", "Reconciling", "Stalled"];
const MAX_MESSAGE_LENGTH = 1024;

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

export function readinessPatch(
  status: JsonObject,
  generation: number | undefined,
  { reason, message = "", stamp }: Readiness,
): JsonObject | undefined {
  const observed = generation !== undefined && { observedGeneration: generation };
  const make = (type: string, value: string): JsonObject => {
    const old = conditionOf({ status }, type);
    const since = field(old, "status") === value ? field(old, "lastTransitionTime") : undefined;
    return {
      type,
      status: value,
      reason,
      message: message.slice(0, MAX_MESSAGE_LENGTH),
      ...observed,
      lastTransitionTime: since ?? formatTime(Date.now()),
    };
  };
  const ours =
    reason === "Applied"
      ? [make("Ready", "True")]
      : [make("Ready", "False"), make(reason === "Stalled" ? "Stalled" : "Reconciling", "True")];
  const old = rawConditions({ status });
  const others = old.filter((found) => !OUR_CONDITIONS.includes(String(field(found, "type"))));
  const oldStamp = field(status, "lastApplied");
  const same =
    old.length === ours.length + others.length &&
    ours.every((wanted) => equalJson(wanted, conditionOf({ status }, String(wanted.type)))) &&
    (!stamp || equalJson(stamp as JsonObject, oldStamp));
  if (same) return undefined;
  return {
    ...observed,
    conditions: [...ours, ...others],
    ...(stamp && { lastApplied: replacing(oldStamp, stamp as JsonObject) }),
  };
}
