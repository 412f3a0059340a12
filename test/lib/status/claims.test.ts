// The state, health and reason of statuses in the shapes that real operators write.

import test from "ava";
import { assess } from "../../../lib/status/assess.ts";
import { needsAttention } from "../../../lib/status/attention.ts";
import { objectName } from "../../../lib/text/words.ts";
import { says } from "./conditions.ts";
import { iso, NOW, wrote } from "./fixtures.ts";
import { current, make, seen } from "./objects.ts";

const at = (text, minutes, message?) => ({
  ...says(text).conditions[0],
  lastTransitionTime: iso(minutes),
  message,
});
const listing = (conditions, more = {}, options = {}) => make({ ...seen, conditions, ...more }, options);
const refused = (failedAgo, editedAgo) =>
  listing(
    [at("ReconcileSuccess=False:UnsupportedOperation", failedAgo, "no scale down")],
    { observedGeneration: 1 },
    {
      managedFields: editedAgo && [wrote("kubectl", editedAgo, "replicas")],
    },
  );
const first = { generation: 1 };
const workflow = (phase, node) =>
  make(says("PodRunning=False", { phase, nodes: { "etl-1": node } }), {
    type: "argoproj.io/v1alpha1 Workflow",
  });
const pod = (status, spec = {}) => make(status, { type: "v1 Pod", spec, ...first });
const exited = (name, exitCode) => ({ name, state: { terminated: { exitCode, reason: "Error" } } });
const restarted = (minutes) =>
  pod(
    says("Ready=True", {
      containerStatuses: [
        {
          name: "app",
          ready: true,
          restartCount: 4,
          lastState: { terminated: { exitCode: 1, startedAt: iso(minutes + 1), finishedAt: iso(minutes) } },
        },
      ],
    }),
  );
const job = (status, more = {}) =>
  make(status, { type: "batch/v1 Job", managedFields: [wrote("m", 60, "template")], ...more });
const paused = (annotations) =>
  make(says("Ready=True Paused=True:ScaledObjectPaused"), {
    type: "keda.sh/v1alpha1 ScaledObject",
    annotations,
  });

// The state, the health, and `!` if it is listed as a problem. Then what its words must say.
for (const [title, object, expected, words] of [
  ["Ready beside ReconcileError", current("Ready=True ReconcileError=True"), "Failed Degraded !"],
  ["Ready beside Applied=False", current("Ready=True Applied=False"), "Failed Degraded !"],
  ["Ready beside a failed upgrade", current("Ready=True Upgraded=False:UpgradeFailed"), "Failed Degraded !"],
  ["Ready beside a failed backup", current("Ready=True Archived=False:BackupFailed"), "Applied Degraded !"],
  ["Ready beside Updating", current("Ready=True Updating=True"), "Applying Progressing"],
  [
    "Ready beside a phase of Upgrading",
    current("Ready=True", { phase: "Upgrading" }),
    "Applying Progressing",
  ],
  [
    "Ready beside a backup that is pending",
    current("Ready=True", { backupStatus: "Pending" }),
    "Applied Healthy",
  ],
  ["Ready beside ScalingActive", current("Ready=True ScalingActive=True"), "Applied Healthy"],
  ["Ready beside a cleared failure", current("Ready=True Failure=False:Failed"), "Applied Healthy"],
  ["Ready beside a feature that is off", current("Ready=True DnsSynced=False:Disabled"), "Applied Healthy"],
  [
    "a spec that was rolled back",
    current("Running=True", { lifecycleState: "ROLLED_BACK", jobStatus: { state: "RUNNING" } }),
    "Failed Degraded !",
    /ROLLED_BACK/,
  ],
  [
    "a Rollout that is Healthy and cannot make its ReplicaSet",
    current(
      "Available=True Progressing=False:ReplicaSetCreateError",
      { phase: "Healthy" },
      { type: "argoproj.io/v1alpha1 Rollout" },
    ),
    "Failed Degraded !",
    /ReplicaSetCreateError/,
  ],
  ["a lone DataLoss", current("DataLoss=True"), "Failed Degraded !"],
  ["a lone condition that we do not know", current("Frobnicated=True"), "Unknown"],
  [
    "a failed task of a connector",
    current("Ready=True", {
      connectorStatus: { tasks: [{ state: "RUNNING" }, { state: "FAILED", trace: "no login" }] },
    }),
    "Applied Degraded !",
    /connectorStatus.tasks\[1\].state is FAILED: no login/,
  ],
  [
    "a failure in an oddly named field",
    make(says("Scheduled=True", { state: "detached", robustness: "faulted" })),
    "Unknown Degraded !",
    /robustness is faulted/,
  ],
  [
    "a setting that is named after a failure",
    current("Ready=True", { failurePolicy: "Failed", retryOnError: true }),
    "Applied Healthy",
  ],
  [
    "a certificate that has expired",
    current("Ready=True", { notAfter: iso(1) }),
    "Applied Degraded !",
    /expired at/,
  ],
  ["one that has not", current("Ready=True", { notAfter: iso(-1) }), "Applied Healthy"],
  [
    "a warning",
    listing([at("Warning=True:Old", 1, "a is deprecated"), at("Warning=True", 1), at("Ready=True", 1)]),
    "Applied Healthy",
    /a is deprecated/,
  ],
  [
    "a warning that the edit is ignored",
    listing([at("Warning=True:Storage", 1, "Every storage change will be ignored."), at("Ready=True", 1)]),
    "Failed Degraded !",
    /ignored/,
  ],

  ...["Synced", "Reconciled", "ReconcileSuccess"].flatMap((type) => [
    [`${type} for this generation`, current(`${type}=True`), "Applied Healthy"],
    [`${type} for the last`, make(says(`${type}=True@1`)), "Pending Healthy !"],
  ]),
  [
    "ReconcileSuccess while pods start",
    current("ReconcileSuccess=True AllReplicasReady=False:NotAllPodsReady"),
    "Applying Progressing",
  ],
  ["Available and done Progressing", make(says("Available=True@2 Progressing=False@2")), "Applied Healthy"],
  ["a part that is Synced", current("CacheSynced=True"), "Unknown Healthy"],
  [
    "a Ready that is held",
    listing([at("Ready=False:Held", 1, "step seed waits")]),
    "Pending !",
    /step seed waits/,
  ],
  ["Available alone", make(says("Available=True@2")), "Unknown Healthy"],

  [
    "a log that ends with Ready",
    listing([at("Initializing=True", 9), at("Ready=True", 5)], { state: "ready" }),
    "Applied Healthy",
  ],
  [
    "a log that goes on after Ready",
    listing([at("Initializing=True", 9), at("Ready=True", 5), at("Initializing=True", 1)]),
    "Applying Progressing",
  ],
  [
    "a log with a healed error, newest first",
    listing([at("Ready=True", 1), at("Starting=True", 7), at("Error=True", 8), at("Starting=True", 9)]),
    "Applied Healthy",
  ],
  [
    "Degraded since before it was Ready",
    listing([at("Degraded=True", 9), at("Ready=True", 5)], { state: "ready" }),
    "Failed Degraded !",
  ],
  [
    "a past rollout that was aborted",
    current("Ready=True", { duration: { completionStatus: "Aborted", finishedAt: iso(9) } }),
    "Applied Healthy",
  ],
  ["a Job that has run for an hour", job({ active: 1, ready: 1 }), "Applying Healthy"],
  ["one whose pod has not started in an hour", job({ active: 1, ready: 0 }), "Applying Progressing !"],
  [
    "one that Kueue holds",
    job(says("Suspended=True"), {
      spec: { suspend: true },
      labels: { "kueue.x-k8s.io/queue-name": "q" },
      managedFields: [],
    }),
    "Applying Progressing",
    /queue q/,
  ],
  [
    "a workflow that starts",
    workflow("Running", { phase: "Pending", message: "ContainerCreating" }),
    "Unknown Progressing",
  ],
  [
    "one that cannot pull an image",
    workflow("Running", { phase: "Pending", message: "ImagePullBackOff: no tag" }),
    "Unknown Degraded !",
    /etl-1.phase is Pending: ImagePullBackOff/,
  ],
  [
    "one that succeeded at the second try",
    make(
      { phase: "Succeeded", nodes: { a: { phase: "Failed" } } },
      { type: "argoproj.io/v1alpha1 Workflow" },
    ),
    "Applied Healthy",
  ],

  ["a refusal since the edit", refused(1, 2), "Failed Degraded !", /no scale down/],
  ["a refusal from before the edit", refused(2, 1), "Pending Degraded !", /has not picked up/],
  [
    "a refusal in a file that has no times of edits",
    refused(1),
    "Pending Degraded !",
    /^UnsupportedOperation: no scale down/,
  ],
  [
    "an error behind a phase of work",
    listing([at("ReconciliationComplete=False", 1, "400 Bad Request")], {
      phase: "ApplyingChanges",
      health: "green",
    }),
    "Failed Degraded !",
    /400/,
  ],
  [
    "a Ready that only lists other conditions",
    listing([
      at("Ready=Unknown:UnhealthyDependents", 1, "Registered=Unknown"),
      at("Registered=Unknown:NodeNotFound", 1, "no node"),
    ]),
    "Applying Progressing",
    /^NodeNotFound: no node/,
  ],
  [
    "a phase that tells more than Ready",
    listing([at("Ready=False:NotExists", 1, "it does not exist")], {
      printableStatus: "CrashLoopBackOff",
      startFailure: { consecutiveFailCount: 5 },
    }),
    "Failed Degraded !",
    /^its printableStatus is CrashLoopBackOff.* 5/,
  ],
  [
    "an edit that needs a restart",
    current("Ready=True RestartRequired=True", { observedGeneration: 1 }),
    "Pending Healthy !",
    /RestartRequired.*restart it/,
  ],
  ["a Paused condition that nothing asks for", paused({}), "Pending Suspended !", /nothing in its spec/],
  ["one that an annotation asks for", paused({ "autoscaling.keda.sh/paused": "true" }), "Paused Suspended"],

  [
    "an evicted pod",
    pod({
      phase: "Failed",
      reason: "Evicted",
      message: "no storage",
      containerStatuses: [exited("app", 137)],
    }),
    "Failed Degraded !",
    /^Evicted: no storage/,
  ],
  [
    "a pod whose sidecar was stopped after it",
    pod(
      {
        phase: "Failed",
        initContainerStatuses: [exited("proxy", 143)],
        containerStatuses: [exited("app", 1)],
      },
      { initContainers: [{ name: "proxy", restartPolicy: "Always" }] },
    ),
    "Failed Degraded !",
    /exit code 1\b/,
  ],
  ["a pod that is ready between crashes", restarted(1), "Applied Degraded !", /restarted 4 times/],
  ["one that last crashed an hour ago", restarted(60), "Applied Healthy"],
]) {
  test(`${title} is ${expected}`, (t) => {
    const { assessment, mask } = assess({ object }, NOW);
    const { state, why, health, warning = "", inference } = assessment;
    t.is([state, health.health, needsAttention(assessment, NOW) && "!"].filter(Boolean).join(" "), expected);
    if (words) t.regex([why, mask.text(health.why), mask.text(warning), inference.action].join("; "), words);
  });
}

test("a run that has failed is final, and what may be tried again is not", (t) => {
  const codeOf = (object) => assess({ object }, NOW).assessment.inference.code;
  t.is(codeOf(make({ phase: "Failed" }, { type: "argoproj.io/v1alpha1 AnalysisRun" })), "Final");
  t.is(codeOf(make(says("Succeeded=False:Failed", { completionTime: iso(1) }))), "Final");
  t.is(codeOf(make({ phase: "Failed" }, { type: "a.example.com/v1 ScheduledBackup" })), "Undated");
  t.is(codeOf(current("Ready=False:Failed", { completionTime: iso(1) })), undefined);
});

test("a HelmRelease is up to date with an ExternalArtifact of the same digest, which answers no trigger", (t) => {
  const artifact = current(
    "Ready=True",
    { artifact: { revision: "latest@sha256:ab" } },
    {
      type: "source.toolkit.fluxcd.io/v1 ExternalArtifact",
      annotations: { "reconcile.fluxcd.io/requestedAt": "now" },
    },
  );
  const stateAt = (digest) => {
    const object = current(
      "Ready=True",
      { lastAttemptedRevision: "1.0.0+ab", lastAttemptedRevisionDigest: digest },
      {
        type: "helm.toolkit.fluxcd.io/v2 HelmRelease",
        spec: { chartRef: { kind: "ExternalArtifact", name: "a" } },
      },
    );
    const source = { result: "found", id: { ...artifact, name: "a" }, object: artifact };
    return assess({ object, source }, NOW).assessment.state;
  };
  t.deepEqual(["latest@sha256:ab", "latest@sha256:cd"].map(stateAt), ["Applied", "Pending"]);
});

test("a custom kind that is named as a built-in one is shown with its group", (t) => {
  const names = ["v1 Service", "serving.knative.dev/v1 Service"].map((type) =>
    objectName(make({}, { type })),
  );
  t.deepEqual(names, ["service/a", "service.serving.knative.dev/a"]);
});

test("a DaemonSet that matches no node is not Healthy, and says why", (t) => {
  const daemonSet = make({ ...seen, desiredNumberScheduled: 0 }, { type: "apps/v1 DaemonSet" });
  const { assessment, mask } = assess({ object: daemonSet }, NOW);
  t.like(assessment, { state: "Applied", health: { health: null } });
  t.is(mask.text(assessment.warning), "it matches no node, so it has no pods");
});
