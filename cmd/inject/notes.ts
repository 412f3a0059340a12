import { field } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { resourceName } from "../../lib/kube/resource.ts";
import { listOf } from "../../lib/status/signals.ts";
import { objectName, quoted } from "../../lib/text/words.ts";
import { note } from "../output/print.ts";
import { companionSelector } from "./companions.ts";
import type { Injection } from "./options.ts";
import { accountOf, podOf } from "./pod-spec.ts";
import { companionName } from "./sidecar.ts";

const COMPANION_TYPES = "serviceaccounts,configmaps,roles,rolebindings,clusterroles,clusterrolebindings";

/** The choices that `inject` made for the user, who should hear of them before applying the result. */
export function notesOn(workload: KubeObject, injection: Injection, objects: KubeObject[]): string[] {
  const { operator, namespace, flags } = injection;
  const pod = podOf(workload);
  const notes = [];
  if (!workload.metadata.namespace) {
    notes.push(
      `${objectName(workload)} names no namespace, so it is put in "${namespace}"; -n chooses another`,
    );
  }
  if (accountOf(pod) === "default") {
    const bindings = objects
      .filter((object) => bindsDefault(object, namespace))
      .map((each) => objectName(each));
    notes.push(
      `${objectName(workload)} ran as the ServiceAccount "default", which other pods share, and now runs as a new one, "${companionName(operator)}". Give it the rights and pull secrets that the operator had through "default"${bindings.length > 0 ? `, as from ${bindings.join(", ")}` : ""}`,
    );
  }
  notes.push(...scopeNotes(injection, "the operator's"));
  if (pod.hostNetwork && !flags.metricsPort) {
    notes.push(
      "under hostNetwork the sidecar opens no port, so it has no metrics; --metrics-port opens one on the node",
    );
  }
  return notes;
}

/** `whose` names the ServiceAccount that gets the rights. */
export function scopeNotes({ watchNamespaces, tracked }: Injection, whose: string): string[] {
  const notes = [];
  if (watchNamespaces.length === 0) {
    notes.push(
      `${whose} account may now read ${tracked.map(resourceName).join(", ")} in the whole cluster; --watch-namespace narrows that`,
    );
  }
  const guessed = tracked.filter(({ namespaced }) => namespaced === undefined).map(resourceName);
  if (watchNamespaces.length > 0 && guessed.length > 0) {
    notes.push(`${guessed.join(", ")}: taken to be namespaced; if it is cluster-scoped, add its CRD with -f`);
  }
  return notes;
}

export function removalNote(workload: KubeObject, operator: string): string {
  const command = deleteCommand(operator, workload.metadata.namespace ?? "", COMPANION_TYPES);
  return `applying this deletes nothing. Once ${objectName(workload)} has rolled out: ${command}`;
}

export function standaloneRemovalNote(operator: string, namespace: string): string {
  const command = deleteCommand(operator, namespace, `deployments,${COMPANION_TYPES}`);
  return `a standalone sidecar leaves nothing to apply. To delete it and keep its records: ${command}`;
}

function deleteCommand(operator: string, namespace: string, types: string): string {
  return `kubectl delete -A -l ${quoted(companionSelector(operator, namespace))} ${types}`;
}

export function printNotes(notes: string[]): void {
  for (const text of notes) note(`note: ${text}`);
}

function bindsDefault(object: KubeObject, namespace: string): boolean {
  return listOf(field(object, "subjects")).some(
    (subject) =>
      field(subject, "kind") === "ServiceAccount" &&
      field(subject, "name") === "default" &&
      (field(subject, "namespace") ?? object.metadata.namespace ?? namespace) === namespace,
  );
}
