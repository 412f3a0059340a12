// What came before a failure, and what is over.

import test from "ava";
import { ago, CRASHING, event, make, node, ownedBy, pod, service, waiting, workload } from "./objects.ts";
import { explainAmong } from "./recorded.ts";
import { incidentsAmong } from "./triaged.ts";

const wrote = (seconds) => ({
  generation: 2,
  managedFields: [{ manager: "kubectl-patch", time: ago(seconds), fieldsV1: { "f:spec": { "f:size": {} } } }],
});
const queue = (status, readySince, metadata = {}) => {
  const conditions = [{ type: "Ready", status, message: "as it is", lastTransitionTime: ago(readySince) }];
  return make("example.com/v1 Queue", "jobs", { status: { observedGeneration: 2, conditions } }, metadata);
};

for (const [isShown, what, object] of [
  [false, "before it became ready", queue("True", 50, wrote(900))],
  [true, "since it became ready", queue("True", 500, wrote(900))],
  [false, "before the last edit", queue("False", 500, wrote(50))],
  [true, "before a failure that lasts", queue("False", 50, wrote(900))],
]) {
  test(`a warning from ${what} is ${isShown ? "shown" : "left out"}`, async (t) => {
    const warning = event(object, "Refused", "no", { lastTimestamp: ago(100) });
    const { findings } = await explainAmong([object, warning], "Queue/jobs");
    t.is(
      findings.some(({ name }) => name === "warningEvents"),
      isShown,
    );
  });
}

test("the last write to a failing custom resource is shown, if it is recent", async (t) => {
  const changed = async (seconds) => (await incidentsAmong([queue("False", 20, wrote(seconds))]))[0].changed;
  t.deepEqual((await changed(30)).lines, [
    "queue/jobs was written 30s ago by kubectl-patch, which manages spec.size",
  ]);
  t.is(await changed(3700), undefined);
});

test("undo is offered for a DaemonSet that has replaced its only pod with one that crashes", async (t) => {
  const template = (image) => ({ spec: { containers: [{ name: "app", image }] } });
  const status = { observedGeneration: 1, desiredNumberScheduled: 1, updatedNumberScheduled: 1 };
  const agent = make("apps/v1 DaemonSet", "agent", { spec: { template: template("agent:2") }, status });
  const revisions = [1, 2].map((revision) => {
    const data = { spec: { template: template(`agent:${revision}`) } };
    return make("apps/v1 ControllerRevision", `agent-${revision}`, { revision, data }, ownedBy(agent));
  });
  const crashing = pod("agent-x", { state: CRASHING, metadata: ownedBy(agent) });
  t.is(
    (await incidentsAmong([agent, ...revisions, crashing]))[0].undo,
    "to put back revision 1, which is not known to have worked: kubectl reconcile undo daemonset.apps/agent -n shop",
  );
});

test("a selector of several labels is told which one the nearest pods lack", async (t) => {
  const selector = { app: "web", track: "blue" };
  const [{ cause, next }] = await incidentsAmong([service("web", { selector }), ...workload("web")]);
  t.regex(cause, /matches no pod; the nearest pods have app=web, but no label track$/);
  t.is(next, "correct the selector in service/web");
});

test("a StatefulSet whose pod is on a dead node is Degraded", async (t) => {
  const db = make("apps/v1 StatefulSet", "db", { spec: { replicas: 1 }, status: { observedGeneration: 1 } });
  const lost = pod("db-0", { state: { ready: false }, metadata: ownedBy(db) });
  const [{ healths }] = await incidentsAmong([db, lost, node("one", { ready: "Unknown" })]);
  t.deepEqual(healths, ["Degraded", "Degraded"]);
});

test("a ConfigMap that was written after a ready pod started is named, with no claim that it is the cause", async (t) => {
  const container = { envFrom: [{ configMapRef: { name: "cfg" } }] };
  const objects = workload("web", { container, state: CRASHING });
  const managedFields = [{ manager: "kubectl-edit", time: ago(100), fieldsV1: { "f:data": {} } }];
  const old = pod("old", { container, metadata: ownedBy(objects[1]) });
  const [{ changed }] = await incidentsAmong([
    ...objects,
    old,
    make("v1 ConfigMap", "cfg", {}, { managedFields }),
  ]);
  t.deepEqual(changed.lines, [
    "configmap/cfg was written 100s ago by kubectl-edit, after the start of pod/old, which has the earlier values until it restarts",
  ]);
});

test("the edit before a failure is shown, and undo is offered unless an operator would overwrite it", async (t) => {
  const database = make("db.example.com/v1 Database", "db", { status: { phase: "Ready" } });
  const annotations = (revision) => ({ "deployment.kubernetes.io/revision": revision });
  const rollout = (metadata = {}) => {
    const [deployment, replicaSet, broken] = workload("web", {
      container: { image: "shop:2" },
      state: waiting("ErrImagePull"),
      metadata: { ...metadata, annotations: annotations("2") },
    });
    const [, old] = workload("web");
    replicaSet.metadata.annotations = annotations("2");
    Object.assign(old.metadata, { name: "web-old", uid: "old", annotations: annotations("1") });
    deployment.status = { ...deployment.status, replicas: 2, availableReplicas: 1 };
    return [deployment, replicaSet, old, broken];
  };
  const [{ changed, undo }] = await incidentsAmong(rollout());
  t.like(changed.changes, [{ old: "shop:1", new: "shop:2" }]);
  t.is(undo, "to put back revision 1: kubectl reconcile undo deployment.apps/web -n shop");
  t.is((await incidentsAmong([...rollout(ownedBy(database)), database]))[0].undo, undefined);
});

const FROM_CONFIG = { container: { envFrom: [{ configMapRef: { name: "web" } }] }, state: CRASHING };

test("a ConfigMap that is being deleted, or is gone, is not why a pod that started crashes", async (t) => {
  const held = make("v1 ConfigMap", "web", {}, { deletionTimestamp: ago(900), finalizers: ["a.io/keep"] });
  const objects = workload("web", FROM_CONFIG);
  const backOff = event(objects[2], "BackOff", "Back-off restarting failed container web");
  for (const more of [[held], [held, backOff], []]) {
    const incidents = await incidentsAmong([...objects, ...more]);
    t.regex(incidents.find(({ rows }) => rows.includes("deployment/web")).cause, /^pod.*exited with code 1/);
  }
});

test("a ConfigMap that was edited before a crashing pod started is named, unless its template is newer", async (t) => {
  const changedBy = async (written, creationTimestamp = ago(90_000)) => {
    const managedFields = [{ manager: "kubectl-edit", time: ago(written), fieldsV1: { "f:data": {} } }];
    const [{ changed }] = await incidentsAmong([
      ...workload("web", { ...FROM_CONFIG, status: { startTime: ago(300) } }),
      make("v1 ConfigMap", "web", {}, { managedFields, creationTimestamp }),
    ]);
    return changed?.lines;
  };
  t.deepEqual(await changedBy(600), [
    "configmap/web was written 10m ago by kubectl-edit, before the start of pod/web-5d8f-x7k2p",
  ]);
  t.is(await changedBy(80_000), undefined);
  t.is(await changedBy(600, ago(600)), undefined);
});
