import { field } from "../../lib/diff/json.ts";
import type { KubeObject } from "../../lib/diff/object.ts";
import { resourceName } from "../../lib/kube/resource.ts";
import type { Injection } from "./options.ts";
import { accountOf, podOf } from "./pod-spec.ts";
import { companionName } from "./sidecar.ts";
import { describe } from "./workload.ts";

/** The choices that `inject` made for the user, who should hear of them before applying the result. */
export function notesOn(workload: KubeObject, injection: Injection, objects: KubeObject[]): string[] {
  const { operator, namespace, watchNamespaces, tracked, flags } = injection;
  const pod = podOf(workload);
  const notes = [];
  if (!workload.metadata.namespace) {
    notes.push(
      `${describe(workload)} names no namespace, so it is put in "${namespace}"; -n chooses another`,
    );
  }
  if (accountOf(pod) === "default") {
    const bindings = objects.filter((object) => bindsDefault(object, namespace)).map(describe);
    notes.push(
      `${describe(workload)} ran as the ServiceAccount "default", which other pods share, and now runs as a new one, "${companionName(operator)}". Give it the rights and pull secrets that the operator had through "default"${bindings.length > 0 ? `, as from ${bindings.join(", ")}` : ""}`,
    );
  }
  if (watchNamespaces.length === 0) {
    notes.push(
      `the operator's account may now read ${tracked.map(resourceName).join(", ")} in the whole cluster; --watch-namespace narrows that`,
    );
  }
  const guessed = tracked.filter(({ namespaced }) => namespaced === undefined).map(resourceName);
  if (watchNamespaces.length > 0 && guessed.length > 0) {
    notes.push(`${guessed.join(", ")}: taken to be namespaced; if it is cluster-scoped, add its CRD with -f`);
  }
  if (pod.hostNetwork && !flags.metricsPort) {
    notes.push(
      "under hostNetwork the sidecar opens no port, so it has no metrics; --metrics-port opens one on the node",
    );
  }
  return notes;
}

function bindsDefault(object: KubeObject, namespace: string): boolean {
  const subjects = field(object, "subjects");
  return (
    Array.isArray(subjects) &&
    subjects.some(
      (subject) =>
        field(subject, "kind") === "ServiceAccount" &&
        field(subject, "name") === "default" &&
        (field(subject, "namespace") ?? object.metadata.namespace ?? namespace) === namespace,
    )
  );
}
