// What the place of a file says, in the layouts of the tools that collect a cluster's state.

import { sep } from "node:path";
import type { KubeObject } from "../../json/object.ts";
import type { LogName } from "./logs.ts";

const LOG_PATHS = [
  // `oc adm must-gather` and `oc adm inspect`. "insecure" is a second try, without checking the kubelet's certificate.
  /(?:^|\/)namespaces\/(?<namespace>[^/]+)\/pods\/(?<pod>[^/]+)\/(?<container>[^/]+)\/[^/]+\/logs\/(?:current|(?<previous>previous))(?:\.insecure)?\.log$/,
  // Troubleshoot's support bundle.
  /(?:^|\/)pods\/logs\/(?<namespace>[^/]+)\/(?<pod>[^/]+)\/(?<container>[^/]+?)(?<previous>-previous)?(?<!-logs-errors)\.log$/,
];

/** Older support bundles leave `apiVersion` and `kind` out of the files with these names, or in these folders. */
const BUNDLE_TYPES = new Map([
  ["cronjobs", "batch/v1 CronJob"],
  ["custom-resource-definitions", "apiextensions.k8s.io/v1 CustomResourceDefinition"],
  ["deployments", "apps/v1 Deployment"],
  ["events", "v1 Event"],
  ["ingress", "networking.k8s.io/v1 Ingress"],
  ["jobs", "batch/v1 Job"],
  ["limitranges", "v1 LimitRange"],
  ["namespaces", "v1 Namespace"],
  ["nodes", "v1 Node"],
  ["pods", "v1 Pod"],
  ["pvcs", "v1 PersistentVolumeClaim"],
  ["pvs", "v1 PersistentVolume"],
  ["replicasets", "apps/v1 ReplicaSet"],
  ["services", "v1 Service"],
  ["statefulsets", "apps/v1 StatefulSet"],
  ["storage-classes", "storage.k8s.io/v1 StorageClass"],
]);

/** For the objects in this file that do not say what they are. */
export function impliedTypeOf(path: string): Pick<KubeObject, "apiVersion" | "kind"> | undefined {
  const [, name = ""] = /(?:^|\/)cluster-resources\/([\w-]+)(?:\/[^/]+)?\.json$/.exec(slashed(path)) ?? [];
  const [apiVersion, kind] = BUNDLE_TYPES.get(name)?.split(" ") ?? [];
  return apiVersion && kind ? { apiVersion, kind } : undefined;
}

/** Troubleshoot saves each pod that it ran itself, and that pod's Events, with no kind. */
export function mayBeCollectors(path: string): boolean {
  return /(?:^|\/)([^/]+)\/\1(?:-events)?\.json$/.test(slashed(path));
}

/** For a file that holds one container's log. */
export function logNameOf(path: string): LogName | undefined {
  const { namespace, pod, container, previous } =
    LOG_PATHS.map((pattern) => pattern.exec(slashed(path))?.groups).find(Boolean) ?? {};
  return container ? { namespace, pod, container, previous: previous !== undefined } : undefined;
}

/** Velero can keep an object at each API version, and marks the one that `kubectl get` would show. */
export function isPreferredVersion(path: string): boolean {
  return path.includes(`-preferredversion${sep}`);
}

function slashed(path: string): string {
  return path.replaceAll(sep, "/");
}
