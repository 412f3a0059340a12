import test from "ava";
import { type ControlPlane, startControlPlane } from "../harness/control-plane.ts";
import { eventually } from "../harness/eventually.ts";

let cluster: ControlPlane;
test.before(async () => {
  cluster = await startControlPlane({
    controllers: ["deployment", "replicaset", "resourcequota", "garbagecollector", "namespace"],
  });
});
test.after.always(() => cluster?.stop());

const POD = { group: "", version: "v1", kind: "Pod", plural: "pods", namespaced: true };

/** A namespace in which the real controllers work, and the test plays the kubelet. */
async function stage(namespace: string) {
  const kubectl = (words: string) => cluster.kubectl([...words.split(" "), "-n", namespace]);
  await kubectl(`create namespace ${namespace}`);
  const pods = (count: number) =>
    eventually(async () => {
      const found = await cluster.client.list(POD, { namespace });
      return found.length === count && found;
    });
  const patch = ({ metadata }, body: object, subresource?: string) =>
    cluster.client.patch(POD, metadata, body, { type: "merge", subresource });
  /** The explanation, once it has these causes. */
  const explained = (name: string, kinds: string, holds = (_) => true) =>
    eventually(async () => {
      const [item] = JSON.parse((await kubectl(`reconcile explain ${name} -o json`)).stdout).items;
      if (item.causes.map(({ kind }) => kind).join(" ") === kinds && holds(item)) return item;
      throw new Error(JSON.stringify(item, undefined, 1));
    });
  return { kubectl, pods, patch, explained };
}

function podStatus(ready: boolean, state: object) {
  const containerStatuses = [{ name: "web", image: "web:1", imageID: "", ready, restartCount: 0, state }];
  return {
    status: {
      phase: "Running",
      conditions: [{ type: "Ready", status: ready ? "True" : "False" }],
      containerStatuses,
    },
  };
}

test.serial(
  "a rollout may be waited for, and once its Pods crash it is Applied and Degraded by them",
  async (t) => {
    const { kubectl, pods, patch, explained } = await stage("outage");
    await kubectl("create deployment web --image=web:1 --replicas=3");
    const all = await pods(3);
    t.regex((await explained("deployment/web", "ReplicaSet Pod")).next, /^kubectl reconcile wait/);
    for (const pod of all) await patch(pod, podStatus(true, { running: {} }), "status");
    await explained("deployment/web", "", ({ state }) => state === "Applied");
    for (const pod of all)
      await patch(pod, podStatus(false, { waiting: { reason: "CrashLoopBackOff" } }), "status");
    const { verdict, next } = await explained("deployment/web", "ReplicaSet Pod", ({ verdict }) =>
      /Degraded.*and 2 more/.test(verdict),
    );
    t.regex(
      verdict,
      /^Applied \(inferred\), but Degraded for \d+s.* The cause is pod\/\S+ and 2 more: container web is in CrashLoopBackOff/,
    );
    t.regex(next, /^kubectl logs/);
  },
);

test.serial("a quota that keeps Pods from being created is the cause", async (t) => {
  const { kubectl, explained } = await stage("quota");
  await kubectl("create quota small --hard=pods=1");
  await kubectl("wait quota/small --for=jsonpath={.status.hard.pods}=1");
  await kubectl("create deployment web --image=web:1 --replicas=3");
  const { causes } = await explained("deployment/web", "ReplicaSet ResourceQuota");
  t.regex(causes.at(-1).message, /limited: pods=1/);
});

test.serial("a Pod's finalizer is what holds its Deployment, and then its namespace", async (t) => {
  const { kubectl, pods, patch, explained } = await stage("held");
  await kubectl("create deployment web --image=web:1");
  await patch((await pods(1))[0], { metadata: { finalizers: ["example.com/drain"] } });
  await kubectl("delete deployment web --cascade=foreground --wait=false");
  t.regex((await explained("deployment/web", "ReplicaSet Pod")).next, /example.com\/drain/);
  await kubectl("delete namespace held --wait=false");
  t.regex((await explained("namespace/held", "Pod")).next, /example.com\/drain/);
});
