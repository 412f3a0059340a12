import test from "ava";
import { profileOf, useProfiles } from "../../../../lib/status/profiles/catalogue.ts";
import { inferrer, profileFor } from "../../../../lib/status/profiles/inference.ts";
import { readProfiles } from "../../../../lib/status/profiles/profiles-file.ts";
import { switchesOf } from "../../../../lib/status/switches/catalogue.ts";
import { findPause, pathOf } from "../../../../lib/status/switches/pause.ts";

function make(type, spec = {}, rest = {}) {
  const [apiVersion, kind] = type.split(" ");
  return { apiVersion, kind, metadata: { name: "a" }, spec, ...rest };
}

const CROSSPLANE = "crossplane.io/paused";
const STRIMZI = "strimzi.io/pause-reconciliation";
const CAPI = "cluster.x-k8s.io/paused";
for (const [type, key, spec] of [
  ["kustomize.toolkit.fluxcd.io/v1 Kustomization", "suspend"],
  ["notification.toolkit.fluxcd.io/v1beta3 Alert", "suspend"],
  ["source.toolkit.fluxcd.io/v1 ExternalArtifact"],
  ["source.toolkit.fluxcd.io/v1 HelmRepository", undefined, { type: "oci" }],
  ["source.extensions.fluxcd.io/v1beta1 ArtifactGenerator", "source.extensions.fluxcd.io/reconcile"],
  ["rds.aws.upbound.io/v1beta1 Instance", CROSSPLANE],
  ["pkg.crossplane.io/v1 ProviderRevision", CROSSPLANE],
  ["ops.crossplane.io/v1alpha1 CronOperation", CROSSPLANE],
  ["ops.crossplane.io/v1alpha1 Operation"],
  ["apiextensions.crossplane.io/v1 Composition"],
  ["apiextensions.crossplane.io/v2 CompositeResourceDefinition"],
  ["protection.crossplane.io/v1beta1 Usage"],
  ["aws.upbound.io/v1beta1 ProviderConfig"],
  ["kafka.strimzi.io/v1 Kafka", STRIMZI],
  ["kafka.strimzi.io/v1 KafkaTopic", STRIMZI],
  ["kafka.strimzi.io/v1 KafkaNodePool"],
  ["core.strimzi.io/v1 StrimziPodSet"],
  ["cluster.x-k8s.io/v1beta2 Cluster", "paused"],
  ["cluster.x-k8s.io/v1beta2 MachineDeployment", CAPI],
  ["infrastructure.cluster.x-k8s.io/v1beta2 AWSMachineTemplate"],
  ["infrastructure.cluster.x-k8s.io/v1beta2 AWSMachine", CAPI],
  ["infrastructure.cluster.x-k8s.io/v1beta2 ROSANetwork"],
  ["infrastructure.cluster.x-k8s.io/v1beta2 ROSARoleConfig"],
  ["infrastructure.cluster.x-k8s.io/v1beta1 AzureClusterIdentity"],
  ["infrastructure.cluster.x-k8s.io/v1beta1 VSphereClusterIdentity", CAPI],
  ["infrastructure.cluster.x-k8s.io/v1beta1 VSphereFailureDomain"],
  ["operator.cluster.x-k8s.io/v1alpha2 InfrastructureProvider"],
  ["helm.toolkit.fluxcd.io/v2 HelmRelease", "suspend"],
  ["opentelemetry.io/v1beta1 OpenTelemetryCollector", "managementState"],
  ["opentelemetry.io/v1alpha1 TargetAllocator", "managementState"],
  ["opentelemetry.io/v1alpha1 OpAMPBridge"],
  ["opentelemetry.io/v1alpha1 Instrumentation"],
  ["serving.kserve.io/v1beta1 InferenceService"],
  ["s3.services.k8s.aws/v1alpha1 Bucket"],
  ["ray.io/v1 RayCronJob", "suspend"],
  ["keda.sh/v1alpha1 ScaledJob", "autoscaling.keda.sh/paused"],
  ["keda.sh/v1alpha1 TriggerAuthentication"],
  ["monitoring.coreos.com/v1 Alertmanager", "paused"],
  ["monitoring.coreos.com/v1 ServiceMonitor"],
  ["argoproj.io/v1alpha1 AppProject"],
  ["cert-manager.io/v1 Certificate"],
  ["batch/v1 CronJob", "suspend"],
  ["apps/v1 StatefulSet"],
  ["v1 ConfigMap"],
]) {
  test(`${type} is paused by ${key ?? "nothing"}`, (t) => {
    const { pauses = [], isGuess } = switchesOf(make(type, spec));
    t.is(pauses.map(pathOf)[0]?.at(-1), key);
    t.falsy(isGuess);
  });
}

const annotated = (annotations) => ({ metadata: { annotations } });
const replicas = annotated({ "autoscaling.keda.sh/paused-replicas": "0" });
const queued = { metadata: { labels: { "kueue.x-k8s.io/queue-name": "gpu" } } };
const COLLECTOR = "opentelemetry.io/v1beta1 OpenTelemetryCollector";
const withReady = (status) => ({ status: { conditions: [{ type: "Ready", status }] } });
const frozen = (ready) =>
  make(
    "serving.kserve.io/v1beta1 InferenceService",
    {},
    {
      ...annotated({ "serving.kserve.io/disable-auto-update": "true" }),
      ...withReady(ready),
    },
  );
const helmStatus = (...types) => ({
  status: { conditions: types.map((type) => ({ type, status: "True" })) },
});
const pausedCondition = { conditions: [{ type: "Paused", status: "True" }] };
for (const [title, object, by] of [
  [
    "a ScaledObject at fixed replicas",
    make("keda.sh/v1alpha1 ScaledObject", {}, replicas),
    /paused-replicas/,
  ],
  ["a ScaledJob with that annotation", make("keda.sh/v1alpha1 ScaledJob", {}, replicas)],
  ["an unmanaged collector", make(COLLECTOR, { managementState: "unmanaged" }), /spec.managementState/],
  ["a managed collector", make(COLLECTOR, { managementState: "managed" })],
  ["a ready InferenceService with no updates", frozen("True"), /disable-auto-update/],
  ["such an InferenceService that is not ready", frozen("False")],
  [
    "a chart that never installed, with the value suspend",
    make("charts.example.com/v1 Nginx", { suspend: true }, helmStatus("Initialized", "Irreconcilable")),
  ],
  ["a queued Job", make("batch/v1 Job", { suspend: true }, queued)],
  ["a queued JobSet", make("jobset.x-k8s.io/v1alpha2 JobSet", { suspend: true }, queued)],
  ["a Deployment whose pods are queued", make("apps/v1 Deployment", { paused: true }, queued), /spec.paused/],
  [
    "a Machine of a paused Cluster",
    make("cluster.x-k8s.io/v1beta2 Machine", {}, { status: pausedCondition }),
    /Cluster/,
  ],
  [
    "an older one",
    make("cluster.x-k8s.io/v1beta1 Machine", {}, { status: { v1beta2: pausedCondition } }),
    /Cluster/,
  ],
  [
    "a resource with no policies",
    make("s3.aws.upbound.io/v1 Bucket", { managementPolicies: [] }),
    /Policies/,
  ],
]) {
  test(`${title} is ${by ? "" : "not "}paused`, (t) => {
    t.regex(findPause(object, switchesOf(object)) ?? "", by ?? /^$/);
  });
}

const SECRET = "external-secrets.io/v1 ExternalSecret";
const SHOOT = "core.gardener.cloud/v1beta1 Shoot";
const generatorRef = { kind: "Password", name: "db" };
const confined = { maintenance: { confineSpecUpdateRollout: true } };
for (const [title, object, risk] of [
  ["an ExternalSecret that fetches", make(SECRET, { dataFrom: [{ extract: { key: "a" } }] })],
  [
    "one with a generator",
    make(SECRET, { dataFrom: [{ sourceRef: { generatorRef } }] }),
    /generated Password/,
  ],
  [
    "one with a random template",
    make(SECRET, { target: { template: { data: { a: "{{ randAlphaNum 9 }}" } } } }),
    /random/,
  ],
  [
    "one that never refreshes",
    make(SECRET, { refreshPolicy: "CreatedOnce" }, { status: { syncedResourceVersion: "1-a" } }),
    /never synced/,
  ],
  [
    "a PushSecret with a generator",
    make("external-secrets.io/v1alpha1 PushSecret", { selector: { generatorRef } }),
    /generated/,
  ],
  ["a Knative Service", make("serving.knative.dev/v1 Service")],
  ["a Knative Revision", make("serving.knative.dev/v1 Revision"), /roll the pods/],
  ["an InferenceService", make("serving.kserve.io/v1beta1 InferenceService"), /roll the pods/],
  ["an OpenTelemetryCollector", make(COLLECTOR), /roll the pods/],
  ["one that is a sidecar", make(COLLECTOR, { mode: "sidecar" })],
  ["a TargetAllocator", make("opentelemetry.io/v1alpha1 TargetAllocator"), /roll the pods/],
  ["an OpAMPBridge", make("opentelemetry.io/v1alpha1 OpAMPBridge"), /roll the pods/],
  ["an Instrumentation", make("opentelemetry.io/v1alpha1 Instrumentation"), /nothing reconciles/],
  ["a ServingRuntime", make("serving.kserve.io/v1alpha1 ServingRuntime"), /every InferenceService/],
  ["a ClusterServingRuntime", make("serving.kserve.io/v1alpha1 ClusterServingRuntime"), /every Inference/],
  ["an LLMInferenceService", make("serving.kserve.io/v1alpha2 LLMInferenceService")],
  ["an ACK Bucket", make("s3.services.k8s.aws/v1alpha1 Bucket"), /new generation/],
  ["a RayCluster", make("ray.io/v1 RayCluster")],
  ["a Deployment", make("apps/v1 Deployment"), /rollout restart deployment/],
  ["a StatefulSet", make("apps/v1 StatefulSet"), /rollout restart statefulset/],
  ["a CronJob", make("batch/v1 CronJob"), /create job/],
  ["a Job", make("batch/v1 Job"), /nothing again/],
  ["a Shoot", make(SHOOT)],
  ["a confined Shoot", make(SHOOT, confined), /maintenance window/],
  ["a Shoot that has Failed", make(SHOOT, {}, { status: { lastOperation: { state: "Failed" } } }), /retry/],
  ["a Prometheus", make("monitoring.coreos.com/v1 Prometheus"), /StatefulSet/],
  ["a ServiceMonitor", make("monitoring.coreos.com/v1 ServiceMonitor")],
  ["a Flux Alert", make("notification.toolkit.fluxcd.io/v1beta3 Alert"), /nothing answers/],
  ["a Crossplane Operation", make("ops.crossplane.io/v1alpha1 Operation"), /new generation/],
]) {
  test(`triggering ${title} ${risk ? "needs" : "does not need"} --force`, (t) => {
    const { triggerHarm, triggerIgnored } = switchesOf(object);
    t.regex(triggerIgnored ?? triggerHarm ?? "", risk ?? /^$/);
  });
}

const RAY_JOB = "ray.io/v1 RayJob";
const shutsDown = { shutdownAfterJobFinishes: true };
for (const [title, object, key, words] of [
  ["a RayJob", make(RAY_JOB, shutsDown), "pauseHarm", /deletes every pod/],
  ["a RayJob that keeps its cluster", make(RAY_JOB), "noPause", /invalid/],
  [
    "one on another's cluster",
    make(RAY_JOB, { ...shutsDown, clusterSelector: { a: "b" } }),
    "noPause",
    /invalid/,
  ],
  [
    "one that has ended",
    make(RAY_JOB, shutsDown, { status: { jobDeploymentStatus: "Complete" } }),
    "noPause",
    /ended/,
  ],
  ["a RayCronJob", make("ray.io/v1 RayCronJob"), "resumeCaveat", /each run that it missed/],
  ["a Kustomization", make("kustomize.toolkit.fluxcd.io/v1 Kustomization"), "pauseCaveat", /deleted/],
  ["a HelmRelease", make("helm.toolkit.fluxcd.io/v2 HelmRelease"), "pauseCaveat", /deleted/],
  ["a provider's machine", make("infrastructure.cluster.x-k8s.io/v1 NewMachine"), "pauseHarm", /^$/],
  ["a bootstrap config", make("bootstrap.cluster.x-k8s.io/v1 NewConfig"), "pauseHarm", /^$/],
  ["a VSphereVM", make("infrastructure.cluster.x-k8s.io/v1 VSphereVM"), "pauseHarm", /^$/],
  [
    "a provider's other kind",
    make("infrastructure.cluster.x-k8s.io/v1 NewNetwork"),
    "pauseHarm",
    /no contract/,
  ],
]) {
  test(`the ${key} of ${title} is ${words}`, (t) => {
    t.regex(switchesOf(object)[key] ?? "", words);
  });
}

test("a trigger does not renew a HelmRelease's retries, and says what does", (t) => {
  const status = { conditions: [{ type: "Stalled", status: "True", reason: "RetriesExceeded" }] };
  const caveatOf = (rest) =>
    switchesOf(make("helm.toolkit.fluxcd.io/v2 HelmRelease", {}, rest)).trigger.caveat;
  t.regex(caveatOf({ status }), /flux reconcile helmrelease a --reset/);
  t.is(caveatOf({}), undefined);
});

test("a user's profile names a label as the switch, and its own trigger", (t) => {
  const trigger = {
    annotation: "db.example.com/sync",
    echoedIn: "lastSync",
    harmfulWhen: "has(spec.rotate)",
  };
  useProfiles(
    readProfiles([
      { profiles: [{ group: "db.example.com", pause: { label: "hold", value: "on" }, trigger }] },
    ]),
  );
  const of = (hold, spec) => {
    const object = make("db.example.com/v1 Database", spec, { metadata: { labels: { hold } } });
    const switches = switchesOf(object, profileOf(object));
    return { ...switches, by: findPause(object, switches) };
  };
  t.like(of("on", {}), { by: "metadata.labels.hold", isGuess: false, triggerHarm: undefined });
  t.like(of("off", { rotate: true, suspend: true }), {
    by: undefined,
    trigger: { annotation: trigger.annotation, acknowledgement: { by: "echo", statusField: "lastSync" } },
    triggerHarm: "its harmfulWhen is true",
  });
});

test("the rules can neither redirect a known operator's trigger nor lift its guard", async (t) => {
  const tracked = await inferrer({ trigger: { annotation: CAPI, harmfulWhen: "false" } });
  const shoot = make(SHOOT, confined);
  const { trigger, triggerHarm } = switchesOf(shoot, profileFor(shoot, tracked));
  t.is(trigger.annotation, "gardener.cloud/operation");
  t.truthy(triggerHarm);
});
