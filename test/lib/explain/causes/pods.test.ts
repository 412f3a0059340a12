// Why a pod does not run.

import test from "ava";
import { SavedLogs } from "../../../../lib/kube/saved/logs.ts";
import { ago, CRASHING, event, make, node, ownedBy, pod, waiting, workload } from "./objects.ts";
import { incidentsAmong } from "./triaged.ts";

const UNREADY = { ready: false };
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

test("an outage comes before a failure that other pods still cover", async (t) => {
  const [partial, outage] = ["a", "b"].map((name) => workload(name, { state: CRASHING }));
  partial[0].status = { ...partial[0].status, readyReplicas: 1 };
  const incidents = await incidentsAmong([...partial, ...outage]);
  t.deepEqual(
    incidents.flatMap(({ rows }) => rows),
    ["deployment/b", "deployment/a"],
  );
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
