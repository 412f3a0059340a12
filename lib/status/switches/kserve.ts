import type { KubeObject } from "../../json/object.ts";
import { trueCondition } from "../signals.ts";
import { ANY_ANNOTATION, ignoresPause, ROLLS_PODS, type Switches } from "./switches.ts";

const NO_UPDATES = "serving.kserve.io/disable-auto-update";

/** `serving.kserve.io/stop` deletes the pods, so it is no pause. */
export function kserve(object: KubeObject): Switches | undefined {
  switch (object.kind) {
    case "InferenceService":
      return {
        // It has no `value`, so `resume` removes it and `pause` never sets it.
        pauses: trueCondition(object, "Ready") ? [{ annotation: NO_UPDATES, matches: /^true$/ }] : [],
        noPause: `${NO_UPDATES}=true holds it only while it is Ready, and after that would roll the pods`,
        triggerHarm: ROLLS_PODS,
      };
    case "InferenceGraph":
      return { triggerHarm: ROLLS_PODS };
    case "ServingRuntime":
    case "ClusterServingRuntime":
      return {
        noPause: ignoresPause(object),
        triggerHarm: "the annotation would roll the pods of every InferenceService that uses it",
      };
    // It passes only annotations with a few prefixes on to its pods.
    case "LLMInferenceService":
      return { trigger: ANY_ANNOTATION };
    default:
      return undefined;
  }
}
