// Deployments under the real kube-controller-manager. The test plays the kubelet.
import { setTimeout as sleep } from "node:timers/promises";
import test from "ava";
import { healthOf } from "../../lib/status/health.ts";
import { infer } from "../../lib/status/profiles/inference.ts";
import { running } from "../cmd/running.ts";
import { stage } from "../cmd/screens/stage.ts";
import { type ControlPlane, startControlPlane } from "../harness/control-plane.ts";
import { eventually } from "../harness/eventually.ts";

const DEPLOYMENT = {
  group: "apps",
  version: "v1",
  kind: "Deployment",
  plural: "deployments",
  namespaced: true,
};
const POD = { group: "", version: "v1", kind: "Pod", plural: "pods", namespaced: true };

let cluster: ControlPlane;
test.before(async () => {
  cluster = await startControlPlane({
    controllers: ["deployment", "replicaset", "horizontalpodautoscaling", "serviceaccount"],
  });
});
test.after.always(() => cluster?.stop());

const template = (image) => ({
  metadata: { labels: { app: "web" } },
  spec: { containers: [{ name: "web", image }] },
});

async function deployed(t, namespace, replicas) {
  const s = await stage(t, cluster, namespace, DEPLOYMENT);
  const strategy = { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } };
  await s.create("web", {
    replicas,
    strategy,
    selector: { matchLabels: { app: "web" } },
    template: template("web:1"),
  });
  const setPodsReady = async (status) => {
    const items = await cluster.client.list(POD, { namespace });
    for (const pod of items.filter((each) => each.status.conditions?.[0].status !== status)) {
      const body = { status: { phase: "Running", conditions: [{ type: "Ready", status }] } };
      await cluster.client
        .patch(POD, { namespace, name: pod.metadata.name }, body, { type: "merge", subresource: "status" })
        .catch((error) => {
          if (error.status !== 404) throw error;
        });
    }
  };
  const judged = async () => {
    const object = await s.get("web");
    const { verdict, behind } = infer(object);
    return `${behind ? "behind" : verdict} ${healthOf(object).health}`;
  };
  const rollOut = (paceMs = 0) =>
    eventually(
      async () => {
        await sleep(paceMs);
        await setPodsReady("True");
        return (await judged()) === "applied Healthy";
      },
      { timeoutMs: 120_000 },
    );
  await rollOut();
  return { ...s, setPodsReady, judged, rollOut };
}

test("undo takes back a rollout that does not finish, and keeps an autoscaler's replicas", async (t) => {
  const s = await deployed(t, "undo", 1);
  await s.sidecar({ track: ["deployments.apps"] });
  const history = (pattern) =>
    eventually(async () => pattern.test((await s.run("history deploy/web")).stdout));
  await history(/applied/);
  await s.edit("web", { template: template("web:absent") });
  await history(/web:absent/);
  const undo = running(s.run("undo deployment/web --wait"));
  await undo.says(/web:absent.*web:1.*rolled back to generation 1\n/s);
  await s.rollOut();
  t.like(await undo.done, { exitCode: 0 });
  await history(/reverts generation 2/);

  await s.edit("web", { template: template("web:absent") });
  await s.patch("web", { spec: { replicas: 2 } }, "kube-controller-manager", "scale");
  await s.run("undo deployment/web");
  const { spec } = await s.get("web");
  t.deepEqual([spec.replicas, spec.template.spec.containers[0].image], [2, "web:1"]);
});

test("pods that crash after a rollout leave it applied and Degraded", async (t) => {
  const s = await deployed(t, "crash", 3);
  await s.edit("web", { template: template("web:2") });
  await s.rollOut();
  await s.setPodsReady("False");
  await eventually(async () => !(await s.get("web")).status.availableReplicas);
  t.is(await s.judged(), "applied Degraded");
});

for (const subresource of [undefined, "scale"]) {
  test(`a scale-up through ${subresource ?? "the spec"} is not applied until its pods run`, async (t) => {
    const s = await deployed(t, `up-${subresource ?? "spec"}`, 1);
    await s.patch("web", { spec: { replicas: 3 } }, "kubectl", subresource);
    await eventually(async () => (await s.get("web")).status.updatedReplicas === 3);
    t.is(await s.judged(), "working Progressing");
    await s.rollOut();
  });
}

test("an ordinary rollout is no loop", async (t) => {
  const s = await deployed(t, "rollout", 15);
  const summary = s.run("watch deployment/web --summary 20s");
  await s.edit("web", { template: template("web:2") });
  await s.rollOut(1000);
  const { stdout, stderr } = await summary;
  t.is(stdout, "");
  t.regex(stderr, /^No loop or fight: \d\d+ writes/);
});

test("a fight with the autoscaler is found", async (t) => {
  const s = await deployed(t, "autoscaled", 1);
  await cluster.kubectl(["autoscale", "deployment/web", "--min=3", "--max=5", "-n", "autoscaled"]);
  let done = false;
  const summary = s.run("watch deployment/web --summary 70s -o json").finally(() => {
    done = true;
  });
  for (; !done; await sleep(1000)) await s.edit("web", { replicas: 1 }, "argocd-controller");
  t.like(JSON.parse((await summary).stdout).items, [
    {
      looksLike: "a fight",
      paths: [{ path: "spec.replicas", writers: ["argocd-controller", "kube-controller-manager"] }],
    },
  ]);
});
