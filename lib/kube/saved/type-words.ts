// Saved objects come without discovery, which is where kubectl learns short names.

import { field } from "../../json/json.ts";
import { type KubeObject, splitApiVersion } from "../../json/object.ts";

/** By group and kind: Kubernetes' own, and those of projects whose CRDs are seldom saved with their objects. */
const SHORT_NAMES: Record<string, string> = {
  "/ComponentStatus": "cs",
  "/ConfigMap": "cm",
  "/Endpoints": "ep endpoints",
  "/Event": "ev",
  "/LimitRange": "limits",
  "/Namespace": "ns",
  "/Node": "no",
  "/PersistentVolume": "pv",
  "/PersistentVolumeClaim": "pvc",
  "/Pod": "po all",
  "/ReplicationController": "rc all",
  "/ResourceQuota": "quota",
  "/Service": "svc all",
  "/ServiceAccount": "sa",
  "apiextensions.k8s.io/CustomResourceDefinition": "crd crds",
  "apps/DaemonSet": "ds all",
  "apps/Deployment": "deploy all",
  "apps/ReplicaSet": "rs all",
  "apps/StatefulSet": "sts all",
  "autoscaling/HorizontalPodAutoscaler": "hpa all",
  "batch/CronJob": "cj all",
  "batch/Job": "all",
  "certificates.k8s.io/CertificateSigningRequest": "csr",
  "events.k8s.io/Event": "ev",
  "networking.k8s.io/IPAddress": "ip",
  "networking.k8s.io/Ingress": "ing",
  "networking.k8s.io/NetworkPolicy": "netpol",
  "policy/PodDisruptionBudget": "pdb",
  "scheduling.k8s.io/PriorityClass": "pc",
  "storage.k8s.io/StorageClass": "sc",
  "storage.k8s.io/VolumeAttributesClass": "vac",
  "argoproj.io/Application": "app apps",
  "argoproj.io/Rollout": "ro",
  "cert-manager.io/Certificate": "cert certs",
  "helm.toolkit.fluxcd.io/HelmRelease": "hr",
  "kustomize.toolkit.fluxcd.io/Kustomization": "ks",
  "source.toolkit.fluxcd.io/GitRepository": "gitrepo",
};

/** The short names and categories of an object's type, with what the CRDs among `objects` declare. */
export function typeWordsAmong(objects: KubeObject[]): (object: KubeObject) => unknown[] {
  const words = new Map<string, unknown[]>(
    Object.entries(SHORT_NAMES).map(([type, all]) => [type, all.split(" ")]),
  );
  for (const { kind, spec } of objects) {
    if (kind !== "CustomResourceDefinition") continue;
    const declared = ["plural", "singular", "shortNames", "categories"].flatMap((name) =>
      field(spec, "names", name),
    );
    words.set(`${field(spec, "group")}/${field(spec, "names", "kind")}`, declared);
  }
  return ({ apiVersion, kind }) => words.get(`${splitApiVersion(apiVersion).group}/${kind}`) ?? [];
}
