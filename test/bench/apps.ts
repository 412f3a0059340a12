// A big cluster's objects, as JSON text. An app is a Deployment, its Service, two ReplicaSets and six pods, with the
// fields and `managedFields` that real controllers write: about 5 KB for a pod.
import { sha256 } from "../../lib/diff/hash.ts";
import { isObject } from "../../lib/json/json.ts";

export const OBJECTS_IN_AN_APP = 10;
export const INCIDENTS = 20;
export const NAMESPACES = 10;
const PODS = 6;
const TIME = "2026-01-01T00:00:00Z";

export const APP_TYPES = [
  { apiVersion: "v1", kind: "Pod", plural: "pods", perApp: PODS },
  { apiVersion: "v1", kind: "Service", plural: "services", perApp: 1 },
  { apiVersion: "apps/v1", kind: "ReplicaSet", plural: "replicasets", perApp: 2 },
  { apiVersion: "apps/v1", kind: "Deployment", plural: "deployments", perApp: 1 },
] as const;
export type AppType = (typeof APP_TYPES)[number];

const labels = { app: "<app>", "app.kubernetes.io/part-of": "shop", team: "<namespace>" };
const probe = {
  httpGet: { path: "/healthz", port: 8080, scheme: "HTTP" },
  periodSeconds: 10,
  timeoutSeconds: 1,
};
const podSpec = {
  containers: [
    {
      name: "app",
      image: "registry.example.com/<app>:1.4.2",
      imagePullPolicy: "IfNotPresent",
      ports: [{ name: "http", containerPort: 8080, protocol: "TCP" }],
      env: ["LOG_LEVEL", "UPSTREAM", "REGION", "CACHE_SIZE"].map((name) => ({
        name,
        value: `<app>-${name}`,
      })),
      resources: { requests: { cpu: "100m", memory: "128Mi" }, limits: { memory: "256Mi" } },
      readinessProbe: probe,
      livenessProbe: probe,
      terminationMessagePath: "/dev/termination-log",
      terminationMessagePolicy: "File",
    },
  ],
  dnsPolicy: "ClusterFirst",
  restartPolicy: "Always",
  schedulerName: "default-scheduler",
  terminationGracePeriodSeconds: 30,
};

function condition(type: string, holds: boolean, reason?: string): object {
  return { type, status: holds ? "True" : "False", reason, lastTransitionTime: "<time>" };
}

function fieldsOf(value: unknown): object {
  if (Array.isArray(value))
    return Object.fromEntries(value.map((item, at) => [`k:{"name":"${at}"}`, fieldsOf(item)]));
  if (!isObject(value)) return {};
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [`f:${key}`, fieldsOf(child)]));
}

function template({ apiVersion, kind }: AppType, broken: boolean): string {
  const own = kind === "Pod" || kind === "ReplicaSet" ? { ...labels, "pod-template-hash": "<hash>" } : labels;
  const ready = broken ? PODS - 1 : PODS;
  const workload = { selector: { matchLabels: own }, template: { metadata: { labels: own }, spec: podSpec } };
  const counts = { observedGeneration: 2, replicas: PODS, readyReplicas: ready, availableReplicas: ready };
  const container = {
    name: "app",
    image: "registry.example.com/<app>:1.4.2",
    imageID: "registry.example.com/<app>@sha256:<digest>",
    containerID: "containerd://<digest>",
    ready: !broken,
    restartCount: broken ? 7 : 0,
    state: broken ? { waiting: { reason: "CrashLoopBackOff" } } : { running: { startedAt: "<time>" } },
    lastState: broken ? { terminated: { exitCode: 1, reason: "Error", finishedAt: "<time>" } } : {},
  };
  const parts = {
    Pod: {
      spec: { ...podSpec, nodeName: "<node>", serviceAccountName: "default" },
      status: {
        phase: "Running",
        conditions: [
          ...["PodReadyToStartContainers", "Initialized", "PodScheduled"].map((type) =>
            condition(type, true),
          ),
          ...["Ready", "ContainersReady"].map((type) => condition(type, !broken)),
        ],
        containerStatuses: [container],
        qosClass: "Burstable",
        startTime: "<time>",
      },
    },
    Service: {
      spec: {
        clusterIP: "None",
        selector: labels,
        ports: [{ port: 80, targetPort: "http", protocol: "TCP" }],
      },
      status: { loadBalancer: {} },
    },
    ReplicaSet: { spec: { ...workload, replicas: PODS }, status: counts },
    Deployment: {
      spec: { ...workload, replicas: PODS },
      status: {
        ...counts,
        updatedReplicas: PODS,
        conditions: [
          condition("Available", true, "MinimumReplicasAvailable"),
          condition("Progressing", true, "NewReplicaSetAvailable"),
        ],
      },
    },
  }[kind];
  const owner = { Pod: ["ReplicaSet", "<app>-<hash>"], ReplicaSet: ["Deployment", "<app>"] }[kind as string];
  const metadata = {
    name: "<name>",
    namespace: "<namespace>",
    uid: "<uid>",
    generation: kind === "Service" ? undefined : kind === "Pod" ? 1 : 2,
    creationTimestamp: "<time>",
    labels: own,
    ownerReferences: owner && [
      { apiVersion: "apps/v1", kind: owner[0], name: owner[1], uid: "<owner>", controller: true },
    ],
  };
  const managedFields = Object.entries({
    "kube-controller-manager": { metadata, spec: parts.spec },
    kubelet: { status: parts.status },
  }).map(([manager, fields]) => ({
    manager,
    operation: "Update",
    apiVersion,
    time: "<time>",
    fieldsType: "FieldsV1",
    fieldsV1: fieldsOf(fields),
  }));
  return JSON.stringify({ apiVersion, kind, metadata: { ...metadata, managedFields }, ...parts });
}

const TEMPLATES = new Map(APP_TYPES.map((type) => [type, [template(type, false), template(type, true)]]));

function uidOf(name: string): string {
  return sha256(name).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");
}

/** The object at `index` in the list of its type. In each of `INCIDENTS` of the apps, one pod crashes. */
export function appObject(
  type: AppType,
  index: number,
  apps: number,
): { namespace: string; name: string; json: string } {
  const [number, nth] = [Math.floor(index / type.perApp), index % type.perApp];
  const app = `app-${String(number).padStart(5, "0")}`;
  const isOld = type.kind === "ReplicaSet" && nth > 0;
  const hash = sha256(`${app} ${isOld}`).slice(0, 10);
  const name = { Pod: `${app}-${hash}-${nth}`, ReplicaSet: `${app}-${hash}` }[type.kind as string] ?? app;
  const namespace = `team-${Math.floor((number * NAMESPACES) / apps)}`;
  const values: Record<string, string> = {
    app,
    hash,
    name,
    namespace,
    uid: uidOf(`${type.kind} ${name}`),
    owner: uidOf(type.kind === "Pod" ? `ReplicaSet ${app}-${hash}` : `Deployment ${app}`),
    digest: sha256(name),
    node: `node-${index % 997}`,
    time: new Date(Date.parse(TIME) + index * 1000).toISOString().replace(".000", ""),
  };
  const broken = nth === 0 && number % Math.ceil(apps / INCIDENTS) === 0;
  const json = (TEMPLATES.get(type)?.[Number(broken)] ?? "").replace(
    /<(\w+)>/g,
    (_, key) => values[key] ?? "",
  );
  return { namespace, name, json: isOld ? json.replace(/(eplicas":)\d+/g, "$10") : json };
}
