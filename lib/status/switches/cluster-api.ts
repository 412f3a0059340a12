import { field } from "../../json/json.ts";
import { type KubeObject, splitApiVersion } from "../../json/object.ts";
import { condition, readConditions, text } from "../signals.ts";
import { switchesOn } from "./pause.ts";
import { ANY_ANNOTATION, ANY_VALUE, ignoresPause, type OtherPause, type Switches } from "./switches.ts";

const ANNOTATION = { annotation: "cluster.x-k8s.io/paused", value: "true", matches: ANY_VALUE };
/** Only other kinds' controllers read these. */
const PASSIVE = /(?<!^VSphereCluster)Identity$|^(MachineDrainRule|IPAddress|Provider|VSphereFailureDomain)$/;
/** These have controllers that read no pause, and so have all the kinds of the Cluster API Operator. */
const NEVER_PAUSED = /^ROSA(Network|RoleConfig)$/;
const PROVIDER_GROUP = /^(infrastructure|controlplane|bootstrap)\./;
/** Those that Cluster API's contracts require to honour the annotation, and others that are known to. */
const PROVIDERS_THAT_PAUSE =
  /(Cluster|Machine|MachinePool|ControlPlane|Config)$|^(AWSFargateProfile|VSphere(VM|DeploymentZone|ClusterIdentity))$/;
const REMEDIATES = /^(Cluster|MachineHealthCheck|Machine|MachineSet|\w+ControlPlane)$/;

export function clusterApi(object: KubeObject): Switches {
  const { kind } = object;
  const { group } = splitApiVersion(object.apiVersion);
  if (PASSIVE.test(kind)) return { noPause: ignoresPause(object, "the Cluster that uses it") };
  // Some providers have a controller for a template, which only notes the size of its machines.
  if (kind.endsWith("Template"))
    return {
      noPause:
        "a pause on a template holds nothing that is made from it; pause the Cluster that uses it instead",
    };
  if (NEVER_PAUSED.test(kind) || group.startsWith("operator.")) return { noPause: ignoresPause(object) };
  const isUnsure = PROVIDER_GROUP.test(group) && !PROVIDERS_THAT_PAUSE.test(kind);
  // On a MachineDeployment, `spec.paused` holds only rollouts.
  const pauses = kind === "Cluster" ? [{ spec: "paused" }, ANNOTATION] : [ANNOTATION];
  const isOn = switchesOn(object, { pauses }).length > 0;
  return {
    pauses,
    pauseHarm: isUnsure
      ? `no contract of Cluster API makes a provider honour a pause on a ${kind}`
      : undefined,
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
