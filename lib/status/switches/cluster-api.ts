import { field } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { condition, readConditions, text } from "../signals.ts";
import { switchesOn } from "./pause.ts";
import { ANY_ANNOTATION, ANY_VALUE, ignoresPause, type OtherPause, type Switches } from "./switches.ts";

const ANNOTATION = { annotation: "cluster.x-k8s.io/paused", value: "true", matches: ANY_VALUE };
/** Only other kinds' controllers read these. Every provider's own kinds must honour the annotation. */
const PASSIVE = /Template$|Identity$|^(MachineDrainRule|IPAddress|Provider)$/;
const REMEDIATES = /^(Cluster|MachineHealthCheck|Machine|MachineSet|\w+ControlPlane)$/;

export function clusterApi(object: KubeObject): Switches {
  const { kind } = object;
  if (PASSIVE.test(kind)) return { noPause: ignoresPause(object, "the Cluster that uses it") };
  // On a MachineDeployment, `spec.paused` holds only rollouts.
  const pauses = kind === "Cluster" ? [{ spec: "paused" }, ANNOTATION] : [ANNOTATION];
  const isOn = switchesOn(object, { pauses }).length > 0;
  return {
    pauses,
    pauseCaveat: REMEDIATES.test(kind) ? "no unhealthy Machine is replaced while it is paused" : undefined,
    // The condition also follows the object's own annotation.
    pausedOtherwise: kind === "Cluster" || isOn ? undefined : byCluster(object),
    trigger: ANY_ANNOTATION,
  };
}

function byCluster(object: KubeObject): OtherPause | undefined {
  const paused =
    condition(object, "Paused") ??
    readConditions(field(object.status, "v1beta2", "conditions")).find(({ type }) => type === "Paused");
  if (paused?.status !== "True") return undefined;
  const name = text(object.spec, "clusterName") ?? object.metadata.labels?.["cluster.x-k8s.io/cluster-name"];
  return {
    by: "its Cluster's spec.paused",
    toEnd: `resume ${name ? `the Cluster ${name}` : "that Cluster"}`,
  };
}
