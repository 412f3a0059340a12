// Why a pod has no node.
import test from "ava";
import { ago, CLUSTER_WIDE, make, node, pod } from "./objects.ts";
import { incidentsAmong } from "./triaged.ts";

function unschedulable(counts, spec = {}, container = {}) {
  const message = `0/2 nodes are available: ${counts}. preemption: 0/2 nodes are available: no.`;
  const conditions = [{ type: "PodScheduled", status: "False", reason: "Unschedulable", message }];
  const status = { phase: "Pending", conditions, containerStatuses: [] };
  return pod("web", { container, spec: { nodeName: undefined, ...spec }, status });
}
const tainted = (key, value) => ({ spec: { taints: [{ key, value, effect: "NoSchedule" }] } });
const CONTROL_PLANE = node("head", tainted("node-role.kubernetes.io/control-plane"));
const UNMATCHED = "1 node(s) didn't match Pod's node affinity/selector";
const term = { matchExpressions: [{ key: "zone", operator: "In", values: ["b", "c"] }] };
const nodeAffinity = { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [term] } };

for (const [cause, pending, worker] of [
  [
    /requests 64 cpu, and the largest node has 2 \(/,
    unschedulable("1 Insufficient cpu", {}, { resources: { requests: { cpu: "64" } } }),
    {},
  ],
  [
    /requests 3Gi memory, and the largest node has 4Gi, of which other pods/,
    unschedulable("1 Insufficient memory", {}, { resources: { requests: { memory: "3072Mi" } } }),
    {},
  ],
  [
    /nodeSelector disk=ssd, and nodes have disk=hdd/,
    unschedulable(UNMATCHED, { nodeSelector: { disk: "ssd" } }),
    { labels: { disk: "hdd" } },
  ],
  [
    /node affinity zone in \(b,c\)/,
    unschedulable(UNMATCHED, { affinity: { nodeAffinity } }),
    { labels: { zone: "a" } },
  ],
  [
    /does not tolerate the taint gpu=yes \(/,
    unschedulable("2 node(s) had untolerated taint(s)"),
    tainted("gpu", "yes"),
  ],
  [
    /^node\/one: it is cordoned/,
    unschedulable("1 node(s) were unschedulable"),
    { spec: { unschedulable: true } },
  ],
  [
    /^node\/one: the kubelet/,
    unschedulable("2 node(s) had untolerated taint(s)"),
    { ready: "Unknown", ...tainted("node.kubernetes.io/unreachable") },
  ],
]) {
  test(`an unschedulable pod's cause matches ${cause}`, async (t) => {
    const incidents = await incidentsAmong([pending, CONTROL_PLANE, node("one", worker)]);
    t.is(incidents.length, 1);
    t.regex(incidents[0].cause, cause);
  });
}

for (const [reason, volume] of [
  ["has 1Gi of the 5Gi asked for", { capacity: { storage: "1Gi" } }],
  ["lacks access mode ReadWriteMany", { accessModes: ["ReadWriteOnce"] }],
  ["is of class slow", { storageClassName: "slow" }],
  ["is reserved (claim other)", { claimRef: { name: "other" } }],
]) {
  test(`an unbound claim is followed to the volume that ${reason}`, async (t) => {
    const accessModes = ["ReadWriteMany"];
    const spec = { accessModes, resources: { requests: { storage: "5Gi" } } };
    const incidents = await incidentsAmong([
      unschedulable("pod has unbound immediate PersistentVolumeClaims", {
        volumes: [{ persistentVolumeClaim: { claimName: "data" } }],
      }),
      make("v1 PersistentVolumeClaim", "data", { spec, status: { phase: "Pending" } }),
      make(
        "v1 PersistentVolume",
        "disk",
        { spec: { accessModes, capacity: { storage: "9Gi" }, ...volume }, status: { phase: "Available" } },
        CLUSTER_WIDE,
      ),
    ]);
    t.deepEqual(
      incidents.map(({ rows }) => rows),
      [["persistentvolumeclaim/data", "pod/web"]],
    );
    t.true(incidents[0].cause.endsWith(`: disk ${reason}`));
  });
}

test("pods that no scheduler has looked at are one incident, once it has had time", async (t) => {
  const unseen = (name, age) =>
    make("v1 Pod", name, { spec: {}, status: { phase: "Pending" } }, { creationTimestamp: ago(age) });
  t.deepEqual(await incidentsAmong([unseen("a", 5)]), []);
  const incidents = await incidentsAmong([unseen("a", 60), unseen("b", 90)]);
  t.deepEqual(
    incidents.map(({ rows }) => rows),
    [["pod/a", "pod/b"]],
  );
  t.regex(incidents[0].cause, /no scheduler has looked at it/);
});
