import { field } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { text } from "../signals.ts";
import { withKueue } from "./kubernetes.ts";
import { ANY_ANNOTATION, COPIED_ANNOTATION, GUESSED, HAS_ENDED, type Switches } from "./switches.ts";

export function ray(object: KubeObject): Switches | undefined {
  const { kind } = object;
  if (kind === "RayCronJob") {
    return {
      pauses: [{ spec: "suspend" }],
      pauseCaveat: "the RayJobs that a RayCronJob has started run on",
      resumeCaveat: "a RayCronJob starts a RayJob at once for each run that it missed",
      trigger: ANY_ANNOTATION,
    };
  }
  if (!/^Ray(Cluster|Job|Service)$/.test(kind)) return undefined;
  return withKueue(object, {
    // Which kinds have the field depends on the release, so the schema is asked.
    ...GUESSED,
    noPause: kind === "RayJob" ? whyNotSuspended(object) : undefined,
    pauseHarm: `spec.suspend deletes every pod of a ${kind}`,
    trigger: kind === "RayCluster" ? ANY_ANNOTATION : COPIED_ANNOTATION,
  });
}

function whyNotSuspended({ spec, status }: KubeObject): string | undefined {
  if (/^(Complete|Failed)$/.test(text(status, "jobDeploymentStatus") ?? "")) return HAS_ENDED;
  const hasOwnCluster = Object.keys(field(spec, "clusterSelector") ?? {}).length === 0;
  if (hasOwnCluster && field(spec, "shutdownAfterJobFinishes") === true) return undefined;
  return "spec.suspend makes a RayJob invalid, unless it has shutdownAfterJobFinishes and no clusterSelector";
}
