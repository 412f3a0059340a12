// What needs no controller of Kubernetes' own. test/interop/revisions.test.ts has the rest.
import test from "ava";
import { revisionsOf } from "../../../lib/history/workloads/revisions.ts";
import { lastTemplateEdit } from "../../../lib/history/workloads/template-edit.ts";
import { maskerFor } from "../../../lib/status/facts.ts";
import { minute, time } from "./writes.ts";

const template = (image) => ({
  metadata: { labels: { app: "web" } },
  spec: { containers: [{ name: "web", image }] },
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
