// Small objects for tests of causes. Times are in seconds before RECORDED_AT.
import { RECORDED_AT } from "./recorded.ts";

export const ago = (seconds: number) => new Date(RECORDED_AT - seconds * 1000).toISOString();

/** `type` is `apiVersion Kind`. */
export function make(type: string, name: string, rest = {}, metadata = {}) {
  const [apiVersion, kind] = type.split(" ");
  const base = {
    name,
    namespace: "shop",
    uid: `${kind}-${name}`,
    generation: 1,
    creationTimestamp: ago(3600),
  };
  return { apiVersion, kind, metadata: { ...base, ...metadata }, ...rest };
}

export const CLUSTER_WIDE = { namespace: undefined };

export function ownedBy({ apiVersion, kind, metadata: { name, uid } }) {
  return { ownerReferences: [{ apiVersion, kind, name, uid, controller: true }] };
}

export function event({ kind, metadata: { name, namespace } }, reason: string, message: string, more = {}) {
  const involvedObject = { kind, name, namespace };
  const rest = { type: "Warning", involvedObject, reason, message, count: 9, lastTimestamp: ago(1), ...more };
  return make("v1 Event", `${name}.${reason}`, rest, { namespace });
}

const RUNNING = { state: { running: { startedAt: ago(300) } } };

export const CRASHING = {
  ready: false,
  restartCount: 5,
  state: { waiting: { reason: "CrashLoopBackOff" } },
  lastState: { terminated: { exitCode: 1, reason: "Error", startedAt: ago(40), finishedAt: ago(30) } },
};

export const waiting = (reason, message) => ({ ready: false, state: { waiting: { reason, message } } });

/** A pod with one container, `app`. It is ready unless `state`, the container's status, says otherwise. */
export function pod(
  name: string,
  { container = {}, state = {}, spec = {}, status = {}, metadata = {} } = {},
) {
  const containerStatus = { name: "app", ready: true, restartCount: 0, ...RUNNING, ...state };
  const ready = {
    type: "Ready",
    status: containerStatus.ready ? "True" : "False",
    lastTransitionTime: ago(300),
  };
  return make(
    "v1 Pod",
    name,
    {
      spec: { nodeName: "one", containers: [{ name: "app", image: "shop:1", ...container }], ...spec },
      status: { phase: "Running", conditions: [ready], containerStatuses: [containerStatus], ...status },
    },
    metadata,
  );
}

/** A Deployment, its ReplicaSet and, unless it is scaled to 0, one pod. */
export function workload(name: string, { replicas = 1, namespace = "shop", metadata = {}, ...ofPod } = {}) {
  const labels = { app: name };
  const podOf = (more = {}) =>
    pod(`${name}-5d8f-x7k2p`, { ...ofPod, metadata: { namespace, labels, ...more } });
  const ready = replicas > 0 && podOf().status.conditions[0]?.status === "True" ? 1 : 0;
  const body = {
    spec: {
      replicas,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: podOf().spec },
    },
    status: {
      observedGeneration: 1,
      replicas,
      updatedReplicas: replicas,
      readyReplicas: ready,
      availableReplicas: ready,
    },
  };
  const deployment = make("apps/v1 Deployment", name, body, { namespace, ...metadata });
  const replicaSet = make("apps/v1 ReplicaSet", `${name}-5d8f`, body, {
    namespace,
    labels,
    ...ownedBy(deployment),
  });
  return [deployment, replicaSet, ...(replicas > 0 ? [podOf(ownedBy(replicaSet))] : [])];
}

export function node(name: string, { ready = "True", spec = {}, labels = {} } = {}) {
  const conditions = [{ type: "Ready", status: ready, message: "the kubelet says so" }];
  const status = { conditions, allocatable: { cpu: "2", memory: "4Gi" } };
  return make("v1 Node", name, { spec, status }, { ...CLUSTER_WIDE, labels });
}

export function service(name: string, spec = {}, metadata = {}) {
  const usual = { selector: { app: name }, ports: [{ port: 80, targetPort: 8080 }] };
  return make("v1 Service", name, { spec: { ...usual, ...spec } }, metadata);
}
