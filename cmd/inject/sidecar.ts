// The sidecar's container, and the volumes that it needs.
import { sha256 } from "../../lib/diff/hash.ts";
import { field, type JsonObject } from "../../lib/diff/json.ts";
import type { Injection } from "./options.ts";
import { allContainers, type Container, type PodSpec } from "./pod-spec.ts";
import { DEFAULT_RESOURCES, sidecarResources } from "./resources.ts";
import { printRules } from "./rules.ts";

export const SIDECAR = "reconcile-sidecar";
export const RULES_KEY = "rules.yaml";
export const SOCKET_MOUNT = { name: `${SIDECAR}-socket`, mountPath: "/var/run/reconcile-sidecar" };
export const ADDRESS = {
  name: "RECONCILE_SIDECAR_ADDRESS",
  value: `unix:${SOCKET_MOUNT.mountPath}/api.sock`,
};

const DATA_MOUNT = { name: `${SIDECAR}-data`, mountPath: "/var/lib/reconcile-sidecar" };
const RULES_MOUNT = { name: `${SIDECAR}-rules`, mountPath: "/etc/reconcile-sidecar", readOnly: true };
const TOKEN_MOUNT = {
  name: `${SIDECAR}-token`,
  mountPath: "/var/run/secrets/kubernetes.io/serviceaccount",
  readOnly: true,
};
export const VOLUME_NAMES = [DATA_MOUNT, RULES_MOUNT, TOKEN_MOUNT, SOCKET_MOUNT].map(({ name }) => name);

const API_PORT = 9876;
const METRICS_PORT = 9877;
// A port's name has at most 15 characters.
const METRICS_PORT_NAME = "reconcile-prom";
/** The user of the image. */
const USER = 65532;
const DEFAULT_GRACE_SECONDS = 120;

/** The name of the ConfigMap, of the Role for records, and of a ServiceAccount where one is made. */
export function companionName(operator: string): string {
  return `${SIDECAR}-${operator}`;
}

/** Under hostNetwork, loopback is open to everything on the node. */
export function usesSocket(pod: PodSpec, { flags }: Injection): boolean {
  const taken = portsOf(pod).includes(API_PORT) || flags.metricsPort === String(API_PORT);
  return Boolean(flags.socket || pod.hostNetwork || taken);
}

export function sidecarContainer(pod: PodSpec, injection: Injection): Container {
  const port = metricsPort(pod, injection);
  const socket = usesSocket(pod, injection);
  const resources = sidecarResources(pod, injection.flags.memory);
  return {
    name: SIDECAR,
    image: injection.flags.image,
    restartPolicy: "Always",
    args: [
      ...trackingArgs(injection),
      `--data-dir=${DATA_MOUNT.mountPath}`,
      ...(socket ? [`--listen=${ADDRESS.value}`] : []),
      ...(port ? [`--metrics-listen=:${port}`] : []),
      ...gracePeriodArgs(pod),
    ],
    env: [
      { name: "POD_NAME", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } },
      // The rules are read once, so a change to them has to roll the pods.
      { name: "RULES_CHECKSUM", value: `sha256:${sha256(printRules(injection.tracked)).slice(0, 16)}` },
      ...apiServerOverrides(pod),
    ],
    ...(port && {
      ports: [{ name: METRICS_PORT_NAME, containerPort: port }],
      // A restart makes the whole pod unready for a moment, so only three minutes of silence cause one.
      livenessProbe: {
        httpGet: { path: "/healthz", port: METRICS_PORT_NAME },
        periodSeconds: 30,
        timeoutSeconds: 10,
        failureThreshold: 6,
      },
    }),
    ...(resources && { resources }),
    securityContext: {
      runAsNonRoot: true,
      // Otherwise the user is left to the image, or to a platform that assigns one.
      ...(field(pod, "securityContext", "runAsUser") === 0 && { runAsUser: USER }),
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ["ALL"] },
      seccompProfile: { type: "RuntimeDefault" },
    },
    volumeMounts: [DATA_MOUNT, RULES_MOUNT, TOKEN_MOUNT, ...(socket ? [SOCKET_MOUNT] : [])],
  };
}

export function sidecarVolumes(pod: PodSpec, injection: Injection): (JsonObject & { name: string })[] {
  const { flags, operator } = injection;
  // Its own token, because the pod, or a ServiceAccount that we cannot see, may turn the automatic one off.
  const sources: JsonObject[] = [
    { serviceAccountToken: { path: "token" } },
    { configMap: { name: "kube-root-ca.crt", items: [{ key: "ca.crt", path: "ca.crt" }] } },
    { downwardAPI: { items: [{ path: "namespace", fieldRef: { fieldPath: "metadata.namespace" } }] } },
  ];
  return [
    { name: DATA_MOUNT.name, emptyDir: { sizeLimit: flags.disk ?? DEFAULT_RESOURCES.disk } },
    { name: RULES_MOUNT.name, configMap: { name: companionName(operator) } },
    { name: TOKEN_MOUNT.name, projected: { sources } },
    ...(usesSocket(pod, injection) ? [{ name: SOCKET_MOUNT.name, emptyDir: { sizeLimit: "1Mi" } }] : []),
  ];
}

function trackingArgs({ operator, watchNamespaces, flags }: Injection): string[] {
  return [
    `--operator=${operator}`,
    `--config=${RULES_MOUNT.mountPath}/${RULES_KEY}`,
    ...watchNamespaces.map((namespace) => `--watch-namespace=${namespace}`),
    ...(flags.selector ? [`--selector=${flags.selector}`] : []),
    ...(flags.status ? [`--status=${flags.status}`] : []),
  ];
}

/** An old leader may go on applying for as long as its pod takes to end. */
function gracePeriodArgs({ terminationGracePeriodSeconds }: PodSpec): string[] {
  const seconds = (terminationGracePeriodSeconds ?? 0) + 60;
  return seconds > DEFAULT_GRACE_SECONDS ? [`--grace-period=${seconds}s`] : [];
}

/** Operators that run before the pod network does are told the API server's real address. */
function apiServerOverrides({ containers }: PodSpec): NonNullable<Container["env"]> {
  const variables = containers.flatMap(({ env }) => env ?? []);
  return ["KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT"].flatMap(
    (wanted) => variables.find(({ name }) => name === wanted) ?? [],
  );
}

function metricsPort(pod: PodSpec, { flags }: Injection): number | undefined {
  // On the node's network a port would be open beyond the cluster, and two replicas would compete for it.
  if (flags.metricsPort === "off" || (pod.hostNetwork && !flags.metricsPort)) return undefined;
  const taken = portsOf(pod);
  let port = Number(flags.metricsPort ?? METRICS_PORT);
  if (flags.metricsPort && taken.includes(port)) {
    throw new Error(`--metrics-port: the pod already uses port ${port}; choose another`);
  }
  while (taken.includes(port)) port++;
  return port;
}

function portsOf(pod: PodSpec): number[] {
  return allContainers(pod).flatMap(({ ports }) => (ports ?? []).map(({ containerPort }) => containerPort));
}
