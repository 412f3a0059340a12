// An Argo Rollout holds its template as it was written. The API server adds defaults to the copy in a ReplicaSet.
import test from "ava";
import { explain } from "../../../../lib/explain/findings/explain.ts";
import { planTemplateUndo } from "../../../../lib/history/undo/from-workload.ts";
import { revisionsOf } from "../../../../lib/history/workloads/revisions.ts";
import { assess } from "../../../../lib/status/assess.ts";
import { CRASHING, make, ownedBy, pod } from "./objects.ts";
import { RECORDED_AT } from "./recorded.ts";
import { incidentsAmong } from "./triaged.ts";

const ABORTED = { phase: "Degraded", abort: true, message: "RolloutAborted: Rollout aborted update" };
const AT_GATE = {
  phase: "Paused",
  message: "CanaryPauseStep",
  pauseConditions: [{ reason: "CanaryPauseStep" }],
};

function rollout(status, before = { image: "web:1" }, after = { image: "web:2" }) {
  const written = (container) => ({ name: "app", ports: [{ containerPort: 80 }], ...container });
  const object = make("argoproj.io/v1alpha1 Rollout", "web", {
    spec: { template: { spec: { containers: [written(after)] } } },
    status: { observedGeneration: "1", stableRS: "h1", currentPodHash: "h2", ...status },
  });
  const sets = [before, after].map((container, index) => {
    const defaults = {
      imagePullPolicy: container.image.endsWith(":latest") ? "Always" : "IfNotPresent",
      ports: [{ containerPort: 80, protocol: "TCP" }],
    };
    const containers = [written({ ...defaults, ...container })];
    const spec = { replicas: 0, template: { spec: { containers, dnsPolicy: "ClusterFirst" } } };
    const metadata = {
      ...ownedBy(object),
      labels: { "rollouts-pod-template-hash": `h${index + 1}` },
      annotations: { "rollout.argoproj.io/revision": `${index + 1}` },
    };
    return make("apps/v1 ReplicaSet", `web-${index}`, { spec, status: { observedGeneration: 1 } }, metadata);
  });
  return [object, ...sets];
}

const undone = ([object, ...sets]) =>
  planTemplateUndo(assess({ object }, RECORDED_AT), revisionsOf(object, sets)).changes.map(({ path }) =>
    path.split(".").at(-1),
  );

test("undo of a Rollout writes none of its ReplicaSet's defaults", (t) => {
  t.deepEqual(undone(rollout(ABORTED)), ["image"]);
  t.deepEqual(undone(rollout(ABORTED, { image: "web:1", workingDir: "/srv" })), ["image", "workingDir"]);
});

test("undo keeps a pull policy that only the newer image has by default", (t) => {
  const objects = rollout(ABORTED, { image: "web:1", imagePullPolicy: "Always" }, { image: "web:latest" });
  t.deepEqual(undone(objects), ["image", "imagePullPolicy"]);
});

test("undo is offered for a Rollout that was aborted, and not for one at a gate", async (t) => {
  t.regex((await incidentsAmong(rollout(ABORTED)))[0].undo ?? "", /^to put back revision 1/);
  t.is((await incidentsAmong(rollout(AT_GATE)))[0].undo, undefined);
});

test("a workload with no sidecar is not said to have no history", (t) => {
  const missingRecord = { cause: "untracked", why: "no sidecar tracks it" };
  const item = assess({ object: rollout(ABORTED)[0], missingRecord }, RECORDED_AT);
  t.deepEqual(
    explain(item, { now: RECORDED_AT }).findings.find(({ name }) => name === "missingRecord").lines,
    ["no sidecar tracks it, so diff and history cover only its pod template"],
  );
});

test("a Rollout at a gate says where it waits, and how to promote it", async (t) => {
  const [object, ...sets] = rollout({ ...AT_GATE, currentStepIndex: 1 });
  object.spec.strategy = { canary: { steps: [{ setWeight: 50 }, { pause: {} }] } };
  const [{ cause, next, changed }] = await incidentsAmong([object, ...sets]);
  t.is(cause, "rollout/web: it waits at step 2 of 2 to be promoted, as its strategy asks");
  t.is(next, "run `kubectl argo rollouts promote web -n shop`, or abort it");
  t.regex(changed.heading, /^revision 2 of rollout\/web began to roll out/);
});

test("a Rollout that is Healthy again is not Suspended by the condition that it has yet to clear", (t) => {
  const [object] = rollout({ phase: "Healthy", conditions: [{ type: "Paused", status: "True" }] });
  t.is(assess({ object }, RECORDED_AT).assessment.health.health, "Healthy");
});

test("WHY gives the pod of a failed analysis, and then that the Rollout was aborted", async (t) => {
  const objects = rollout(ABORTED);
  const run = make(
    "argoproj.io/v1alpha1 AnalysisRun",
    "smoke",
    { status: { phase: "Failed" } },
    ownedBy(objects[0]),
  );
  const [{ why }] = await incidentsAmong([
    ...objects,
    run,
    pod("smoke", { state: CRASHING, metadata: ownedBy(run) }),
  ]);
  t.regex(why, /^pod\/smoke: container app .*; RolloutAborted: Rollout aborted update$/);
});
