import { field } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { commandLine } from "../../text/words.ts";
import { listOf, text } from "../signals.ts";
import { COPIED_ANNOTATION, ignoresPause, type OtherPause, type Switches } from "./switches.ts";

export function argo(object: KubeObject): Switches | undefined {
  switch (object.kind) {
    case "Rollout":
      return {
        pauses: [{ spec: "paused" }],
        pauseCaveat: "a paused Rollout holds only its steps and its promotion, and still scales",
        pausedOtherwise: gateOf(object),
        trigger: COPIED_ANNOTATION,
      };
    case "Application":
      return {
        pauses: [
          { annotation: "argocd.argoproj.io/skip-reconcile", value: "true", matches: /^(1|t|true)$/i },
        ],
        trigger: {
          annotation: "argocd.argoproj.io/refresh",
          value: "normal",
          acknowledgement: { by: "removal", when: "after the work" },
        },
      };
    case "AppProject":
      return {
        noPause: ignoresPause(object, "its Applications"),
        triggerIgnored: "Argo CD refreshes no AppProject; trigger its Applications instead",
      };
    default:
      return undefined;
  }
}

function gateOf({ metadata: { name = "", namespace }, status }: KubeObject): OtherPause | undefined {
  const [pause] = listOf(field(status, "pauseConditions"));
  if (!pause) return undefined;
  const place = namespace ? ["-n", namespace] : [];
  return {
    by: `its own strategy (${text(pause, "reason") ?? "a pause condition"})`,
    toEnd: `run \`${commandLine("kubectl", "argo", "rollouts", "promote", name, ...place)}\`, or abort it`,
    isGate: true,
  };
}
