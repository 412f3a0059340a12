// Kubernetes' own kinds other than workloads. Most are settings, in force as soon as they are stored.

import { field } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { type HealthReading, healthByVerdict, reading } from "../claims/health.ts";
import {
  condition,
  conditionsOf,
  listOf,
  observedGeneration,
  said,
  text,
  timeOf,
  trueCondition,
} from "../signals.ts";
import {
  applied,
  failed,
  failedBy,
  type Inference,
  notCurrent,
  notReconciled,
  working,
  workingOn,
} from "../verdict.ts";
import { BUILT_IN_GROUPS } from "../well-known-types.ts";
import { negative } from "./default-rule.ts";
import type { Profile } from "./profile.ts";

export const KUBERNETES: Profile = {
  name: "Kubernetes",
  owns: BUILT_IN_GROUPS,
  judge: (object) => JUDGES.get(object.kind)?.(object) ?? notReconciled(),
  health: (object, inference) => HEALTH_RULES.get(object.kind)?.(object) ?? healthByVerdict(inference),
};

const JUDGES = new Map<string, (object: KubeObject) => Inference | undefined>([
  ["Service", (object) => (text(object.spec, "type") === "LoadBalancer" ? loadBalancer(object) : undefined)],
  ["CronJob", () => applied("it is scheduled")],
  ["PersistentVolumeClaim", claim],
  ["PersistentVolume", (object) => byPhase(object, /^(Available|Bound|Released)$/)],
  ["Namespace", (object) => byPhase(object, /^Active$/)],
  ["Node", node],
  ["APIService", (object) => byCondition(object, "Available")],
  ["CustomResourceDefinition", definition],
  ["CertificateSigningRequest", signingRequest],
  ["HorizontalPodAutoscaler", autoscaler],
  [
    "PodDisruptionBudget",
    (object) => notCurrent(object, observedGeneration(object) ?? 0) ?? applied("it is in force"),
  ],
]);

const HEALTH_RULES = new Map<string, (object: KubeObject) => HealthReading | undefined>([
  ["Node", conditionHealth],
  ["HorizontalPodAutoscaler", conditionHealth],
  ["CronJob", lastRunHealth],
  // Only its class tells whether anything should be happening.
  [
    "PersistentVolumeClaim",
    (object) => (isUnassigned(object) ? reading(null, "it is not bound") : undefined),
  ],
]);

function loadBalancer({ status }: KubeObject): Inference {
  const assigned = listOf(field(status, "loadBalancer", "ingress")).length > 0;
  return assigned
    ? applied("its load balancer has an address")
    : working("its load balancer has no address yet");
}

function claim(object: KubeObject): Inference {
  const error = trueCondition(object, "ControllerResizeError") ?? trueCondition(object, "NodeResizeError");
  if (error) return failedBy(error);
  const resizing = trueCondition(object, "Resizing") ?? trueCondition(object, "FileSystemResizePending");
  if (resizing) return workingOn(resizing);
  const found = byPhase(object, /^Bound$/);
  // A claim never returns to Pending.
  return found.verdict === "working" ? { ...found, since: timeOf(object.metadata.creationTimestamp) } : found;
}

/** The binder writes one of these when it hands a claim to a provisioner, and the scheduler when a pod uses it. */
const ASSIGNED = [
  "volume.kubernetes.io/storage-provisioner",
  "volume.beta.kubernetes.io/storage-provisioner",
  "volume.kubernetes.io/selected-node",
];

/** A claim of some class that has neither a volume nor a provisioner. It may wait for a pod, or its class be missing. */
export function isUnassigned({ metadata, spec, status }: KubeObject): boolean {
  return (
    text(status, "phase") === "Pending" &&
    text(spec, "storageClassName") !== undefined &&
    !text(spec, "volumeName") &&
    !ASSIGNED.some((key) => text(metadata, "annotations", key))
  );
}

/** The node controller writes Unknown once the kubelet has stopped reporting, which is no work under way. */
function node(object: KubeObject): Inference {
  const ready = condition(object, "Ready");
  return ready?.status === "Unknown" ? failedBy(ready) : byCondition(object, "Ready");
}

function definition(object: KubeObject): Inference {
  const names = condition(object, "NamesAccepted");
  return names?.status === "False" ? failedBy(names) : byCondition(object, "Established");
}

function signingRequest(object: KubeObject): Inference {
  const refusal = trueCondition(object, "Denied") ?? trueCondition(object, "Failed");
  if (refusal) return { ...failedBy(refusal), code: "Final" };
  return text(object.status, "certificate") ? applied("it is issued") : working("it is not issued yet");
}

/** Metrics are missing for a while after every start of the pods, so only a target that cannot be scaled is a failure. */
function autoscaler(object: KubeObject): Inference | undefined {
  const able = condition(object, "AbleToScale");
  return able?.status === "False" ? negative(able) : applied("it is in force");
}

function byPhase({ status }: KubeObject, good: RegExp): Inference {
  const phase = text(status, "phase") ?? "not set";
  const why = text(status, "message") ?? `its phase is ${phase}`;
  return (good.test(phase) ? applied : /^(Failed|Lost)$/.test(phase) ? failed : working)(why);
}

function byCondition(object: KubeObject, type: string): Inference {
  const found = condition(object, type);
  if (!found) return working(`it is not ${type} yet`);
  return found.status === "True" ? applied(`it is ${type}`, found.since) : negative(found);
}

/** A Node that has stopped reporting is Ready=Unknown, one under pressure evicts pods, and an autoscaler without metrics does not scale. */
function conditionHealth(object: KubeObject): HealthReading {
  const found = ["Ready", "AbleToScale", "ScalingActive"].flatMap((type) => condition(object, type) ?? []);
  const bad =
    found.find(({ status, reason }) => status !== "True" && reason !== "ScalingDisabled") ??
    conditionsOf(object).find(
      ({ type, status }) => status === "True" && /^(Memory|Disk|PID)Pressure$/.test(type),
    );
  const shown = bad ?? found[0];
  if (!shown) return reading(null, "its status does not say how it is doing");
  return reading(bad ? "Degraded" : "Healthy", said(shown), shown.since);
}

function lastRunHealth({ status }: KubeObject): HealthReading | undefined {
  const scheduled = timeOf(text(status, "lastScheduleTime"));
  if (!scheduled || listOf(field(status, "active")).length > 0) return undefined;
  const succeeded = timeOf(text(status, "lastSuccessfulTime")) ?? 0;
  return succeeded < scheduled ? reading("Degraded", "its last Job did not succeed", scheduled) : undefined;
}
