import { field } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { listOf, text } from "../signals.ts";
import { commandFor, ignoresPause, type OtherPause, restartsBy, type Switches } from "./switches.ts";

export function argo(object: KubeObject): Switches | undefined {
  switch (object.kind) {
    case "Rollout":
      return {
        pauses: [{ spec: "paused" }],
        pauseCaveat: "a paused Rollout holds only its steps and its promotion, and still scales",
        pausedOtherwise: gateOf(object),
        triggerIgnored: restartsBy(rolloutsCommand("restart", object)),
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

function gateOf(object: KubeObject): OtherPause | undefined {
  const [pause] = listOf(field(object.status, "pauseConditions"));
  if (!pause) return undefined;
  return {
    by: `its own strategy (${text(pause, "reason") ?? "a pause condition"})`,
    toEnd: `run \`${rolloutsCommand("promote", object)}\`, or abort it`,
    isGate: true,
  };
}

function rolloutsCommand(verb: string, object: KubeObject): string {
  return commandFor(object, "kubectl", "argo", "rollouts", verb, object.metadata.name ?? "");
}
