// What needs no controller of Kubernetes' own. test/interop/revisions.test.ts has the rest.
import test from "ava";
import { changesSince } from "../../../lib/history/recent.ts";
import { EMPTY_ROW } from "../../../lib/history/timeline.ts";
import { configsUsedBy, configWrittenAfter } from "../../../lib/history/workloads/configs.ts";
import { revisionsOf } from "../../../lib/history/workloads/revisions.ts";
import { lastTemplateEdit } from "../../../lib/history/workloads/template-edit.ts";
import { maskerFor } from "../../../lib/status/facts.ts";

const minute = (count) => Date.UTC(2027, 0, 1, 0, count);
const time = (count) => new Date(minute(count)).toISOString();
const template = (image) => ({
  metadata: { labels: { app: "web" } },
  spec: { containers: [{ name: "web", image }] },
});
const wrote = (manager, at, fieldsV1 = { "f:data": { "f:key": {} } }) => ({
  manager,
  time: time(at),
  fieldsV1,
});

const HASH = "rollouts-pod-template-hash";
const rollout = (status) => ({
  apiVersion: "argoproj.io/v1alpha1",
  kind: "Rollout",
  metadata: { name: "web", uid: "u", generation: 3 },
  spec: { workloadRef: { kind: "Deployment", name: "web" } },
  status: { observedGeneration: "3", ...status },
});

function replicaSet(revision, hash, role) {
  const made = template(`web:${revision}`);
  Object.assign(made.metadata.labels, { [HASH]: hash, role });
  const term = { labelSelector: { matchExpressions: [{ key: HASH, operator: "In", values: ["old"] }] } };
  if (role === "canary")
    made.spec.affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
  const annotations = {
    "rollout.argoproj.io/revision": `${revision}`,
    "rollout.argoproj.io/ephemeral-metadata": JSON.stringify({ labels: { role } }),
  };
  const metadata = {
    annotations,
    labels: { [HASH]: hash },
    creationTimestamp: time(revision),
    ownerReferences: [{ uid: "u" }],
  };
  return { apiVersion: "apps/v1", kind: "ReplicaSet", metadata, spec: { template: made } };
}
const SETS = [
  replicaSet(10, "new", "canary"),
  replicaSet(8, "old", "stable"),
  replicaSet(9, "aborted", "canary"),
];
const editOf = (object, related = SETS) => lastTemplateEdit(object, related, maskerFor({ object }));

test("a Rollout's canary is compared with its stable revision, without what Argo Rollouts adds", (t) => {
  const canary = rollout({ currentPodHash: "new", stableRS: "old" });
  const edit = editOf(canary);
  t.like(edit, { revision: 10, from: 8, isFromApplied: true, isRolledOut: false, at: minute(10) });
  t.deepEqual(
    edit.changes.map(({ old, new: value }) => [old, value]),
    [["web:8", "web:10"]],
  );
  t.deepEqual(revisionsOf(canary, SETS).current.template, template("web:10"));
});

test("once it is promoted, the last edit is from the revision before", (t) => {
  t.like(editOf(rollout({ currentPodHash: "new", stableRS: "new" })), {
    from: 9,
    isFromApplied: false,
    isRolledOut: true,
  });
});

test("no edit is named for a status of an earlier spec, a first revision, or another owner's", (t) => {
  const status = { currentPodHash: "new", stableRS: "old" };
  t.is(editOf(rollout({ ...status, observedGeneration: "2" })), undefined);
  t.is(editOf(rollout(status), SETS.slice(0, 1)), undefined);
  t.is(editOf({ ...rollout(status), metadata: { name: "web", uid: "another" } }), undefined);
});

const pod = (container, status, volumes = []) => ({
  metadata: { name: "web-1", namespace: "shop" },
  spec: { containers: [{ name: "web", ...container }], volumes },
  status: { startTime: time(10), containerStatuses: [{ name: "web", restartCount: 0, ...status }] },
});
const running = (at, restartCount = 0) => ({ restartCount, state: { running: { startedAt: time(at) } } });
const config = (managedFields, more = {}) => ({
  kind: "Secret",
  metadata: { name: "db", namespace: "shop", creationTimestamp: time(0), managedFields, ...more },
});
const ENV = { env: [{ name: "A", valueFrom: { secretKeyRef: { name: "db", key: "key" } } }] };
const VOLUMES = [{ name: "v", secret: { secretName: "db" } }];
const rotated = config([wrote("installer", 0), wrote("rotator", 20)]);

for (const [what, user, written, isStale] of [
  ["in the environment", pod(ENV, running(10)), rotated, true],
  [
    "in a volume, which follows it,",
    pod({ volumeMounts: [{ name: "v" }] }, running(10), VOLUMES),
    rotated,
    false,
  ],
  [
    "under a subPath",
    pod({ volumeMounts: [{ name: "v", subPath: "key" }] }, running(10), VOLUMES),
    rotated,
    true,
  ],
  ["that a restart has picked up", pod(ENV, running(30, 1)), rotated, false],
  ["that was made anew", pod(ENV, running(10)), config(undefined, { creationTimestamp: time(20) }), true],
  ["that the container waited for", pod(ENV, running(21)), rotated],
  [
    "of which only a label was written",
    pod(ENV, running(10)),
    config([wrote("labeller", 20, { "f:metadata": {} })]),
  ],
  ["in another namespace", pod(ENV, running(10)), config([wrote("rotator", 20)], { namespace: "other" })],
  [
    "that is a ConfigMap's namesake",
    pod({ envFrom: [{ configMapRef: { name: "db" } }] }, running(10)),
    rotated,
  ],
]) {
  test(`a Secret ${what} is ${isStale === undefined ? "not " : ""}named`, (t) => {
    const found = configWrittenAfter([user], [written]).map((write) => [write.at, write.isStale]);
    t.deepEqual(found, isStale === undefined ? [] : [[minute(20), isStale]]);
  });
}

test("a pod uses each ConfigMap and Secret once, and the cluster's CA does not count", (t) => {
  const sources = [
    { configMap: { name: "kube-root-ca.crt" } },
    { configMap: { name: "flags" } },
    { secret: { name: "db" } },
  ];
  t.deepEqual(
    configsUsedBy(
      pod({ ...ENV, volumeMounts: [{ name: "v" }] }, {}, [{ name: "v", projected: { sources } }]),
    ),
    [
      { kind: "Secret", name: "db" },
      { kind: "ConfigMap", name: "flags" },
    ],
  );
});

test("the timeline has each change once, and no resync or write of a status", (t) => {
  const object = config([
    wrote("editor", 20),
    wrote("scaler", 20),
    { ...wrote("operator", 40), subresource: "status" },
  ]);
  const row = (at, more) => ({ ...EMPTY_ROW, outcome: "applied", at: minute(at), ...more });
  const recorded = [row(25, { action: "update", managers: ["editor"] }), row(26, { action: "resync" })];
  const fetched = [5, 30].map((at) => ({ revision: `main@${at}`, outcome: "applied", at: minute(at) }));
  t.deepEqual(
    changesSince(minute(10), object, { recorded, fetched }).map(({ source, at, managers }) => [
      source,
      at,
      managers,
    ]),
    [
      ["record", minute(25), ["editor"]],
      ["flux", minute(30), []],
      ["managedFields", minute(20), ["scaler"]],
    ],
  );
});

test("a manager's write may have been to the metadata that it owns", (t) => {
  const fieldsOf = (owned) => {
    const managedFields = [wrote("kubectl-patch", 5, { "f:data": { "f:key": {} }, "f:metadata": owned })];
    return changesSince(minute(1), { metadata: { creationTimestamp: time(0), managedFields } })[0].fields;
  };
  t.deepEqual(fieldsOf({ "f:finalizers": {} }), ["data.key", "metadata.finalizers"]);
  const applied = { ".": {}, "f:kubectl.kubernetes.io/last-applied-configuration": {} };
  t.deepEqual(fieldsOf({ "f:annotations": applied }), ["data.key"]);
});
