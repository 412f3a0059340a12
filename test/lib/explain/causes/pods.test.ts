// Why a pod does not run.
import test from "ava";
import { logTail, tellingLine } from "../../../../lib/explain/causes/log-line.ts";
import { SavedLogs } from "../../../../lib/kube/saved/logs.ts";
import { ago, CLUSTER_WIDE, CRASHING, event, make, node, ownedBy, pod, workload } from "./objects.ts";
import { incidentsAmong } from "./triaged.ts";

const UNREADY = { ready: false };
const waiting = (reason, message) => ({ ready: false, state: { waiting: { reason, message } } });
const CREATING = { state: waiting("ContainerCreating"), status: { phase: "Pending" } };
const ports = [{ containerPort: 8080 }];
const exited = (exit) => ({
  ...CRASHING,
  lastState: { terminated: { ...CRASHING.lastState.terminated, ...exit } },
});
const probed = (probe, port) => ({ ports, [`${probe}Probe`]: { httpGet: { path: "/up", port } } });
const KILL = ["Killing", "Container app failed liveness probe, will be restarted", { type: "Normal" }];
const REFUSED = ["Unhealthy", "Liveness probe failed: connection refused"];

/** Each has a workload's settings, its pod's Events, the cause and the next step. */
const CASES = {
  "a liveness probe asks another port": [
    { container: probed("liveness", 9090), state: exited({ exitCode: 2 }) },
    [REFUSED, KILL],
    /killed by its liveness probe \(GET :9090\/up\).*connection refused.*declares only port 8080/,
    /^correct the port of the liveness probe of container app in deployment\/web$/,
  ],
  "a liveness probe kills a container that is ready between two kills": [
    {
      container: probed("liveness", 8080),
      state: { restartCount: 2, lastState: exited({ exitCode: 0 }).lastState },
    },
    [REFUSED, KILL],
    /killed by its liveness probe/,
    /more than 30s/,
  ],
  "a container fails its liveness probe once, and crashes by itself": [
    { container: probed("liveness", 8080), state: CRASHING },
    [[...REFUSED, { count: 1 }]],
    /exited with code 1/,
    /^kubectl logs .* --container=app --previous$/,
  ],
  "a readiness probe keeps failing": [
    { container: probed("readiness", 8080), state: UNREADY },
    [["Unhealthy", "Readiness probe failed: HTTP probe failed with statuscode: 404"]],
    /fails its readiness probe \(GET :8080\/up\).*404/,
    /^correct the path/,
  ],
  "the command is not in the image": [
    {
      state: exited({
        exitCode: 128,
        reason: "StartError",
        message: 'runc create failed: exec: "/srv": no such file: unknown',
      }),
    },
    [],
    /restarts: exec: "\/srv": no such file$/,
    /^correct the command or the image/,
  ],
  "it leaves a termination message": [
    { state: exited({ message: "no licence\n" }) },
    [],
    /: no licence$/,
    /logs/,
  ],
  "it runs out of memory": [
    {
      container: { resources: { limits: { memory: "8Mi" } } },
      state: exited({ exitCode: 137, reason: "OOMKilled" }),
    },
    [REFUSED],
    /OOMKilled.*its memory limit is 8Mi/,
    /^raise the memory limit/,
  ],
  "an older kubelet gives the registry's refusal only in an Event": [
    { state: waiting("ImagePullBackOff", 'Back-off pulling image "shop:1"') },
    [["Failed", 'Failed to pull image "shop:1": failed to resolve reference "shop:1": 401 Unauthorized']],
    /for shop:1: 401 Unauthorized; the pod has no imagePullSecrets/,
    /^add imagePullSecrets/,
  ],
  "a mount fails again and again, for less than five minutes": [
    { ...CREATING },
    [
      ["FailedMount", "mount.nfs: access denied", { count: 4 }],
      ["MissingClusterDNS", "no DNS"],
    ],
    /FailedMount: mount.nfs: access denied/,
    /describe/,
  ],
  "an init container does not end": [
    {
      state: waiting("PodInitializing"),
      status: {
        phase: "Pending",
        initContainerStatuses: [{ name: "wait", state: { running: { startedAt: ago(200) } } }],
      },
    },
    [["MissingClusterDNS", "no DNS"]],
    /init container wait is still running after 3m/,
    /--container=wait$/,
  ],
};

for (const [when, [settings, events, cause, next]] of Object.entries(CASES)) {
  test(`the cause is found when ${when}`, async (t) => {
    const objects = workload("web", settings);
    const incidents = await incidentsAmong([
      ...objects,
      ...events.map((words) => event(objects[2], ...words)),
    ]);
    t.deepEqual(
      incidents.map(({ rows }) => rows),
      [["deployment/web"]],
    );
    t.regex(incidents[0].cause, cause);
    t.regex(incidents[0].next, next);
  });
}

test("a pod that has only just started is no problem, though its probe has failed", async (t) => {
  const state = { ready: false, state: { running: { startedAt: ago(20) } } };
  const starting = pod("web", { container: probed("readiness", 8080), state });
  starting.status.conditions[0].lastTransitionTime = ago(20);
  t.deepEqual(
    await incidentsAmong([starting, event(starting, "Unhealthy", "Readiness probe failed: refused")]),
    [],
  );
});

test("a warning is a cause only if pods that are ready do not have it too", async (t) => {
  const [stuck, ready] = [pod("stuck", CREATING), pod("ready")];
  stuck.status.conditions[0].lastTransitionTime = ago(100);
  const warn = (about) => event(about, "PolicyViolation", "no limits are set");
  t.regex((await incidentsAmong([stuck, ready, warn(stuck)]))[0].cause, /PolicyViolation/);
  t.deepEqual(await incidentsAmong([stuck, ready, warn(stuck), warn(ready)]), []);
});

test("evictions that repeat are a problem while the newest pod is ready, and one is not", async (t) => {
  const objects = workload("web");
  const conditions = [{ type: "Ready", status: "False", lastTransitionTime: ago(60) }];
  const status = {
    phase: "Failed",
    reason: "Evicted",
    message: 'Usage of EmptyDir volume "tmp" exceeds the limit',
    conditions,
  };
  const [a, b] = ["a", "b"].map((name) => pod(name, { status, metadata: ownedBy(objects[1]) }));
  t.deepEqual(await incidentsAmong([...objects, a]), []);
  t.like(await incidentsAmong([...objects, a, b]), [
    { health: "Degraded", next: "write less to volume tmp, or raise its sizeLimit in deployment/web" },
  ]);
});

test("a missing key is shown beside the keys that the ConfigMap has", async (t) => {
  const state = waiting("CreateContainerConfigError", "couldn't find key URL in ConfigMap shop/cfg");
  const config = make("v1 ConfigMap", "cfg", { data: { DB_URL: "x", MODE: "y" } });
  const [{ cause }] = await incidentsAmong([...workload("web", { state }), config]);
  t.is(cause, "configmap/cfg: it has no key URL; it has DB_URL and MODE");
});

test("nobody is sent to a log that is empty", async (t) => {
  const objects = workload("web", { state: CRASHING });
  const logs = new SavedLogs();
  logs.add({ namespace: "shop", pod: objects[2].metadata.name, container: "app" }, "");
  t.regex((await incidentsAmong(objects, { logs }))[0].next, /^its log is empty, so check the command/);
});

const database = make("db.example.com/v1 Database", "db", { status: { phase: "Ready" } });
for (const [place, metadata, ...others] of [
  ["the spec of database/db, from which its operator makes it", ownedBy(database), database],
  [
    "the manifest of deployment/web that kustomization/apps applies",
    { labels: { "kustomize.toolkit.fluxcd.io/name": "apps" } },
  ],
  [
    "deployment/web, through the values of the Helm release shop",
    { annotations: { "meta.helm.sh/release-name": "shop" } },
  ],
]) {
  test(`an edit is advised in ${place}`, async (t) => {
    const [{ next }] = await incidentsAmong([
      ...workload("web", { state: waiting("ErrImagePull"), metadata }),
      ...others,
    ]);
    t.is(next, `correct the image of container app in ${place}`);
  });
}

test("a StatefulSet's broken pod is to be deleted only once the template has moved on", async (t) => {
  const set = make("apps/v1 StatefulSet", "db", {
    status: { observedGeneration: 1, replicas: 1, updateRevision: "good" },
  });
  const nextFor = async (hash) => {
    const metadata = { ...ownedBy(set), labels: { "controller-revision-hash": hash } };
    return (await incidentsAmong([set, pod("db-0", { state: waiting("ErrImagePull"), metadata })]))[0].next;
  };
  t.regex(await nextFor("bad"), /: kubectl delete pod\/db-0 -n shop$/);
  t.regex(await nextFor("good"), /^correct the image/);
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

test("a dead node is one incident, and comes before a crash elsewhere", async (t) => {
  const stranded = ["a", "b", "c"].flatMap((name) => workload(name, { state: UNREADY }));
  const crashing = workload("other", { state: CRASHING, spec: { nodeName: "two" } });
  const incidents = await incidentsAmong([
    ...crashing,
    ...stranded,
    node("one", { ready: "Unknown" }),
    node("two"),
  ]);
  t.deepEqual(
    incidents.map(({ rows }) => rows),
    [["node/one", "deployment/a", "deployment/b", "deployment/c"], ["deployment/other"]],
  );
});

for (const [language, log, line] of [
  [
    "Go",
    "starting\npanic: assignment to entry in nil map\n\ngoroutine 1 [running]:\nmain.main()\n\t/src/main.go:9 +0x2c\nexit status 2",
    "panic: assignment to entry in nil map",
  ],
  [
    "Python",
    "Traceback (most recent call last):\n  File \"app.py\", line 1\n    url = os.environ['URL']\nKeyError: 'URL'",
    "KeyError: 'URL'",
  ],
  [
    "Java",
    "ERROR Application run failed\nCaused by: a.B: cannot open\n\tat a.B(B.java:1)\nCaused by: java.net.UnknownHostException: db\n\t... 9 more",
    "Caused by: java.net.UnknownHostException: db",
  ],
  [
    "Node",
    "Error: listen EADDRINUSE: address already in use :::80\n    at Server.listen (node:net:1)\n  code: 'EADDRINUSE',\n}\n\nNode.js v22.1.0",
    "Error: listen EADDRINUSE: address already in use :::80",
  ],
  [
    "JSON",
    '{"level":"warn","msg":"retry: connection refused"}\n{"level":"error","msg":"setup","error":"no disk"}\n{"level":"info","msg":"bye"}',
    "ERROR setup: no disk",
  ],
  ["colours", "\u001b[31mFATAL\u001b[0m no licence\r\nshutting down\r\n", "FATAL no licence"],
  ["plain words", "starting\nwaiting for db:5432\n", "waiting for db:5432"],
]) {
  test(`the telling line is found in a log with ${language}`, (t) => t.is(tellingLine(logTail(log)), line));
}

test("an outage comes before a failure that other pods still cover", async (t) => {
  const [partial, outage] = ["a", "b"].map((name) => workload(name, { state: CRASHING }));
  partial[0].status = { ...partial[0].status, readyReplicas: 1 };
  const incidents = await incidentsAmong([...partial, ...outage]);
  t.deepEqual(
    incidents.flatMap(({ rows }) => rows),
    ["deployment/b", "deployment/a"],
  );
});

test("the edit before a failure is shown, and undo is offered unless an operator would overwrite it", async (t) => {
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

test("a node that can make no sandbox is one incident, and one workload's own failure stays apart", async (t) => {
  const failing = (name, namespace, why) => {
    const objects = workload(name, { ...CREATING, namespace });
    const message = `Failed to create pod sandbox "${Buffer.from(name).toString("hex").repeat(16)}" for ${objects[2].metadata.name}_${namespace}: ${why}`;
    return [...objects, event(objects[2], "FailedCreatePodSandBox", message, { source: { host: "one" } })];
  };
  const incidents = await incidentsAmong([
    ...failing("web", "shop", "no IP addresses available"),
    ...failing("db", "shop", "no IP addresses available"),
    ...failing("mail", "office", "no IP addresses available"),
    ...failing("safe", "shop", "no runtime for gvisor is configured"),
  ]);
  t.deepEqual(
    incidents.map(({ rows }) => rows.length),
    [3, 1],
  );
  t.regex(incidents[0].next, /kubectl describe node\/one$/);
});
