// A PodDisruptionBudget that allows no eviction, and so makes every drain of its pods' nodes hang.
import { field } from "../../../json/json.ts";
import { count } from "../../../status/signals.ts";
import { counted } from "../../../text/words.ts";
import type { Examination, Examined } from "./examination.ts";

/** One that allows none only while pods are unready does its job. An operator may own one to move a primary itself. */
export function examineBudget({ object }: Examined): Examination {
  const expected = count(object, "expectedPods");
  if (expected === 0 || count(object, "desiredHealthy") < expected || object.metadata.ownerReferences?.length)
    return {};
  const key = field(object.spec, "minAvailable") === undefined ? "maxUnavailable" : "minAvailable";
  const setting = `${key} ${String(field(object.spec, key))} with ${counted(expected, "pod")}`;
  return {
    problem: {
      code: "Blocking",
      message: `${setting} allows no eviction, so every drain of their nodes hangs`,
      stuck: true,
      correct: key === "minAvailable" ? "run more replicas, or lower minAvailable" : "raise maxUnavailable",
    },
  };
}
