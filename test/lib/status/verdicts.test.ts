// Whole objects whose verdict depends on more than their conditions: their spec, their age, or who wrote what when.
import test from "ava";
import { healthOf } from "../../../lib/status/health.ts";
import { infer, inferrer } from "../../../lib/status/profiles/inference.ts";
import { says } from "./conditions.ts";

const at = (seconds) => new Date(Date.UTC(2026, 0, 1) + seconds * 1000).toISOString();
function make(type, generation, spec, status, metadata = {}) {
  const [apiVersion, kind] = type.split(" ");
  return { apiVersion, kind, metadata: { generation, ...metadata }, spec, status };
}
const maker = (type) => (generation, spec?, status?, metadata?) =>
  make(type, generation, spec, status, metadata);
const wrote = (field, seconds) => ({
  managedFields: [
    {
      manager: "m",
      time: seconds === undefined ? undefined : at(seconds),
      fieldsV1: { "f:spec": { [`f:${field}`]: {} } },
    },
  ],
});

const any = maker("a.example.com/v1 A");
const readyAt = (seconds) => ({
  conditions: [{ type: "Ready", status: "True", lastTransitionTime: at(seconds) }],
});
const kustomization = maker("kustomize.toolkit.fluxcd.io/v1 Kustomization");
const retry = (generation, revision = "a") =>
  says(`Ready=Unknown:Progressing@${generation} Reconciling=True:Progressing@${generation}`, {
    observedGeneration: -1,
    lastAttemptedRevision: revision,
    history: [
      {
        lastReconciledStatus: "HealthCheckFailed",
        lastReconciled: at(100),
        lastReconciledDuration: "30.01s",
        metadata: { revision: "a" },
      },
    ],
  });
const release = (more) =>
  make(
    "helm.toolkit.fluxcd.io/v2 HelmRelease",
    2,
    {},
    says("Ready=Unknown:Progressing@2 Reconciling=True:Progressing@2", more),
  );
const deployment = (generation, available, metadata = {}) =>
  make(
    "apps/v1 Deployment",
    generation,
    { replicas: 3 },
    {
      observedGeneration: generation,
      replicas: 3,
      updatedReplicas: 3,
      availableReplicas: available,
      conditions: [
        { type: "Progressing", status: "True", reason: "NewReplicaSetAvailable", lastUpdateTime: at(10) },
        { type: "Available", status: "False", lastTransitionTime: at(600) },
      ],
    },
    metadata,
  );
const certificate = maker("cert-manager.io/v1 Certificate");
const request = (message) =>
  make(
    "cert-manager.io/v1 CertificateRequest",
    1,
    {},
    { conditions: [{ type: "Ready", status: "False", reason: "Pending", message }] },
  );
const controlPlane = (status) =>
  make(
    "controlplane.cluster.x-k8s.io/v1beta1 KubeadmControlPlane",
    2,
    { replicas: 3 },
    { observedGeneration: 2, replicas: 3, updatedReplicas: 3, ...status },
  );
const cluster = (reason) =>
  make(
    "cluster.x-k8s.io/v1beta2 Cluster",
    2,
    {},
    says(`Available=True TopologyReconciled=False:${reason}`, { observedGeneration: 2 }),
  );
const managed = (generation, managementPolicies) =>
  make(
    "s3.aws.upbound.io/v1beta1 Bucket",
    generation,
    { managementPolicies },
    says(`Synced=True:ReconcileSuccess@${generation} Ready=True`),
  );
const provider = (text) => make("pkg.crossplane.io/v1 Provider", 1, {}, says(text));
const target = { source: { path: "app" }, destination: { namespace: "a" } };
const application = (sync, operationState, more = {}) =>
  make(
    "argoproj.io/v1alpha1 Application",
    90,
    { ...target, ...more },
    { sync: { status: sync, revision: "b", comparedTo: target }, operationState },
  );
const canary = (pause) =>
  make(
    "argoproj.io/v1alpha1 Rollout",
    2,
    { strategy: { canary: { steps: [{ pause }] } } },
    { observedGeneration: "2", phase: "Paused", pauseConditions: [{ reason: "CanaryPauseStep" }] },
  );
const route = (...parents) =>
  make(
    "gateway.networking.k8s.io/v1 HTTPRoute",
    2,
    { parentRefs: [{ name: "new" }] },
    { parents: parents.map(([name, text]) => says(text, { parentRef: { name, kind: "Gateway" } })) },
  );
const secret = (generation, spec) =>
  make(
    "external-secrets.io/v1 ExternalSecret",
    generation,
    spec,
    says("Ready=True", { syncedResourceVersion: "1-ab" }),
  );
const shoot = (spec, state = "Succeeded") =>
  make("core.gardener.cloud/v1beta1 Shoot", 7, spec, { observedGeneration: 7, lastOperation: { state } });
const confined = { maintenance: { confineSpecUpdateRollout: true } };
const pod = (text, container) =>
  make(
    "v1 Pod",
    undefined,
    { containers: [{ name: "c", image: "web:2" }] },
    says(text, { phase: "Running", containerStatuses: [{ name: "c", ...container }] }),
  );
const onDelete = { replicas: 3, updateStrategy: { type: "OnDelete" } };

// The verdict, its code if it has one, and the health.
const CASES = [
  [
    "an object that was never edited and is Ready",
    "applied NeverEdited Healthy",
    any(1, {}, says("Ready=True")),
  ],
  ["one whose phase is Ready", "applied NeverEdited Healthy", any(1, {}, { phase: "Ready" })],
  ["one that is only Running", "unknown Healthy", any(1, {}, { phase: "Running" })],
  ["one that is not Available yet", "unknown Degraded", any(1, {}, says("Available=False"))],
  [
    "one that became Ready after its creation",
    "applied NeverEdited Healthy",
    any(1, {}, readyAt(70), { creationTimestamp: at(60) }),
  ],
  [
    "one that was Ready before its creation",
    "unknown Healthy",
    any(1, {}, readyAt(0), { creationTimestamp: at(60) }),
  ],
  [
    "one that Velero restored",
    "unknown Healthy",
    any(1, {}, { phase: "Ready" }, { labels: { "velero.io/restore-name": "r" } }),
  ],
  [
    "one that was created with its status",
    "unknown Healthy",
    any(1, {}, { phase: "Ready" }, { managedFields: [{ fieldsV1: { "f:status": {} } }] }),
  ],
  ["an edited object whose Ready names no generation", "unknown Healthy", any(2, {}, says("Ready=True"))],
  [
    "an error that names no generation",
    "failed Undated Degraded",
    any(5, {}, says("Ready=False:AccessDenied")),
  ],
  ["a Failed phase", "failed Undated Degraded", any(5, {}, { phase: "Failed" })],
  ["an error of the last generation", "working Degraded", any(5, {}, says("Ready=False:AccessDenied@4"))],
  ["a Stalled object", "failed NeedsAction Degraded", any(2, {}, says("Ready=False@2 Stalled=True@2"))],
  [
    "an object that waits for its StatefulSet",
    "working Progressing",
    any(2, {}, says("Ready=False:StatefulSetNotReady@2")),
  ],

  ["a Kustomization that retries", "failed Retrying Degraded", kustomization(1, {}, retry(1))],
  ["one that tries a new commit", "working Progressing", kustomization(1, {}, retry(1, "b"))],
  ["one that retries an edit", "failed Retrying Degraded", kustomization(2, {}, retry(2), wrote("path", 50))],
  [
    "one that was edited during its last try",
    "working Progressing",
    kustomization(2, {}, retry(2), wrote("path", 90)),
  ],
  [
    "one that waits for a dependency",
    "working WaitsForDependency Progressing",
    kustomization(1, {}, says("Ready=False:DependencyNotReady@1", { observedGeneration: -1 })),
  ],
  [
    "a HelmRelease that retries",
    "failed Retrying Degraded",
    release({ upgradeFailures: 1, lastAttemptedGeneration: 2 }),
  ],
  [
    "one whose failures are of the last generation",
    "working Progressing",
    release({ upgradeFailures: 1, lastAttemptedGeneration: 1 }),
  ],
  [
    "an OCI HelmRepository",
    "applied NotReconciled",
    make("source.toolkit.fluxcd.io/v1 HelmRepository", 1, { type: "oci" }, {}),
  ],
  ["a Flux Alert", "applied NotReconciled", make("notification.toolkit.fluxcd.io/v1beta3 Alert", 3, {})],

  ["a Deployment whose pods crash after its only rollout", "applied Degraded", deployment(1, 0)],
  [
    "one whose every edit was a rollout",
    "applied Degraded",
    deployment(4, 0, { annotations: { "deployment.kubernetes.io/revision": "4" }, ...wrote("replicas", 10) }),
  ],
  ["one that was scaled before its last rollout", "applied Degraded", deployment(4, 1, wrote("replicas", 5))],
  ["one that broke long after it was scaled", "applied Degraded", deployment(4, 1, wrote("replicas", 100))],
  ["one that is scaling up", "working Progressing", deployment(4, 1, wrote("replicas", 600))],
  [
    "one that an autoscaler may be scaling up",
    "working Progressing",
    deployment(4, 1, wrote("replicas", undefined)),
  ],
  ["an autoscaled one with no pod left", "working Degraded", deployment(4, 0, wrote("replicas", undefined))],
  [
    "a StatefulSet under OnDelete",
    "working NeedsAction Healthy",
    make("apps/v1 StatefulSet", 2, onDelete, {
      observedGeneration: 2,
      replicas: 3,
      readyReplicas: 3,
      currentRevision: "a",
      updateRevision: "b",
    }),
  ],
  [
    "a DaemonSet under OnDelete",
    "working NeedsAction Healthy",
    make("apps/v1 DaemonSet", 2, onDelete, {
      observedGeneration: 2,
      desiredNumberScheduled: 2,
      numberAvailable: 2,
    }),
  ],
  [
    "a Job that has failed for good",
    "failed Final Degraded",
    make("batch/v1 Job", 1, {}, says("Failed=True:BackoffLimitExceeded")),
  ],
  [
    "an old cluster's pod in CrashLoopBackOff",
    "failed Degraded",
    pod("Ready=False", { state: { waiting: { reason: "CrashLoopBackOff" } } }),
  ],
  [
    "one that has just crashed again",
    "failed Degraded",
    pod("Ready=False", { state: { terminated: { exitCode: 1 } } }),
  ],
  ["one that runs its image", "applied Healthy", pod("Ready=True", { image: "docker.io/library/web:2" })],
  [
    "one that still runs its last image",
    "unknown Healthy",
    pod("Ready=True", { image: "docker.io/library/web:1" }),
  ],
  ["one that cannot be scheduled", "working Degraded", pod("PodScheduled=False:Unschedulable", {})],
  ["a ConfigMap", "applied NotReconciled", make("v1 ConfigMap")],
  ["a Role", "applied NotReconciled", make("rbac.authorization.k8s.io/v1 Role")],
  ["a Service", "applied NotReconciled", make("v1 Service", undefined, {}, { loadBalancer: {} })],
  [
    "a load balancer with no address",
    "working Progressing",
    make("v1 Service", undefined, { type: "LoadBalancer" }, { loadBalancer: {} }),
  ],
  [
    "a claim that is not bound",
    "working Progressing",
    make("v1 PersistentVolumeClaim", undefined, {}, { phase: "Pending" }),
  ],
  [
    "an Established CRD",
    "applied Healthy",
    make("apiextensions.k8s.io/v1 CustomResourceDefinition", 3, {}, says("Established=True")),
  ],
  [
    "a Node that has stopped reporting",
    "failed Degraded",
    make("v1 Node", undefined, {}, says("Ready=Unknown:NodeStatusUnknown")),
  ],
  [
    "an autoscaler without metrics",
    "applied Degraded",
    make(
      "autoscaling/v2 HorizontalPodAutoscaler",
      undefined,
      {},
      says("AbleToScale=True ScalingActive=False:FailedGetResourceMetric"),
    ),
  ],
  [
    "a CronJob whose last Job failed",
    "applied Degraded",
    make("batch/v1 CronJob", 1, {}, { lastScheduleTime: at(60), lastSuccessfulTime: at(5) }),
  ],

  [
    "a renewal that an approver denied",
    "failed Degraded",
    certificate(1, {}, says("Ready=True@1 Issuing=False:NoPolicy@1")),
  ],
  [
    "a Certificate that was issued",
    "applied Healthy",
    certificate(1, {}, says("Ready=True@1 Issuing=False:Issued@1")),
  ],
  [
    "one that is being issued",
    "working Progressing",
    certificate(1, {}, says("Ready=False:DoesNotExist@1 Issuing=True:DoesNotExist@1")),
  ],
  [
    "one that retries",
    "failed Retrying Degraded",
    certificate(1, {}, says("Issuing=True@1", { lastFailureTime: at(0) })),
  ],
  ["a request whose issuer is missing", "failed Degraded", request('Referenced "Issuer" not found')],
  [
    "a request that waits for its order",
    "working Progressing",
    request("Waiting on certificate issuance from order"),
  ],

  [
    "a v1beta1 control plane that upgrades",
    "working Progressing",
    controlPlane(says("Ready=False:RollingUpdateInProgress Available=True")),
  ],
  [
    "one that is Ready with old machines",
    "working Progressing",
    controlPlane(says("Ready=True", { updatedReplicas: 1 })),
  ],
  ["one that is done", "applied Healthy", controlPlane(says("Ready=True Available=True"))],
  [
    "one with a terminal failure",
    "failed NeedsAction Degraded",
    controlPlane(says("Ready=True", { failureMessage: "gone" })),
  ],
  ["a Cluster that a hook holds", "working Progressing", cluster("LifecycleHookBlocking")],
  [
    "one whose upgrade is deferred",
    "working NeedsAction Healthy",
    cluster("MachineDeploymentsUpgradeDeferred"),
  ],

  ["a managed resource that is only observed", "unknown NeedsAction Healthy", managed(2, ["Observe"])],
  ["one that may be created, and was never edited", "applied Healthy", managed(1, ["Observe", "Create"])],
  [
    "one that may only be created, and was edited",
    "unknown NeedsAction Healthy",
    managed(2, ["Observe", "Create"]),
  ],
  [
    "an unhealthy Provider",
    "failed Degraded",
    provider("Installed=True@1 Healthy=False:UnhealthyPackageRevision@1"),
  ],
  ["a healthy one", "applied Healthy", provider("Installed=True@1 Healthy=True@1")],

  [
    "an Application whose bad commit was reverted",
    "applied Healthy",
    application("Synced", { phase: "Failed", syncResult: { revision: "a" } }),
  ],
  [
    "one whose hook failed on this commit",
    "failed Degraded",
    application("Synced", { phase: "Failed", syncResult: { revision: "b" } }),
  ],
  ["one that nobody syncs", "working NeedsAction Progressing", application("OutOfSync", undefined)],
  [
    "one that syncs itself",
    "working Progressing",
    application("OutOfSync", undefined, { syncPolicy: { automated: {} } }),
  ],
  ["a Rollout that waits for promotion", "working NeedsAction Suspended", canary({})],
  ["one that pauses for a minute", "working Suspended", canary({ duration: "1m" })],

  [
    "a route that has left a parent",
    "applied Healthy",
    route(["old", "Accepted=True@1"], ["new", "Accepted=True@2"]),
  ],
  [
    "one that has left a parent that refused it",
    "applied Healthy",
    route(["old", "Accepted=False:NoMatchingParent@1"], ["new", "Accepted=True@2"]),
  ],
  ["one whose new parent is silent", "working Healthy", route(["old", "Accepted=True@1"])],
  ["an edit under CreatedOnce", "unknown NeedsAction Healthy", secret(2, { refreshPolicy: "CreatedOnce" })],
  ["an edit with no refresh interval", "unknown NeedsAction Healthy", secret(2, { refreshInterval: "0s" })],
  [
    "an edit under OnChange",
    "working Healthy",
    secret(2, { refreshPolicy: "OnChange", refreshInterval: "0s" }),
  ],
  ["a confined Shoot", "unknown NeedsAction Healthy", shoot(confined)],
  ["a Shoot that has Failed", "failed NeedsAction Degraded", shoot({}, "Failed")],
  [
    "an ACK resource with a terminal error",
    "failed Undated Degraded",
    make("s3.services.k8s.aws/v1alpha1 Bucket", 2, {}, says("ACK.Terminal=True")),
  ],
  [
    "a new CloudNativePG Cluster that is up",
    "applied NeverEdited Healthy",
    make("postgresql.cnpg.io/v1 Cluster", 1, {}, says("Ready=True", { phase: "Cluster in healthy state" })),
  ],
  [
    "a ScaledObject that has fallen back",
    "failed Undated Degraded",
    make("keda.sh/v1alpha1 ScaledObject", 2, {}, says("Ready=True Fallback=True")),
  ],
];

for (const [title, expected, object] of CASES) {
  test(`${title} is: ${expected}`, (t) => {
    const { verdict, code, action } = infer(object);
    t.is([verdict, code, healthOf(object).health].filter(Boolean).join(" "), expected);
    t.is(action !== undefined, code === "NeedsAction");
  });
}

test("a Deployment is Degraded since it broke, and not since its rollout", (t) => {
  t.is(healthOf(deployment(1, 0)).since, Date.parse(at(600)));
});

test("a ConfigMap that an operator tracks is not applied just because it is stored", async (t) => {
  t.like((await inferrer())(make("v1 ConfigMap")), { verdict: "unknown", code: undefined });
});

test("a tracked object that was never edited is applied, as an untracked one is", async (t) => {
  t.like((await inferrer())(any(1, {}, says("Ready=True"))), { verdict: "applied", code: "NeverEdited" });
});
