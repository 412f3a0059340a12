// The general rules alone, on words and shapes that operators' API types use. No profile owns the kind.
import test from "ava";
import { assess } from "../../../lib/status/assess.ts";
import { says } from "./conditions.ts";
import { iso, NOW } from "./fixtures.ts";

function read(status) {
  const metadata = { name: "a", generation: 2 };
  const given = typeof status === "string" ? says(status) : status;
  const object = {
    apiVersion: "a.io/v1",
    kind: "TeamDashboard",
    metadata,
    spec: {},
    status: { observedGeneration: 2, ...given },
  };
  return assess({ object }, NOW).assessment;
}

const phases = (list) => list.split(/,\s+/).map((phase) => ({ phase }));
const withMessage = (text, message) => ({ conditions: [{ ...says(text).conditions[0], message }] });
const entry = (text, minutes) => ({ ...says(text).conditions[0], lastTransitionTime: iso(minutes) });

const HEALTHS = {
  Degraded: [
    ...phases(`Abnormal, PartiallyFailed, ConfigError, TRANSIENT_FAILURE, Unavailable, Inadmissible, Blocked,
      Statefulset not controlled by operator, Tenant credentials are not set properly, Inconsistent, Revoked,
      Orphaned, Impaired, Declined, Unreconcilable, OutOfMemory, Killed, SplitBrain, NotSupported, Illegal`),
    { state: "Initialized", healthStatus: "red" },
    { phase: "Ready", ceph: { health: "HEALTH_ERR" } },
    { connectionState: { lastObservedState: "TRANSIENT_FAILURE" } },
    { lastOperation: { state: "Failed", description: "no quota" } },
    { lastUpdate: { type: "up", state: "failed" } },
    { lastSyncStatus: "Failed" },
    { state: 2, reason: "rejected: the route names an upstream that does not exist" },
    { message: "could not create the bucket" },
    { success: false, message: "realm not found" },
    { ready: false, message: "failed to reach the server" },
    { synced: false, reason: "AccessDenied" },
    { phase: "Running", validationErrors: ["no such location"] },
    { phase: "Active", failureReason: "InvalidConfiguration" },
    { phase: "Running", conditions: [{ type: "Failed", status: "TRUE" }] },
    { conditions: { Ready: { status: "False", reason: "Error" } } },
    { conditions: [{ type: "Ready", state: "False", reason: "Error" }] },
    { conditions: [{ type: "Ready", status: "Failed" }] },
    says("Ready=True", { unhealthyNodes: ["a"] }),
    says("Ready=True", { members: [{ name: "a", healthy: false }] }),
    says("Ready=True", { members: [{ name: "a", status: "UNREACHABLE" }] }),
    says("Ready=True", { shards: { a: { health: "red" } } }),
    says("Ready=True", { replication: "Error" }),
    says("Ready=True", { replicationStatus: "Broken" }),
    says("Ready=True", { certificate: { notAfter: iso(60) } }),
    says("Ready=True", { certificateExpiry: iso(60) }),
    says("Ready=True", { listeners: [says("ResolvedRefs=False:InvalidCertificateRef")] }),
    says("Ready=True", { componentConditions: says("Degraded=True").conditions }),
    {
      conditions: [
        entry("Ready=True", 60),
        entry("Error=True", 30),
        entry("Ready=True", 20),
        entry("Error=True", 9),
      ],
    },
    says("Ready=True", { certificates: { expirations: { server: "2026-01-01 00:00:00 +0000 UTC" } } }),
    { state: "Completed", pass: false },
    { phase: "Finished", success: false },
    { noMatchingInstances: true },
    says("Ready=True", { syncFailed: true }),
    says("Ready=True", { hasErrors: true }),
    "Complete=True:JobFailed",
    "Ready=True NotReady=True",
    "DataLoss=True",
    "Ready=True HasErrors=True",
    "Ready=True QuorumLost=True",
    "Ready=True Abnormal=True",
    "Ready=True DiskFull=True",
    "Ready=True Healthy=False",
    "Ready=True ConfigValid=False",
    "Ready=True BackupSucceeded=False:CredentialsInvalid",
    "Ready=True RolledBack=True",
    "Ready=True:ReconcileFailed",
    "Synced=True Unhealthy=True",
    "Available=True Progressing=False:ProgressDeadlineExceeded",
    "Initialized=True Registered=False:NoSuchNode",
    "Established=True Problem=True",
    "Ready=False:NoSuchSecret Progressing=True",
    "Ready=Unknown:InvalidSpec",
    withMessage("Ready=False:Pending", "Error: the issuer is gone"),
    withMessage("Reconciled=False:Initializing", "Unknown 'foo' parameter"),
    withMessage("Bucket=False", "failed to create it"),
  ],
  Healthy: [
    ...phases(`STABLE, Initialized, Cluster in healthy state, Exists, Connected, Live, Idle, Current, Good, InUse,
      Imported, Restored, Replicated, Sent, Delivered, Processed, Executed, Activated, Built, Pass, Converged,
      Steady, Unsealed, Protected, Fulfilled, Granted, Satisfied, Reserved, NoErrors, Advertised`),
    { updateStatus: "operational" },
    { cassandraOperatorProgress: "Ready" },
    { connectionState: { lastObservedState: "READY" } },
    { lastOperation: { state: "Succeeded" } },
    { lastUpdate: { type: "up", state: "succeeded" } },
    { lastSyncStatus: "Success" },
    { machineCount: 3, readyMachineCount: 3, degradedMachineCount: 0 },
    { availableNodes: 3, expectedNodes: 3 },
    { totalReplicas: 2, replicasReady: 2 },
    { conditions: { Ready: { status: "True" } } },
    { conditions: [{ type: "Ready", status: "TRUE" }] },
    { phase: "Running", lastBackup: { phase: "Failed" } },
    { phase: "Running", failurePolicy: "Fail", logLevel: "error" },
    { isReady: true },
    { phase: "Running", conditions: [entry("Failed=True", 900), entry("Running=True", 20)] },
    says("Ready=True", { retryOnError: true, ignoreErrors: true, failFast: true, allowMissing: true }),
    { phase: "Ready", availableAddresses: 3, totalAddresses: 9 },
    says("Ready=True", { backupReady: false, certExpiryCheckedAt: iso(5) }),
    "PartiallyReady=True Ready=True",
    "Ready=True:RecoveredFromError",
    { deploymentReady: true },
    says("Ready=True", { lastOperation: { state: "Failed" } }),
    says("Ready=True", { members: [{ role: "standby", status: "streaming" }] }),
    says("Ready=True", { token: { expiresAt: iso(5) } }),
    "Ready=True Degraded=False Progressing=False:AsExpected Upgradeable=False",
    "Ready=True Active=False:ScalerNotActive Fallback=False:NoFallbackFound",
    "Ready=True MonitoringEnabled=False",
    "Ready=True RollingUpdate=False HasErrors=False",
    "Ready=True FailoverReady=True",
    "Ready=True NoProblems=True",
    "Ready=True FullBackup=True",
    "Ready=True:NoErrors",
    "Ready=True ContinuousArchiving=True:ContinuousArchivingSuccess",
    "Ready=True PendingRestart=False",
    "Ready=True LiveMigratable=False:DisksNotLiveMigratable",
    "Degraded=False:AsExpected",
    "Bootstrapped=True",
    "DashboardSynchronized=True:ApplySuccessful",
  ],
  Progressing: [
    ...phases(`Initialization, Building Kit, ROLLING_BACK, Switchover in progress, WaitingPromotion,
      Setting up primary, Upgrade, Init, Primary instance is being restarted in-place`),
    { updateStatus: "expanding" },
    says("Ready=True", { replicas: 3, unavailableReplicas: 3 }),
    says("Ready=True", { jobStatus: { state: "RESTARTING" } }),
    "Ready=True Progressing=Unknown:Reconciling",
    { state: "Progressing", pass: false },
    { machineCount: 3, readyMachineCount: 2 },
    { replicas: 3, readyReplicas: 3, updatedReplicas: 1 },
    says("Ready=True", { replicas: 2, readyReplicas: 2, updatedReplicas: 1 }),
    "Ready=True RollingUpdate=True",
    "Ready=True Draining=True",
    "Ready=True Remediating=True",
    "Ready=False:RestoreNotComplete",
    "Ready=False:Init",
    "Ready=False:Expanding",
    "Ready=False:NotStarted",
  ],
  Suspended: [...phases("ScaledDown, Terminated"), says("Synced=True", { phase: "Deleted" })],
  // Nothing here is good news.
  null: [
    ...phases("Unknown, Inconclusive, Frobnicated"),
    "Frobnicated=True",
    "Degraded=False",
    { state: 1 },
    { message: "created with timeout 30s" },
    { lastSuccessfulRun: { phase: "Succeeded" } },
    { phase: "Unknown", nodes: [{ state: "Running" }] },
    { conditions: says("Frobnicated=True").conditions, nodes: [{ state: "Running" }] },
    { parents: [says("Accepted=True"), says("Frobnicated=True")] },
    { replicas: 1, readyReplicas: 1, health: "unknown" },
  ],
};

for (const [health, statuses] of Object.entries(HEALTHS)) {
  for (const status of statuses) {
    test(`${JSON.stringify(status)} has health ${health}`, (t) => {
      t.is(String(read(status).health.health), health);
    });
  }
}

for (const status of [
  "Ready=True:ReconcileFailed",
  "Ready=True ConfigValid=False",
  "Ready=True UpToDate=False",
  "Ready=True Updated=False:PendingUpdate",
  "Ready=True Reconciled=Unknown",
  "Ready=True ReconciliationSucceeded=False",
  "Ready=True UpgradeSucceeded=False:Timeout",
  "Ready=True RollbackCompleted=True",
  "Ready=True PendingRestart=True",
  "Ready=True OutOfSync=True",
  "Ready=True UpgradeBlocked=True",
  "Synced=True Ready=False:Creating",
  "SecretSynced=True",
  says("Ready=True", { restartRequired: true }),
  says("Ready=True", { pendingRestart: true }),
  says("Ready=True", { reconciliationStatus: { state: "ROLLED_BACK" } }),
  says("Ready=True", { reconciliationStatus: { state: "UPGRADING" } }),
  says("Ready=True", { brokers: { 1: { configurationState: "ConfigOutOfSync" } } }),
  says("Ready=True", { phase: "Reverted" }),
  says("Ready=True", { phase: "RollbackComplete" }),
  says("Ready=True", { syncStatus: "OutOfSync" }),
]) {
  test(`${JSON.stringify(status)} is not Applied`, (t) => {
    t.not(read(status).state, "Applied");
  });
}

for (const status of [
  "ReconciliationSucceeded=True",
  "SuccessfullyReconciled=True",
  "ResourceSynced=True",
  "DashboardSynchronized=True",
  "UpToDate=True",
  "Ready=True Upgradeable=False:NotUpgradeable",
  "Ready=True UpdateAvailable=False",
]) {
  test(`${status} is Applied`, (t) => {
    t.is(read(status).state, "Applied");
  });
}

test("a list of warnings is shown, and changes nothing", (t) => {
  const { state, health, warning } = read(says("Ready=True", { warnings: ["size is deprecated"] }));
  t.deepEqual([state, health.health, warning !== undefined], ["Applied", "Healthy", true]);
});
