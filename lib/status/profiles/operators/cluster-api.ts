import { field, isObject } from "../../../json/json.ts";
import type { KubeObject } from "../../../json/object.ts";
import type { Claim } from "../../claims/claim.ts";
import { claimsOf } from "../../claims/read.ts";
import { namesError } from "../../claims/vocabulary.ts";
import {
  type Condition,
  condition,
  count,
  integer,
  listOf,
  observedGeneration,
  readConditions,
  text,
} from "../../signals.ts";
import {
  applied,
  failed,
  failedBy,
  type Inference,
  needsAction,
  notCurrent,
  notReconciled,
  working,
  workingOn,
} from "../../verdict.ts";
import { defaultRule } from "../default-rule.ts";
import type { Profile } from "../profile.ts";

export const CLUSTER_API: Profile = {
  name: "Cluster API",
  owns: ["*.cluster.x-k8s.io"],
  judge,
  claims,
};

const OLD_API = /\/v1(alpha\d|beta1)$/;

/** TopologyReconciled is False on purpose through every upgrade, so it is left to the verdict. */
function claims(object: KubeObject, now?: number): Claim[] {
  if (!isObject(object.status)) return [];
  const conditions = listOf(object.status.conditions).filter(
    (each) => text(each, "type") !== "TopologyReconciled",
  );
  return claimsOf({ ...object, status: { ...object.status, conditions, v1beta2: null } }, now);
}

function judge(object: KubeObject, claims: Claim[]): Inference {
  if (object.kind.endsWith("Template")) return notReconciled();
  const available = find(object, "Available");
  const summary = available ?? condition(object, "Ready");
  if (!summary) return defaultRule(object, claims);
  const stale =
    notCurrent(object, observedGeneration(object) ?? summary.generation) ??
    notCurrent(object, summary.generation);
  if (stale) return stale;
  const terminal = text(object.status, "failureMessage");
  if (terminal)
    return needsAction(failed(terminal), "replace it, as Cluster API does not retry this failure");
  const topology = find(object, "TopologyReconciled") ?? condition(object, "TopologyReconciled");
  if (topology?.status === "False" && topology.generation === summary.generation) {
    const found = unmet(topology);
    const deferred = topology.reason?.endsWith("Deferred");
    return deferred ? needsAction(found, "remove the annotation that defers the upgrade") : found;
  }
  const busy = ["RollingOut", "ScalingUp", "ScalingDown"]
    .map((type) => find(object, type))
    .find((each) => each && each.status !== "False");
  if (busy) return workingOn(busy);
  if (summary.status !== "True") return unmet(summary);
  return (
    outdatedMachines(object) ??
    applied(`${summary.type} for generation ${summary.generation}, and not rolling out`, summary.since)
  );
}

/** Upgrades, hooks and machines that boot all make a condition False on purpose. */
function unmet(found: Condition): Inference {
  return found.severity === "Error" || namesError(found.reason) ? failedBy(found) : workingOn(found);
}

/** The old API stays Ready through the rollout of a MachineDeployment. */
function outdatedMachines(object: KubeObject): Inference | undefined {
  const wanted = integer(field(object.spec, "replicas"));
  if (
    wanted === undefined ||
    !OLD_API.test(object.apiVersion) ||
    !/(Deployment|ControlPlane)$/.test(object.kind)
  )
    return undefined;
  const updated = count(object, "updatedReplicas");
  const done =
    updated === wanted && count(object, "replicas") === wanted && count(object, "unavailableReplicas") === 0;
  return done ? undefined : working(`${updated} of ${wanted} machines are updated, and the rollout goes on`);
}

/** A condition in its v1beta2 meaning. In the old API's own list, Available says only that the first node came up. */
function find(object: KubeObject, type: string): Condition | undefined {
  if (!OLD_API.test(object.apiVersion)) return condition(object, type);
  return readConditions(field(object.status, "v1beta2", "conditions")).find((each) => each.type === type);
}
