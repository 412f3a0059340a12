// What a status says of now: in other words than the usual ones, beside old entries, and since when.
import test from "ava";
import { whyText } from "../../../cmd/render/status.ts";
import { assess } from "../../../lib/status/assess.ts";
import { needsAttention } from "../../../lib/status/attention.ts";
import { says } from "./conditions.ts";
import { iso, NOW } from "./fixtures.ts";

function read(status, { type = "a.example.com/v1 TLSCert", spec = {}, ...metadata } = {}) {
  const [apiVersion, kind] = type.split(" ");
  const object = { apiVersion, kind, metadata: { name: "a", generation: 2, ...metadata }, spec, status };
  const item = assess({ object }, NOW);
  return { ...item.assessment, text: whyText(item, NOW), isProblem: needsAttention(item.assessment, NOW) };
}

const seen = { observedGeneration: 2 };
const entry = (text, minutes, more = {}) => ({
  ...says(text).conditions[0],
  lastTransitionTime: iso(minutes),
  ...more,
});
const log = (state, ...conditions) => ({ ...seen, state, conditions });
const node = (message) => ({ phase: "Running", nodes: { a: { phase: "Pending", message } } });
const warned = (message) => log("ready", entry("Ready=True", 9), entry("Warning=True", 9, { message }));
const updated = (type, minutes) => ({ type, status: "True", lastUpdateTime: iso(minutes) });

for (const [expected, status, words] of [
  ["Unknown Degraded", node("InvalidImageName: no tag"), /InvalidImageName/],
  ["Unknown Degraded", node("CreateContainerError: no command"), /CreateContainerError/],
  ["Unknown Degraded", node('pods "a" is forbidden: exceeded quota: q'), /exceeded quota/],
  [
    "Unknown Degraded",
    says("Succeeded=Unknown:Pending", { steps: [{ waiting: { reason: "ImagePullBackOff" } }] }),
    /steps\[0\].waiting: ImagePullBackOff/,
  ],
  ["Unknown Degraded", { app: { state: "SUBMISSION_FAILED", errorMessage: "no driver" } }, /no driver/],
  ["Unknown Progressing", says("Ready=Unknown:Launching"), /^Ready is Unknown \(Launching\)$/],
  ["Applied Degraded", says("Ready=True", { ...seen, validTo: iso(60) }), /expired/],
  [
    "Applied Degraded",
    says("Ready=True", {
      ...seen,
      tasks: [{ state: "FAILED", trace: "X\n\tat a.b(C:1)\nCaused by: Y\n\t... 3 more" }],
    }),
    /FAILED: X\nCaused by: Y$/,
  ],
  ["Failed Degraded", says("Ready=True:RollbackSucceeded", seen)],
  ["Failed Degraded", warned("Reverting scale-down of pool b to 3 replicas")],
  ["Failed Degraded", warned("Ignoring the change of the storage class")],
  ["Applied Healthy", warned("Ignoring unknown field foo"), /^warning/],
  ...["PendingRestart", "RestartPending", "ManualActionRequired", "RecreateRequired"].map((type) => [
    "Pending Healthy",
    says(`Ready=True ${type}=True`, seen),
  ]),
  ["Pending null", { ...seen, phase: "RequiresApproval" }, /RequiresApproval/],
  ...["InSync", "ReconcileOK", "SpecApplied"].map((type) => ["Applied Healthy", says(`${type}=True`, seen)]),
  [
    "Applied Healthy",
    log(
      "ready",
      entry("error=True", 80),
      entry("ready=True", 70),
      entry("ready=True", 50),
      entry("tls=enabled", 9),
    ),
  ],
  [
    "Applied Healthy",
    log("Ready", entry("Error=True", 80), entry("Ready=False", 75), entry("Ready=True", 70)),
  ],
  [
    "Failed Degraded",
    log("Ready", entry("Ready=False", 75), entry("Ready=True", 70), entry("Error=True", 9)),
  ],
  ["Unknown Healthy", log("Running", updated("Failed", 80), updated("Running", 70))],
]) {
  test(`${expected}: ${JSON.stringify(status)}`, (t) => {
    const { state, health, text } = read(status);
    t.is(`${state} ${health.health}`, expected);
    t.regex(text, words ?? /^/);
  });
}

test("a Ready that a later entry of a log has overtaken is not shown", (t) => {
  const starting = (minutes) => entry("Initializing=True", minutes);
  t.is(read(log("initializing", starting(90), entry("Ready=True", 80), starting(9))).ready, undefined);
});

test("a pause that holds an edit back needs attention, and the pause itself is no such edit", (t) => {
  const type = "rabbitmq.com/v1beta1 RabbitmqCluster";
  const labels = { "rabbitmq.com/pauseReconciliation": "true" };
  const status = says("Ready=True", { observedGeneration: 1 });
  t.like(read(status, { type, labels }), { state: "Paused", isProblem: true });
  t.regex(read(status, { type, labels }).text, /; an edit waits$/);
  t.false(read(status, { type, labels, generation: 1 }).isProblem);
  t.false(read(status, { spec: { suspend: true } }).isProblem);
  t.true(read(status, { spec: { suspend: true }, generation: 3 }).isProblem);
});

const written = (edit, status) => [
  { manager: "helm", time: iso(edit), fieldsV1: { "f:spec": { "f:template": {} } } },
  { manager: "controller", subresource: "status", time: iso(status), fieldsV1: { "f:status": {} } },
];
const pods = { ...seen, replicas: 2, updatedReplicas: 2, readyReplicas: 1, availableReplicas: 1 };
for (const [kind, settled, rolling] of [
  [
    "Deployment",
    says("Progressing=True:NewReplicaSetAvailable Available=True", pods),
    says("Progressing=True:ReplicaSetUpdated Available=True", pods),
  ],
  ["StatefulSet", pods, { ...pods, currentRevision: "a", updateRevision: "b" }],
  [
    "DaemonSet",
    { ...seen, desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 1 },
    { ...seen, desiredNumberScheduled: 2, updatedNumberScheduled: 1, numberAvailable: 1 },
  ],
]) {
  test(`a ${kind} that lacks a pod long after its rollout has not been applying since that`, (t) => {
    const options = { type: `apps/v1 ${kind}`, spec: { replicas: 2 }, managedFields: written(600, 1) };
    t.like(read(settled, options), { state: "Applying", since: Date.parse(iso(1)), isProblem: false });
    t.like(read(rolling, options), { state: "Applying", since: Date.parse(iso(600)), isProblem: true });
  });
}

test("an edit that left no trace is not dated by an earlier one, which the operator has answered", (t) => {
  const behind = (minutes) => ({ observedGeneration: 1, conditions: [entry("Ready=True", minutes)] });
  const managedFields = written(60, 1);
  t.like(read(behind(50), { managedFields }), { state: "Pending", since: undefined });
  t.like(read(behind(70), { managedFields }), { state: "Pending", since: Date.parse(iso(60)) });
});
