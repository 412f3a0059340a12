import test from "ava";
import { healthOf } from "../../../lib/status/health.ts";
import { says } from "./conditions.ts";

const of = (status, spec = {}) =>
  healthOf({ apiVersion: "a.example.com/v1", kind: "A", metadata: { generation: 2 }, spec, status });
const dated = (type, status, minute) => ({
  type,
  status,
  lastTransitionTime: `2026-01-01T00:0${minute}:00Z`,
});

for (const [expected, when, status, spec] of [
  [null, "there is no status", undefined],
  [null, "the status has no word of health", { url: "https://example.com", state: 1 }],
  [null, "there is only our stamp", says("LastApplied=False LastAttempt=False:Failed")],
  ["Healthy", "Ready is True", says("Ready=True")],
  ["Healthy", "Ready is of the last generation", says("Ready=True@1")],
  ["Healthy", "an optional feature is off", says("Ready=True BackupConfigured=False:NotFound")],
  [
    "Healthy",
    "Progressing says that it is done",
    says("Available=True Progressing=True:NewReplicaSetAvailable"),
  ],
  ["Healthy", "a failure is denied", says("Synced=True Failed=False:NoErrors")],
  [
    "Healthy",
    "Ready came after a failure",
    { conditions: [dated("CreateFailed", "True", 1), dated("Ready", "True", 2)] },
  ],
  ["Healthy", "an old error stays beside Ready", says("Ready=True", { error: "timeout" })],
  ["Healthy", "only the history has a failure", { phase: "Running", history: [{ phase: "Failed" }] }],
  ["Healthy", "a failure is denied for a good reason", says("ErrorOccurred=False:UpToDate")],
  [
    "Healthy",
    "it no longer runs because it is complete",
    says("Running=False:Completed", { phase: "Succeeded" }),
  ],
  ["Degraded", "an Error condition has no status", { conditions: [{ type: "Error", message: "no space" }] }],
  [
    "Degraded",
    "it is Deployed with a part that is invalid",
    says("Deployed=True Sources=False:InvalidSources"),
  ],
  ["Degraded", "it says nothing but its last error", { lastError: "no space" }],
  ["Degraded", "a flag says that it is not valid", { valid: false }],
  ["Healthy", "a flag says so", { readyToUse: true }],
  ["Healthy", "all replicas are ready", { readyReplicas: 3 }, { replicas: 3 }],
  ["Healthy", "every part is", { clusters: { a: { state: "Accepted" } } }],
  ...`FailureDomainsAvailable FailureDomainsReady FailurePolicyValid ErrorBudgetMet ErrorFree ErrorPagesConfigured
    RetryPolicyAccepted ConflictsResolved TimeoutConfigured`
    .split(/\s+/)
    .map((type) => ["Healthy", `${type} is True`, says(`Ready=True ${type}=True`)]),
  ...`ErrorBudgetExceeded FailureDetected FailureDomainsNotReady FailedToBecomeReady ErrorWaitingForReady
    DegradedModeEnabled InvalidConfigAccepted ReconcileError`
    .split(/\s+/)
    .map((type) => ["Degraded", `${type} is True`, says(`Ready=True ${type}=True`)]),
  ["Healthy", "a flag only has a failure as its topic", { ready: true, failureDomainsReady: true }],
  [
    "Healthy",
    "enough are healthy",
    says("Ready=True", { currentHealthy: 2, desiredHealthy: 2, expectedPods: 3 }),
  ],
  ["Progressing", "instances are missing", says("Ready=True", { instances: 3, readyInstances: 2 })],
  ["Progressing", "too few are healthy", says("Ready=True", { currentHealthy: 1, expectedNodes: 3 })],
  ["Suspended", "that is why Ready is False", says("Ready=False:Hibernated")],
  ["Degraded", "only a part has stopped", says("Ready=False:ContainerStopped")],
  ["Progressing", "Ready is Unknown", says("Ready=Unknown")],
  ["Progressing", "Ready is False while it is created", says("Ready=False:Creating")],
  ["Progressing", "the phase explains a False Ready", says("Ready=False", { phase: "Provisioning" })],
  ["Progressing", "the phase is any verb in -ing", { phase: "Hydrating" }],
  ["Progressing", "replicas are missing", says("Ready=True", { replicas: 3, readyReplicas: 2 })],
  ["Progressing", "a ratio is short", { podsReady: "1/3" }],
  ["Degraded", "Ready is False", says("Ready=False")],
  ["Degraded", "a step failed", says("Ready=False:ProvisioningFailed Reconciling=True")],
  ["Degraded", "it runs but cannot sync", says("Ready=True Synced=False:ReconcileError")],
  ["Degraded", "its deadline has passed", says("Available=True Progressing=False:ProgressDeadlineExceeded")],
  [
    "Degraded",
    "a failure came after Ready",
    { conditions: [dated("Ready", "True", 1), dated("CreateFailed", "True", 2)] },
  ],
  ["Degraded", "a part is not healthy", says("Deployed=True PodsHealthy=False:NoPods")],
  ["Degraded", "the phase is in capitals", { state: "CREATE_FAILED" }],
  ["Degraded", "the health is red", { phase: "Ready", health: "red" }],
  ["Degraded", "there is an error", { error: { message: "no space" } }],
  ["Degraded", "one parent refuses", { parents: [says("Accepted=True"), says("Accepted=False:Invalid")] }],
  ["Suspended", "the spec says so", says("Ready=False:Failed"), { suspend: true }],
  ["Suspended", "the phase says so", { phase: "Paused" }],
]) {
  test(`health is ${expected} when ${when}`, (t) => {
    t.is(of(status, spec).health, expected);
  });
}

test("health gives the operator's own words, and since when", (t) => {
  const condition = { ...dated("Ready", "False", 3), reason: "Denied", message: "no quota" };
  t.deepEqual(of({ conditions: [condition] }), {
    health: "Degraded",
    why: "Denied: no quota",
    since: Date.parse(condition.lastTransitionTime),
  });
});
