// The sidecar's container, and the volumes that it needs.
import type { V1Container, V1EnvVar, V1PodSpec, V1Volume, V1VolumeProjection } from "@kubernetes/client-node";
import { sha256 } from "../../lib/diff/hash.ts";
import type { Injection } from "./options.ts";
import { allContainers } from "./pod-spec.ts";
import { DEFAULT_RESOURCES, parseQuantity, sidecarResources } from "./resources.ts";
import { printRules } from "./rules.ts";

export const SIDECAR = "reconcile-sidecar";
export const RULES_KEY = "rules.yaml";
export const SOCKET_MOUNT = { name: `${SIDECAR}-socket`, mountPath: "/var/run/reconcile-sidecar" };
const API_PORT = 9876;
export const ADDRESS_VARIABLE = "RECONCILE_SIDECAR_ADDRESS";
export const SOCKET_ADDRESS = `unix:${SOCKET_MOUNT.mountPath}/api.sock`;
export const LOOPBACK_ADDRESS = `127.0.0.1:${API_PORT}`;

const DATA_MOUNT = { name: `${SIDECAR}-data`, mountPath: "/var/lib/reconcile-sidecar" };
const RULES_MOUNT = { name: `${SIDECAR}-rules`, mountPath: "/etc/reconcile-sidecar", readOnly: true };
const TOKEN_MOUNT = {
  name: `${SIDECAR}-token`,
  mountPath: "/var/run/secrets/kubernetes.io/serviceaccount",
  readOnly: true,
};
export const VOLUME_NAMES = [DATA_MOUNT, RULES_MOUNT, TOKEN_MOUNT, SOCKET_MOUNT].map(({ name }) => name);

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
export function usesSocket(pod: V1PodSpec, { flags }: Injection): boolean {
  const taken = portsOf(pod).includes(API_PORT) || flags.metricsPort === String(API_PORT);
  return Boolean(flags.socket || pod.hostNetwork || taken);
}

export function sidecarContainer(pod: V1PodSpec, injection: Injection): V1Container {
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
      ...(socket ? [`--listen=${SOCKET_ADDRESS}`] : []),
      ...(port ? [`--metrics-listen=:${port}`] : []),
      ...gracePeriodArgs(pod),
      ...cacheSizeArgs(injection),
    ],
    env: [
      { name: "POD_NAME", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } },
      // The rules are read once, so a change to them has to roll the pods.
      { name: "RULES_CHECKSUM", value: `sha256:${sha256(printRules(injection.tracked)).slice(0, 16)}` },
      ...apiServerOverrides(pod),
    ],
    ...(port && {
      ports: [{ name: METRICS_PORT_NAME, containerPort: port }],
      // A restart makes the whole pod unready for a moment, so the probe must fail for three minutes first.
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
      ...(pod.securityContext?.runAsUser === 0 && { runAsUser: USER }),
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ["ALL"] },
      ...(needsSeccompProfile(pod) && { seccompProfile: { type: "RuntimeDefault" } }),
    },
    volumeMounts: [DATA_MOUNT, RULES_MOUNT, TOKEN_MOUNT, ...(socket ? [SOCKET_MOUNT] : [])],
  };
}

export function sidecarVolumes(pod: V1PodSpec, injection: Injection): V1Volume[] {
  const { flags, operator } = injection;
  // Its own token, because the pod, or a ServiceAccount that we cannot see, may turn the automatic one off.
  const sources: V1VolumeProjection[] = [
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

/**
 * The restricted Pod Security standard demands a profile, and OpenShift's `anyuid` refuses any.
 * So the sidecar inherits the pod's, and names one only where the pod's containers name theirs.
 */
function needsSeccompProfile(pod: V1PodSpec): boolean {
  const confined = ({ securityContext }: V1Container): boolean =>
    (securityContext?.seccompProfile?.type ?? "Unconfined") !== "Unconfined";
  return !pod.securityContext?.seccompProfile && allContainers(pod).some(confined);
}

function trackingArgs({ operator, watchNamespaces, flags }: Injection): string[] {
  return [
    `--operator=${operator}`,
    `--config=${RULES_MOUNT.mountPath}/${RULES_KEY}`,
    ...watchNamespaces.map((namespace) => `--watch-namespace=${namespace}`),
    ...(flags.selector ? [`--selector=${flags.selector}`] : []),
    ...(flags.status ? [`--status=${flags.status}`] : []),
    ...(flags.rollout ? [`--rollout=${flags.rollout}`] : []),
  ];
}

/** Half of the volume, as with the defaults, which leaves room for SQLite's journal. */
function cacheSizeArgs({ flags: { disk } }: Injection): string[] {
  return disk ? [`--cache-size=${Math.floor(parseQuantity(disk) / 2 / 2 ** 20)}Mi`] : [];
}

/** An old leader may go on applying for as long as its pod takes to end. */
function gracePeriodArgs({ terminationGracePeriodSeconds }: V1PodSpec): string[] {
  const seconds = (terminationGracePeriodSeconds ?? 0) + 60;
  return seconds > DEFAULT_GRACE_SECONDS ? [`--grace-period=${seconds}s`] : [];
}

/** An operator that starts before the pod network, such as a CNI's, is given the API server's address. So is its sidecar. */
function apiServerOverrides({ containers }: V1PodSpec): V1EnvVar[] {
  const variables = containers.flatMap(({ env }) => env ?? []);
  return ["KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT"].flatMap(
    (wanted) => variables.find(({ name }) => name === wanted) ?? [],
  );
}

function metricsPort(pod: V1PodSpec, { flags }: Injection): number | undefined {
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

function portsOf(pod: V1PodSpec): number[] {
  return allContainers(pod).flatMap(({ ports }) => (ports ?? []).map(({ containerPort }) => containerPort));
}
