import type { KubeObject } from "../../json/object.ts";
import { text } from "../signals.ts";
import { ANY_ANNOTATION, ignoresPause, ROLLS_PODS, type Switches } from "./switches.ts";

const UNMANAGED = [{ spec: "managementState", on: "unmanaged", off: "managed" }];

export function openTelemetry(object: KubeObject): Switches | undefined {
  switch (object.kind) {
    case "OpenTelemetryCollector":
      return text(object.spec, "mode") === "sidecar"
        ? {
            pauses: UNMANAGED,
            pauseCaveat: "new pods still get a paused collector as their sidecar",
            trigger: ANY_ANNOTATION,
          }
        : { pauses: UNMANAGED, triggerHarm: ROLLS_PODS };
    case "TargetAllocator":
      return { pauses: UNMANAGED, triggerHarm: ROLLS_PODS };
    case "OpAMPBridge":
      return { noPause: ignoresPause(object), triggerHarm: ROLLS_PODS };
    case "Instrumentation":
      return {
        noPause: ignoresPause(object),
        triggerIgnored: "nothing reconciles an Instrumentation, which is read when a pod is created",
      };
    default:
      return undefined;
  }
}
