// What to do about a root cause: a command, or advice that ends in one where that is safe to paste.

import { field } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { formatPath } from "../../json/path.ts";
import { isOutdated } from "../../status/pod-origin.ts";
import { groupKind, type ObjectId, stubOf } from "../../status/related.ts";
import { condition, finalizersOf, integer, text } from "../../status/signals.ts";
import { KUSTOMIZATION } from "../../status/sources/source.ts";
import { whatEndsPause } from "../../status/switches/advice.ts";
import { switchesOf } from "../../status/switches/catalogue.ts";
import { kubectl, listed, objectName, quoted } from "../../text/words.ts";
import { quotedPaths } from "./messages.ts";
import type { Cause } from "./tree.ts";

const WORKLOADS =
  /^(apps\/(Deployment|StatefulSet|DaemonSet|ReplicaSet)|batch\/(Cron)?Job|argoproj\.io\/Rollout)$/;

/** The last object of a chain, with what was read of it besides. */
export type Root = {
  cause: Cause;
  /** The object that asks for it, if it does not exist. */
  asker?: KubeObject;
  /** Its owner or the asker's, then that one's, and so on. */
  owners: KubeObject[];
  /** Absent where no log was read. It has no `line` if it was empty. */
  log?: { container: string; previous: boolean; line?: string };
};

/** Undefined where nothing better is known than to look at the object. */
export function adviceFor(root: Root, { withName }: { withName: boolean }): string | undefined {
  const { id, object = stubOf(id), problem, namedBy } = root.cause;
  if (!problem) return undefined;
  const place = namedBy
    ? `${quoted(namedBy.field)} of ${nameOf(namedBy.id)}`
    : root.asker && `that name in ${placeToEdit(root.asker, root.owners)}`;
  switch (problem.code) {
    case "Absent":
      if (id.kind === "StorageClass" && root.asker?.kind === "PersistentVolumeClaim")
        return `create the StorageClass ${quoted(id.name)}, or make ${quoted(objectName(root.asker))} anew with another, as a claim's class cannot be changed`;
      return `create the ${quoted(id.kind)} ${quoted(id.name)}${id.namespace ? ` in ${quoted(id.namespace)}` : ""}${place ? `, or correct ${place}` : ""}`;
    case "Quota":
      return `change what is asked for, or the quota: ${kubectl("edit", object)}`;
    case "Cycle":
      return `remove ${quoted(id.name)} from ${place}`;
    case "Holding":
      return `stop ${nameOf(id)}, and whatever would start it again`;
    case "Paused":
      return whatEndsPause(object, switchesOf(object));
    case "Deleting":
      return finalizerAdvice(object, withName);
    default:
      return (
        supersededAdvice(object, root.owners[0]) ??
        problem.action ??
        (problem.correct && `${problem.correct} in ${placeToEdit(object, root.owners)}`) ??
        logAdvice(object, root) ??
        refusalAdvice(object, root) ??
        nodeAdvice(object) ??
        manifestAdvice(object) ??
        specAdvice(object, problem.message)
      );
  }
}

/** The field managers that added a finalizer. */
export function finalizerOwners(
  { metadata: { managedFields = [] } }: KubeObject,
  finalizer: string,
): string[] {
  return managedFields
    .filter(({ fieldsV1 }) => field(fieldsV1, "f:metadata", "f:finalizers", `v:${JSON.stringify(finalizer)}`))
    .flatMap(({ manager }) => manager ?? []);
}

export function finalizerAdvice(object: KubeObject, withName = false): string | undefined {
  const [first] = finalizersOf(object);
  if (!first) return undefined;
  // Whoever added it with kubectl expects some controller to remove it.
  const owner = finalizerOwners(object, first).find((manager) => !manager.startsWith("kubectl"));
  const from = withName ? ` from ${quoted(objectName(object))}` : "";
  return `see why ${owner ? quoted(owner) : "its controller"} has not removed ${quoted(first)}${from}, as removing it by hand skips its clean-up`;
}

/** A StatefulSet waits for a broken pod to be ready before it replaces it, even once its template has been put right. */
function supersededAdvice(pod: KubeObject, owner: KubeObject | undefined): string | undefined {
  if (!owner || groupKind(owner) !== "apps/StatefulSet" || pod.kind !== "Pod") return undefined;
  const partition = integer(field(owner.spec, "updateStrategy", "rollingUpdate", "partition")) ?? 0;
  const ordinal = Number(pod.metadata.name?.split("-").at(-1));
  if (!isOutdated(pod, owner) || ordinal < partition) return undefined;
  return `the template has changed since, but a StatefulSet does not replace a pod that is not ready: ${kubectl("delete", pod)}`;
}

/** An edit lasts only where the object comes from: its highest owner, or what applies that. */
function placeToEdit(object: KubeObject, owners: KubeObject[]): string {
  // A static pod is owned by its Node.
  const top = owners.findLast(({ kind }) => kind !== "Node") ?? object;
  const name = quoted(objectName(top));
  const { labels = {}, annotations = {} } = top.metadata;
  const kustomization = labels["kustomize.toolkit.fluxcd.io/name"];
  const release = labels["helm.toolkit.fluxcd.io/name"];
  const application = annotations["argocd.argoproj.io/tracking-id"]?.split(":")[0];
  const chart = annotations["meta.helm.sh/release-name"];
  if (kustomization)
    return `the manifest of ${name} that ${quoted(`kustomization/${kustomization}`)} applies`;
  if (release) return `${name}, through the values of ${quoted(`helmrelease/${release}`)}`;
  if (application) return `the manifest of ${name} that ${quoted(`application/${application}`)} applies`;
  if (chart) return `${name}, through the values of the Helm release ${quoted(chart)}`;
  if (groupKind(top) === "batch/Job") return `a new Job, as the pods of ${name} cannot be edited`;
  return top === object || WORKLOADS.test(groupKind(top))
    ? name
    : `the spec of ${name}, from which its operator makes it`;
}

function logAdvice(pod: KubeObject, { cause: { problem }, owners, log }: Root): string | undefined {
  const wanted = log ?? problem?.log;
  if (!wanted) return undefined;
  if (log && log.line === undefined)
    return `its log is empty, so check the command and the settings of container ${quoted(log.container)} in ${placeToEdit(pod, owners)}`;
  return kubectl("logs", pod, `--container=${wanted.container}`, ...(wanted.previous ? ["--previous"] : []));
}

/** Admission has refused a workload's pods. */
function refusalAdvice(workload: KubeObject, { cause: { problem }, owners }: Root): string | undefined {
  const message = WORKLOADS.test(groupKind(workload)) ? (problem?.message ?? "") : "";
  if (!/is forbidden: (?!User )|is invalid: |denied (the )?request/.test(message)) return undefined;
  const what = /violates PodSecurity/.test(message) ? "the securityContext" : "what the refusal names";
  return `correct ${what} in ${placeToEdit(workload, owners)}`;
}

function nodeAdvice(object: KubeObject): string | undefined {
  if (groupKind(object) !== "/Node" || condition(object, "Ready")?.status !== "Unknown") return undefined;
  return `see that the machine is up, and that its kubelet runs and reaches the API server: ${kubectl("describe", object)}`;
}

/** The fault is in what the Kustomization applies, and not in the Kustomization. */
function manifestAdvice(object: KubeObject): string | undefined {
  if (groupKind(object) !== KUSTOMIZATION || condition(object, "Ready")?.reason !== "BuildFailed")
    return undefined;
  const path = quoted(text(object.spec, "path") ?? "./");
  return `correct the manifests under ${path} in its source, then: ${kubectl("reconcile trigger", object, "--with-source", "--wait")}`;
}

function specAdvice(object: KubeObject, message: string): string | undefined {
  // A child's spec is its owner's to write, and Flux's apply errors are about the manifests.
  const isApplyError =
    groupKind(object) === KUSTOMIZATION && condition(object, "Ready")?.reason !== "ArtifactFailed";
  if (object.metadata.ownerReferences?.length || isApplyError) return undefined;
  const paths = quotedPaths(object, message).map((path) => quoted(formatPath(path)));
  if (paths.length === 0) return undefined;
  const check = `check ${listed(paths)}, which the error quotes`;
  const place = placeToEdit(object, []);
  return place === quoted(objectName(object))
    ? `${check}: ${kubectl("edit", object)}`
    : `${check}, in ${place}`;
}

function nameOf(id: ObjectId): string {
  return quoted(objectName(stubOf(id)));
}
