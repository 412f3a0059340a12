// What to do about a root cause: a command, or advice that ends in one where that is safe to paste.
import { isPaused } from "../../api/annotations.ts";
import { field } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { formatPath } from "../../json/path.ts";
import { profileOf } from "../../status/profiles/catalogue.ts";
import { pausePatch } from "../../status/profiles/pause.ts";
import { groupKind, type ObjectId, stubOf } from "../../status/related.ts";
import { condition, finalizersOf, text } from "../../status/signals.ts";
import { KUSTOMIZATION } from "../../status/sources/source.ts";
import { kubectl, listed, objectName, quoted } from "../../text/words.ts";
import { quotedPaths } from "./messages.ts";
import { containerFault } from "./pod.ts";
import type { Cause } from "./tree.ts";

const WORKLOADS = /^(apps\/(Deployment|StatefulSet|DaemonSet)|batch\/(Cron)?Job|argoproj\.io\/Rollout)$/;

/** `chain` ends at the root cause. Undefined where nothing better is known than to look at that object. */
export function adviceFor(chain: Cause[]): string | undefined {
  const root = chain.at(-1);
  if (!root?.problem) return undefined;
  const { id, object = stubOf(id), problem, namedBy } = root;
  const place = namedBy && `${quoted(namedBy.field)} of ${nameOf(namedBy.id)}`;
  switch (problem.code) {
    case "Absent":
      return `create the ${quoted(id.kind)} ${quoted(id.name)}${id.namespace ? ` in ${quoted(id.namespace)}` : ""}${place ? `, or correct ${place}` : ""}`;
    case "Quota":
      return `change what is asked for, or the quota: ${kubectl("edit", object)}`;
    case "Cycle":
      return `remove ${quoted(id.name)} from ${place}`;
    case "Holding":
      return `stop ${nameOf(id)}, and whatever would start it again`;
    case "Paused":
      return resumeCommand(object);
    case "Deleting":
      return finalizerAdvice(object, chain.length > 1);
    default:
      return (
        problem.action ??
        containerAdvice(chain, object) ??
        manifestAdvice(object) ??
        specAdvice(object, problem.message)
      );
  }
}

export function resumeCommand(object: KubeObject, profile = profileOf(object)): string | undefined {
  const hasSwitch = pausePatch(object, false, profile) || isPaused(object.metadata.annotations);
  return hasSwitch ? kubectl("reconcile resume", object) : undefined;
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

function containerAdvice(chain: Cause[], pod: KubeObject): string | undefined {
  const { code, container = "" } = containerFault(pod) ?? {};
  const workload = chain.find(({ id }) => WORKLOADS.test(groupKind(id))) ?? chain.at(-1);
  const place = `container ${quoted(container)} in ${workload ? nameOf(workload.id) : "its Pod"}`;
  if (code === "Crashing") return kubectl("logs", pod, `--container=${container}`, "--previous");
  if (code === "Exited") return kubectl("logs", pod, `--container=${container}`);
  if (code === "OutOfMemory") return `raise the memory limit of ${place}, or have it use less`;
  if (code === "ImagePull") return `correct the image of ${place}, or its access to the registry`;
  return undefined;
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
  // Flux would undo an edit in the cluster.
  const applier = object.metadata.labels?.["kustomize.toolkit.fluxcd.io/name"];
  return applier
    ? `${check}, in the manifest of ${quoted(objectName(object))} that ${quoted(`kustomization/${applier}`)} applies`
    : `${check}: ${kubectl("edit", object)}`;
}

function nameOf(id: ObjectId): string {
  return quoted(objectName(stubOf(id)));
}
