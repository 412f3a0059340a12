// How each known operator reports, pauses and is triggered. docs/unmodified-operators.md lists the same.
import { field } from "../../diff/json.ts";
import { type KubeObject, splitApiVersion } from "../../diff/object.ts";
import { formatPath } from "../../diff/path.ts";
import { defaultRule } from "./default-rule.ts";
import * as operators from "./operators.ts";
import { condition, type Judgement } from "./signals.ts";
import * as workloads from "./workloads.ts";

export type Profile = {
  name: string;
  /** An API group (`*.` stands for it and all below it), optionally with `/Kind`. */
  owns: string[];
  /** For frameworks whose kinds can be in any group. */
  recognises?: (object: KubeObject) => boolean;
  /** Applied, failed, or neither. */
  judge: (object: KubeObject) => Judgement;
  paused?: Pause[];
  /** Absent where nothing is known of how the operator wakes. */
  trigger?: Trigger;
};

/** A field of `spec` that is true, or an annotation: with this value, or else with any. */
type Pause = { spec: string } | { annotation: string; value?: RegExp };

export type Trigger = {
  /** The operator's own. Without it any annotation wakes the operator, so ours does. */
  annotation?: string;
  /** The one value that it takes. Without it the value is a fresh timestamp. */
  value?: string;
  /** Without it the operator never says that it saw the request. */
  acknowledgement?: // `sometimes`: not by every implementation.
    | { by: "echo"; statusField: string; sometimes?: boolean }
    | { by: "change"; statusField: string }
    | { by: "removal"; when: "before the work" | "after the work" };
  /** A harmless side effect that the user should know of. */
  caveat?: string;
  /** Why no annotation is both harmless and of use. Triggering then takes `--force`. */
  refusal?: string;
};

const ANY: Trigger = {};
const COPIED: Trigger = { caveat: "the operator copies annotations to the objects that it creates" };
const ECHOED = { by: "echo", statusField: "lastHandledReconcileAt" } as const;
const TRUE = /^(1|t|true)$/i;

export const PROFILES: Profile[] = [
  {
    name: "Flux",
    owns: ["*.toolkit.fluxcd.io"],
    judge: defaultRule,
    paused: [{ spec: "suspend" }],
    trigger: { annotation: "reconcile.fluxcd.io/requestedAt", acknowledgement: ECHOED },
  },
  { name: "cert-manager", owns: ["cert-manager.io"], judge: operators.certManager, trigger: ANY },
  { name: "Knative", owns: ["*.knative.dev"], judge: defaultRule, trigger: COPIED },
  {
    name: "Strimzi",
    owns: ["*.strimzi.io"],
    judge: defaultRule,
    paused: [{ annotation: "strimzi.io/pause-reconciliation", value: /^true$/i }],
    trigger: ANY,
  },
  {
    name: "Crossplane",
    owns: ["*.crossplane.io", "*.upbound.io"],
    recognises: (object) =>
      /^Reconcile(Success|Error|Paused)$/.test(condition(object, "Synced")?.reason ?? ""),
    judge: operators.crossplane,
    paused: [{ annotation: "crossplane.io/paused", value: /^true$/ }],
    trigger: {
      annotation: "crossplane.io/reconcile-requested-at",
      acknowledgement: { ...ECHOED, sometimes: true },
    },
  },
  {
    name: "Prometheus",
    owns: ["monitoring.coreos.com"],
    judge: operators.prometheus,
    paused: [{ spec: "paused" }],
    trigger: { refusal: "annotations feed the hash of its StatefulSet, so a new one updates that too" },
  },
  {
    name: "Cluster API",
    owns: ["*.cluster.x-k8s.io"],
    judge: operators.clusterApi,
    paused: [{ spec: "paused" }, { annotation: "cluster.x-k8s.io/paused" }],
    trigger: ANY,
  },
  {
    name: "Argo Rollouts",
    owns: ["argoproj.io/Rollout"],
    judge: operators.argoRollouts,
    paused: [{ spec: "paused" }],
    trigger: COPIED,
  },
  {
    name: "Argo CD",
    owns: ["argoproj.io/Application"],
    judge: operators.argoCd,
    paused: [{ annotation: "argocd.argoproj.io/skip-reconcile", value: TRUE }],
    trigger: {
      annotation: "argocd.argoproj.io/refresh",
      value: "normal",
      acknowledgement: { by: "removal", when: "after the work" },
    },
  },
  {
    name: "external-secrets",
    owns: ["external-secrets.io/ExternalSecret", "external-secrets.io/PushSecret"],
    judge: operators.externalSecrets,
    trigger: {
      annotation: "force-sync",
      acknowledgement: { by: "change", statusField: "syncedResourceVersion" },
      caveat: "the operator fetches the secret from its provider again",
    },
  },
  { name: "Gateway API", owns: ["gateway.networking.k8s.io"], judge: operators.gatewayApi },
  {
    name: "Gardener",
    owns: ["core.gardener.cloud", "extensions.gardener.cloud"],
    judge: operators.gardener,
    trigger: {
      annotation: "gardener.cloud/operation",
      value: "reconcile",
      acknowledgement: { by: "removal", when: "before the work" },
    },
  },
  {
    name: "CloudNativePG",
    owns: ["postgresql.cnpg.io/Cluster"],
    judge: operators.noSoundSignal,
    paused: [{ annotation: "cnpg.io/reconciliationLoop", value: /^disabled$/ }],
    trigger: { annotation: "cnpg.io/reloadedAt" },
  },
  {
    name: "KEDA",
    owns: ["keda.sh"],
    judge: operators.noSoundSignal,
    paused: [
      { annotation: "autoscaling.keda.sh/paused", value: /^(?!(0|f|false)$)/i },
      { annotation: "autoscaling.keda.sh/paused-replicas" },
    ],
    trigger: { refusal: "the only annotations that wake it also change how it scales" },
  },
  {
    name: "ACK",
    owns: ["*.services.k8s.aws"],
    judge: operators.noSoundSignal,
    trigger: { refusal: "it ignores annotations: only a new generation wakes it" },
  },
  {
    name: "Helm operator",
    owns: [],
    recognises: (object) =>
      field(object.status, "deployedRelease") !== undefined ||
      Boolean(condition(object, "Initialized") && condition(object, "ReleaseFailed")),
    judge: operators.noSoundSignal,
    trigger: ANY,
  },
  {
    name: "Deployment",
    owns: ["apps/Deployment"],
    judge: workloads.deployment,
    paused: [{ spec: "paused" }],
    trigger: COPIED,
  },
  { name: "StatefulSet", owns: ["apps/StatefulSet"], judge: workloads.statefulSet, trigger: ANY },
  { name: "DaemonSet", owns: ["apps/DaemonSet"], judge: workloads.daemonSet, trigger: ANY },
  { name: "ReplicaSet", owns: ["apps/ReplicaSet"], judge: workloads.replicaSet, trigger: ANY },
  { name: "Job", owns: ["batch/Job"], judge: workloads.job, paused: [{ spec: "suspend" }], trigger: ANY },
  { name: "Pod", owns: ["/Pod"], judge: workloads.pod },
];

/** Also for the Java Operator SDK, where the status is up to each author and nothing marks the framework. */
const DEFAULT_PROFILE: Profile = {
  name: "the default rule",
  owns: [],
  judge: defaultRule,
  paused: [{ spec: "suspend" }, { spec: "paused" }],
};

const byKind = new Map<string, Profile | undefined>();

export function profileOf(object: KubeObject): Profile {
  const { group } = splitApiVersion(object.apiVersion);
  const key = `${group}/${object.kind}`;
  if (!byKind.has(key)) {
    const matches = (pattern: string): boolean =>
      pattern.startsWith("*.")
        ? `.${group}`.endsWith(pattern.slice(1))
        : pattern === group || pattern === key;
    byKind.set(
      key,
      PROFILES.find(({ owns }) => owns.some(matches)),
    );
  }
  return byKind.get(key) ?? PROFILES.find(({ recognises }) => recognises?.(object)) ?? DEFAULT_PROFILE;
}

/** The path of the field or annotation that pauses the object, if one does. */
export function pausedBy(object: KubeObject): string | undefined {
  for (const pause of profileOf(object).paused ?? []) {
    if ("spec" in pause) {
      if (field(object.spec, pause.spec) === true) return `spec.${pause.spec}`;
      continue;
    }
    const path = ["metadata", "annotations", pause.annotation];
    const value = field(object, ...path);
    if (value !== undefined && (pause.value?.test(String(value)) ?? true)) return formatPath(path);
  }
  return undefined;
}
