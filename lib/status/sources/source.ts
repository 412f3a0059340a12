// An object whose own status cannot tell whether it is up to date: a Flux object, which applies whatever its source
// has fetched; a Certificate, which says only "Issuing" while its issuer is missing; and a claim, which says only
// "Pending" whether its StorageClass is missing or waits for a pod.
import { field } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { isUnassigned } from "../profiles/built-in.ts";
import { foundObject, groupKind, type Lookup, type Reference } from "../related.ts";
import { text, timeOf, trueCondition } from "../signals.ts";

const FLUX_SOURCES = "source.toolkit.fluxcd.io";
export const KUSTOMIZATION = "kustomize.toolkit.fluxcd.io/Kustomization";
export const HELM_RELEASE = "helm.toolkit.fluxcd.io/HelmRelease";
export const CLAIM = "/PersistentVolumeClaim";
const HELM_CHART = `${FLUX_SOURCES}/HelmChart`;

export const FLUX_CONSUMERS = [KUSTOMIZATION, HELM_RELEASE, HELM_CHART];

/** The object that must be read too, to know this one's state. */
export function sourceOf(object: KubeObject): Reference | undefined {
  if (groupKind(object) === CLAIM && isUnassigned(object)) {
    const name = text(object.spec, "storageClassName") ?? "";
    // No `field`: it is immutable, so advice must not say to correct it.
    return { from: object, kinds: ["StorageClass"], group: "storage.k8s.io", name };
  }
  if (groupKind(object) !== "cert-manager.io/Certificate") return fluxSourceOf(object);
  if (!trueCondition(object, "Issuing")) return undefined;
  const group = text(object.spec, "issuerRef", "group") ?? "cert-manager.io";
  return referenceAt(object, "issuerRef", group, "Issuer");
}

export function fluxSourceOf(from: KubeObject): Reference | undefined {
  const type = groupKind(from);
  if (type === KUSTOMIZATION || type === HELM_CHART) return referenceAt(from, "sourceRef", FLUX_SOURCES);
  if (type !== HELM_RELEASE) return undefined;
  if (field(from.spec, "chartRef")) return referenceAt(from, "chartRef", FLUX_SOURCES);
  // helm-controller makes a HelmChart from `spec.chart`.
  const [namespace, name] = text(from.status, "helmChart")?.split("/") ?? [];
  return name
    ? { from, kinds: ["HelmChart"], group: FLUX_SOURCES, namespace, name, field: "spec.chart" }
    : undefined;
}

type Revisions = {
  /** What the source has, and since when. */
  fetched?: string;
  fetchedAt?: number;
  /** The last that the object tried, and the last that it applied, spelt as `fetched` is where they are the same. */
  attempted?: string;
  applied?: string;
};

/** Compares as each Flux controller does when it decides whether a source has changed. */
export function revisionsOf(object: KubeObject, source?: KubeObject): Revisions {
  const fetched = text(source?.status, "artifact", "revision");
  const latest = { fetched, fetchedAt: timeOf(text(source?.status, "artifact", "lastUpdateTime")) };
  const status = (key: string): string | undefined => text(object.status, key);
  if (groupKind(object) === KUSTOMIZATION) {
    return { ...latest, attempted: status("lastAttemptedRevision"), applied: status("lastAppliedRevision") };
  }
  // A chart from an OCIRepository or an ExternalArtifact is known by its digest, and the source writes `TAG@DIGEST`.
  const digest = status("lastAttemptedRevisionDigest");
  const attempted =
    digest && source && source.kind !== "HelmChart"
      ? fetched?.endsWith(digest)
        ? fetched
        : digest
      : (status("observedSourceArtifactRevision") ?? status("lastAttemptedRevision"));
  return { ...latest, attempted, applied: trueCondition(object, "Ready") && attempted };
}

/** Short, and undefined for an object that has no Flux source. */
export function appliedRevisionOf(object: KubeObject, source?: Lookup): string | undefined {
  const applied = fluxSourceOf(object) && revisionsOf(object, foundObject(source)).applied;
  return applied && shortRevision(applied);
}

/** `main@sha1:1b556b7`: as long a hash as Git shows. */
export function shortRevision(revision: string): string {
  return revision.replace(/\b([\da-f]{7})[\da-f]{33,}$/, "$1");
}

function referenceAt(
  from: KubeObject,
  key: string,
  group: string,
  defaultKind?: string,
): Reference | undefined {
  const [kind = defaultKind, name, namespace] = ["kind", "name", "namespace"].map((part) =>
    text(from.spec, key, part),
  );
  return kind && name ? { from, kinds: [kind], group, namespace, name, field: `spec.${key}` } : undefined;
}
