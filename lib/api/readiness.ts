// The conditions that the steps libraries write, as kstatus reads them.
import { equalJson, field, type JsonObject } from "../json/json.ts";
import { formatTime, type KubeObject } from "../json/object.ts";
import { conditionOf, rawConditions, type Stamp } from "./stamp.ts";
import { replacing } from "./stamp-patch.ts";

export type Readiness = {
  reason: "Applied" | "Progressing" | "Held" | "Failed" | "Stalled";
  message?: string;
  stamp?: Stamp;
};

const OUR_CONDITIONS = ["Ready", "Reconciling", "Stalled"];
const MAX_MESSAGE_LENGTH = 1024;

export function isReadyByLibrary(object: Pick<KubeObject, "status">): boolean {
  const ready = conditionOf(object, "Ready");
  return field(ready, "status") === "True" && field(ready, "reason") === "Applied";
}

/** A merge patch of the status, with the stamp. Undefined if the status says so already. */
export function readinessPatch(
  status: JsonObject,
  generation: number | undefined,
  { reason, message = "", stamp }: Readiness,
  now: number,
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
      lastTransitionTime: since ?? formatTime(now),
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
