import test from "ava";
import fc from "fast-check";
import { healthOf } from "../../../lib/status/health.ts";
import { PROFILES, profileOf } from "../../../lib/status/profiles/catalogue.ts";
import { infer, inferrer } from "../../../lib/status/profiles/inference.ts";
import { says } from "./conditions.ts";

const seen = { observedGeneration: 2 };

/** Always at generation 2. */
function object(type: string, status?: unknown, spec: object = {}) {
  const [apiVersion, kind] = type.split(" ");
  return { apiVersion, kind, metadata: { generation: 2 }, spec, status };
}

const source = { repoURL: "https://example.com/r", path: "app" };
const app = { source: { ...source, directory: { recurse: false } }, destination: { namespace: "a" } };
const synced = (more = {}, compared = source, status = "Synced") => ({
  sync: { status, comparedTo: { source: compared, destination: { namespace: "a" } } },
  ...more,
});
const parents = (...texts: string[]) => ({ parents: texts.map((text) => says(text)) });
const pods = { ...seen, replicas: 3, updatedReplicas: 3, availableReplicas: 3, readyReplicas: 3 };
const three = { replicas: 3 };
const rolling = { ...pods, currentRevision: "a", updateRevision: "b", updatedReplicas: 1 };
const daemons = { ...seen, desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 2 };

type Row = [expected: string, when: string, status: unknown, spec?: object];

const TABLE: Record<string, [type: string, ...Row[]]> = {
  "the default rule": [
    "a.example.com/v1 A",
    ["applied", "Ready names this generation", says("Ready=True@2")],
    ["applied", "the status names it", says("Ready=True", seen)],
    ["applied", "the vetoes are off", says("Ready=True@2 Degraded=False Synced=True Progressing=False")],
    ["behind", "Ready is about the last generation", says("Ready=True@1")],
    ["behind", "the last generation failed", says("Ready=False:Broken@1")],
    ["working", "the generation is seen and Ready is old", says("Ready=True@1", seen)],
    ["working", "Ready is ahead of the status", says("Ready=True@2", { observedGeneration: 1 })],
    ["working", "it is Reconciling", says("Ready=True@2 Reconciling=True@2")],
    ["working", "it is Progressing", says("Ready=True@2 Progressing=True")],
    ["working", "an older generation is Degraded", says("Ready=True@2 Degraded=True@1")],
    ["working", "the reason is one of progress", says("Ready=False:Provisioning@2")],
    ["working", "Ready is Unknown", says("Ready=Unknown", seen)],
    ["failed", "Ready is False", says("Ready=False:AccessDenied@2")],
    ["failed", "progress itself failed", says("Ready=False:ProvisioningFailed@2")],
    ["failed", "it is Stalled", says("Ready=True@2 Stalled=True@2")],
    ["failed", "it is Degraded", says("Ready=True Degraded=True", seen)],
    ["failed", "Reconciled is False", says("Ready=True Reconciled=False", seen)],
    ["failed", "Synced is False", says("Ready=True Synced=False", seen)],
    ["failed", "a later Ready follows an earlier one", says("Ready=True@2 Ready=False@2")],
    ["unknown", "there is no status", undefined],
    ["unknown", "no generation is named", says("Ready=True")],
    ["unknown", "there is no Ready", { ...seen, phase: "Ready" }],
    ["unknown", "there is only our stamp", says("LastApplied=True@2")],
    ["unknown", "the status is from a restored object", says("Ready=True@2", { observedGeneration: 7 })],
  ],
  Flux: [
    "kustomize.toolkit.fluxcd.io/v1 Kustomization",
    ["applied", "it is Ready", says("Ready=True@2", seen)],
    ["behind", "it is new", { observedGeneration: -1 }],
    [
      "working",
      "it reconciles",
      says("Ready=Unknown:Progressing@2 Reconciling=True@2", { observedGeneration: 1 }),
    ],
    [
      "failed",
      "it retries",
      says("Ready=False:NotFound@2 Reconciling=True:ProgressingWithRetry@2", { observedGeneration: 1 }),
    ],
  ],
  "cert-manager": [
    "cert-manager.io/v1 Certificate",
    ["applied", "it is Ready", says("Ready=True@2")],
    ["working", "it issues", says("Ready=False:DoesNotExist@2 Issuing=True@2")],
    ["failed", "a renewal fails", says("Ready=True@2 Issuing=False:Failed@2")],
  ],
  Strimzi: [
    "kafka.strimzi.io/v1 Kafka",
    ["applied", "it is Ready", says("Ready=True", seen)],
    ["working", "it is being created", says("NotReady=True:Creating", seen)],
    ["failed", "it is NotReady", says("NotReady=True:InvalidResourceException", seen)],
  ],
  Crossplane: [
    "s3.aws.upbound.io/v1beta1 Bucket",
    ["applied", "it is Synced and Ready", says("Synced=True@2 Ready=True")],
    ["behind", "Synced is old", says("Synced=True@1 Ready=True@2")],
    ["working", "it is being created", says("Synced=True@2 Ready=False:Creating")],
    ["working", "a call is under way", says("Synced=True@2 Ready=True AsyncOperation=False:Ongoing")],
    ["failed", "it is not Synced", says("Synced=False:ReconcileError@2 Ready=True")],
    ["failed", "the call failed", says("Synced=True@2 Ready=True LastAsyncOperation=False:ApplyFailure")],
    ["unknown", "the provider names no generation", says("Synced=True Ready=True")],
    ["unknown", "it is paused", says("Synced=False:ReconcilePaused@2 Ready=True")],
  ],
  Prometheus: [
    "monitoring.coreos.com/v1 Prometheus",
    ["applied", "it is Reconciled and Available", says("Reconciled=True@2 Available=True@2")],
    ["behind", "only Available is current", says("Reconciled=True@1 Available=True@2")],
    ["working", "some pods are missing", says("Reconciled=True@2 Available=Degraded@2")],
    ["failed", "it is not Reconciled", says("Reconciled=False:ReconciliationFailed@2 Available=True@2")],
  ],
  "Cluster API": [
    "cluster.x-k8s.io/v1beta2 Cluster",
    ["applied", "it is Available", says("Available=True@2 RollingOut=False@2", seen)],
    ["behind", "the status is old", says("Available=True@1 RollingOut=False@1", { observedGeneration: 1 })],
    ["working", "it rolls out", says("Available=True@2 RollingOut=True@2", seen)],
    [
      "failed",
      "its topology fails",
      says("Available=True RollingOut=False TopologyReconciled=False:ReconcileFailed", seen),
    ],
  ],
  "Argo Rollouts": [
    "argoproj.io/v1alpha1 Rollout",
    ["applied", "it is Healthy", { observedGeneration: "2", phase: "Healthy" }],
    ["behind", "Healthy is old", { observedGeneration: "1", phase: "Healthy" }],
    ["working", "it waits at a step", { observedGeneration: "2", phase: "Paused" }],
    ["failed", "it is Degraded", { observedGeneration: "2", phase: "Degraded" }],
  ],
  "Argo CD": [
    "argoproj.io/v1alpha1 Application",
    ["applied", "this source is Synced", synced(), app],
    ["behind", "another source is Synced", synced({}, { ...source, path: "old" }), app],
    ["working", "it is OutOfSync", synced({}, source, "OutOfSync"), app],
    ["working", "a sync runs", synced({ operationState: { phase: "Running" } }), app],
    ["failed", "the sync failed", synced({ operationState: { phase: "Failed" } }), app],
    ["failed", "it cannot be compared", synced({ conditions: [{ type: "ComparisonError" }] }), app],
    ["failed", "it is Degraded", synced({ health: { status: "Degraded" } }), app],
    ["unknown", "nothing was compared", { sync: { status: "Synced" } }, app],
  ],
  "external-secrets": [
    "external-secrets.io/v1 ExternalSecret",
    ["applied", "this generation is synced", says("Ready=True", { syncedResourceVersion: "2-ab" })],
    ["behind", "the last one is", says("Ready=True", { syncedResourceVersion: "1-2" })],
    ["failed", "a refresh fails", says("Ready=False:SecretSyncedError", { syncedResourceVersion: "2-ab" })],
    ["unknown", "generation 21 is synced", says("Ready=True", { syncedResourceVersion: "21-ab" })],
    ["failed", "a failure has no generation", says("Ready=False", { syncedResourceVersion: "1-ab" })],
  ],
  "Gateway API": [
    "gateway.networking.k8s.io/v1 HTTPRoute",
    ["applied", "every parent accepts", parents("Accepted=True@2", "Accepted=True@2")],
    ["applied", "it has conditions of its own", says("Accepted=True@2 Programmed=True@2")],
    ["behind", "one parent lags", parents("Accepted=True@2", "Accepted=True@1")],
    [
      "working",
      "one parent is silent",
      { parents: [says("Accepted=True@2", { parentRef: { name: "a" } })] },
      { parentRefs: [{ name: "a" }, { name: "b" }] },
    ],
    ["failed", "one parent refuses", parents("Accepted=True@2", "Accepted=False:NotAllowedByListeners@2")],
    ["failed", "a backend is missing", parents("Accepted=True@2 ResolvedRefs=False:BackendNotFound@2")],
    ["unknown", "no parent has answered", parents()],
  ],
  Gardener: [
    "core.gardener.cloud/v1beta1 Shoot",
    ["applied", "the operation succeeded", { ...seen, lastOperation: { state: "Succeeded" } }],
    [
      "behind",
      "that was the last generation",
      { observedGeneration: 1, lastOperation: { state: "Succeeded" } },
    ],
    ["working", "it is Processing", { ...seen, lastOperation: { state: "Processing" } }],
    ["failed", "it ended in Error", { ...seen, lastOperation: { state: "Error" } }],
  ],
  OLM: [
    "olm.operatorframework.io/v1 ClusterExtension",
    ["applied", "Progressing says that it is done", says("Installed=True@2 Progressing=True:Succeeded@2")],
    ["failed", "an upgrade is retried", says("Installed=True@2 Progressing=True:Retrying@2")],
    ["failed", "it is blocked", says("Installed=True@2 Progressing=False:Blocked@2")],
  ],
  "Gloo Edge": [
    "gateway.solo.io/v1 VirtualService",
    ["unknown", "it is accepted", { state: 1 }],
    ["failed", "it is rejected", { state: 2, reason: "no such upstream" }],
  ],
  Kubernetes: [
    "policy/v1 PodDisruptionBudget",
    ["applied", "its controller has seen it", seen],
    ["behind", "it has not", { observedGeneration: 1 }],
  ],
  CloudNativePG: ["postgresql.cnpg.io/v1 Cluster", ["unknown", "it is Ready", says("Ready=True@2")]],
  KEDA: ["keda.sh/v1alpha1 ScaledObject", ["unknown", "it is Ready", says("Ready=True@2")]],
  ACK: ["s3.services.k8s.aws/v1alpha1 Bucket", ["unknown", "it is Ready", says("Ready=True@2")]],
  Deployment: [
    "apps/v1 Deployment",
    ["applied", "it has rolled out", { ...pods, ...says("Progressing=True Available=True") }, three],
    ["applied", "it is scaled to zero", seen, { replicas: 0 }],
    ["behind", "the controller lags", { ...pods, observedGeneration: 1 }, three],
    ["working", "pods are still to update", { ...pods, updatedReplicas: 1 }, three],
    ["working", "old pods remain", { ...pods, replicas: 4 }, three],
    ["working", "pods are unavailable", { ...pods, availableReplicas: 2 }, three],
    [
      "failed",
      "it is past its deadline",
      { ...pods, ...says("Available=True Progressing=False:ProgressDeadlineExceeded") },
      three,
    ],
    ["failed", "pods cannot be created", { ...pods, ...says("ReplicaFailure=True") }, three],
  ],
  StatefulSet: [
    "apps/v1 StatefulSet",
    ["applied", "it has rolled out", pods, three],
    [
      "applied",
      "its partition has",
      rolling,
      { ...three, updateStrategy: { rollingUpdate: { partition: 2 } } },
    ],
    ["working", "it rolls", rolling, three],
    ["working", "pods wait to be deleted", rolling, { ...three, updateStrategy: { type: "OnDelete" } }],
    ["working", "a pod is not ready", { ...pods, readyReplicas: 2 }, three],
  ],
  DaemonSet: [
    "apps/v1 DaemonSet",
    ["applied", "every node has the new pod", daemons],
    ["working", "one has not", { ...daemons, updatedNumberScheduled: 1 }],
    ["behind", "no controller has seen it", { desiredNumberScheduled: 0 }],
  ],
  ReplicaSet: [
    "apps/v1 ReplicaSet",
    ["applied", "its pods run", pods, three],
    ["working", "none does", seen, three],
  ],
  Job: [
    "batch/v1 Job",
    ["applied", "it is Complete", says("Complete=True")],
    ["working", "it runs", { active: 1 }],
    ["failed", "it has Failed", says("Failed=True:BackoffLimitExceeded")],
  ],
  Pod: [
    "v1 Pod",
    ["applied", "it has completed", says("Ready=False:PodCompleted@2", { phase: "Succeeded" })],
    ["working", "it starts", says("Ready=False:ContainersNotReady@2")],
    [
      "failed",
      "it crashes",
      says("Ready=False@2", { containerStatuses: [{ state: { waiting: { reason: "CrashLoopBackOff" } } }] }),
    ],
  ],
};

for (const [name, [type, ...rows]] of Object.entries(TABLE)) {
  for (const [expected, when, status, spec] of rows) {
    test(`${name} says ${expected} when ${when}`, (t) => {
      const { verdict, behind, rule } = infer(object(type, status, spec));
      t.deepEqual([behind ? "behind" : verdict, rule], [expected, name]);
    });
  }
}

test("every profile has rows in the table", (t) => {
  t.deepEqual(
    PROFILES.map(({ name }) => name).filter((name) => !TABLE[name]),
    [],
  );
});

test("a status that was applied or failed says neither once the generation has moved on, unless it names none", (t) => {
  // An Application is dated by content, and the end of a Job or a pod is final.
  for (const [name, [type, ...rows]] of Object.entries(TABLE).filter(
    ([name]) => !/^(Argo CD|Job|Pod)$/.test(name),
  )) {
    for (const [, when, status, spec] of rows) {
      const { verdict, code } = infer({ ...object(type, status, spec), metadata: { generation: 3 } });
      t.regex(code === "Undated" ? code : verdict, /working|unknown|Undated/, `${name}: ${when}`);
    }
  }
});

test("no shape of status makes a profile throw", (t) => {
  const keys = [
    "conditions",
    "observedGeneration",
    "parents",
    "sync",
    "lastOperation",
    "phase",
    "containerStatuses",
    "history",
    "bindings",
    "pauseConditions",
    "error",
    "failedParts",
    "v1beta2",
  ];
  const status = fc.dictionary(fc.constantFrom(...keys), fc.jsonValue({ maxDepth: 2 }));
  const types = fc.constantFrom(...Object.values(TABLE).map(([type]) => type));
  const property = fc.property(types, status, (type, value) =>
    [infer, healthOf].every((read) => read(object(type, value)).why.length > 0),
  );
  t.notThrows(() => fc.assert(property, { seed: 1, numRuns: 1000 }));
});

test("a Crossplane composite is recognised in any group, and a look-alike group is not", (t) => {
  t.is(
    profileOf(object("db.example.com/v1 Database", says("Synced=True:ReconcileSuccess@2"))).name,
    "Crossplane",
  );
  t.is(profileOf(object("notcert-manager.io/v1 Certificate")).name, "the default rule");
});

const READY = 'status.phase == "Ready" && status.observedGeneration == metadata.generation';
for (const [expected, expression, status, spec] of [
  ["applied", READY, { ...seen, phase: "Ready" }],
  ["working", READY, { ...seen, phase: "Creating" }],
  ["behind", READY, { observedGeneration: 1, phase: "Ready" }],
  ["failed", READY, says("Ready=False:Broken", { ...seen, phase: "Broken" })],
  ["unknown", READY, { phase: "Ready" }],
  ["unknown", READY, undefined],
  ["unknown", 'status.error != "yes"', seen],
  ["unknown", "status.phase", { ...seen, phase: "Ready" }],
  ["unknown", "1 / status.zero == 1", { ...seen, zero: 0 }],
  ["unknown", 'status.phase == "Ready"', { phase: "Ready" }],
  ["behind", 'status.phase == "Ready"', { phase: "Ready", observedGeneration: 1 }],
  ["unknown", "status.observedGeneration >= metadata.generation", { observedGeneration: 7 }],
  ["applied", "status.size + 1 == spec.size && status.ratio > 1", { size: 2, ratio: 1.5 }, { size: 3 }],
  ["working", "status.id == spec.id", { id: 9007199254740992n }, { id: 9007199254740993n }],
  ["working", "has(status.constructor)", seen],
  [
    "applied",
    'status.conditions.exists(c, c.type == "Up" && c.observedGeneration == metadata.generation)',
    says("Up=True@2"),
  ],
] as const) {
  test(`appliedWhen ${expression} says ${expected} of the status ${Object.entries(status ?? {})}`, async (t) => {
    const { verdict, behind } = (await inferrer({ appliedWhen: expression }))(
      object("a.example.com/v1 A", status, spec),
    );
    t.is(behind ? "behind" : verdict, expected);
  });
}

test("a bad appliedWhen is rejected with its cause", async (t) => {
  await t.throwsAsync(inferrer({ appliedWhen: "statu.ready" }), {
    message: /Unknown variable: statu.*such as/,
  });
  await t.throwsAsync(inferrer({ appliedWhen: "status.phase ==" }), { message: /is not valid: Unexpected/ });
  await t.throwsAsync(inferrer({ appliedWhen: "1 + 1" }), { message: /gives int, not true or false/ });
});

for (const [generation, text, verdict] of [
  [1, "Initialized=True Deployed=True:InstallSuccessful", "applied"],
  [2, "Initialized=True Deployed=True:UpgradeSuccessful", "unknown"],
  [2, "Initialized=True Deployed=True ReleaseFailed=True:UpgradeError", "failed"],
]) {
  test(`the default rule finds a Helm operator's ${text} ${verdict} at generation ${generation}`, (t) => {
    const release = object("a.example.com/v1 B", says(text, { deployedRelease: {} }));
    t.like(infer({ ...release, metadata: { generation } }), { verdict, rule: "the default rule" });
  });
}
