// Who puts back a field that is edited in the cluster: a tool that applies manifests from a source, or an owner.

import { writersOf } from "../diff/writers.ts";
import type { KubeObject } from "../json/object.ts";
import { listed } from "../text/words.ts";

const TOOLS = new Map([
  ["kustomize-controller", "Flux"],
  ["helm-controller", "Flux"],
  ["argocd-controller", "Argo CD"],
  ["argocd-application-controller", "Argo CD"],
  ["helm", "Helm"],
]);

export function isApplier(manager: string): boolean {
  return TOOLS.has(manager);
}

/** A clause, if the object has a controlling owner. */
export function controlledByOwner({ metadata }: KubeObject): string[] {
  return (metadata.ownerReferences ?? [])
    .filter(({ controller }) => controller === true)
    .map(
      ({ kind, name }) =>
        `the ${kind} ${name} controls it and may set it back at once, so change that instead`,
    );
}

/** A clause for each tool that owns some of these paths, alone or with other managers. */
export function ownedBySource({ metadata }: KubeObject, paths: string[]): string[] {
  return [...new Set(TOOLS.values())].flatMap((tool) => {
    const entries = metadata.managedFields?.filter(({ manager = "" }) => TOOLS.get(manager) === tool);
    const owned = paths.filter(writersOf(entries));
    return owned.length > 0
      ? `${tool} owns ${listed(owned)} and would set it back, so change the source`
      : [];
  });
}

/** Whoever writes these paths takes them from a server-side apply. Flux and Argo CD take them back by force. */
export function laterConflicts({ metadata }: KubeObject, paths: string[]): string[] {
  const entries = metadata.managedFields?.filter(
    ({ operation, manager = "" }) => operation === "Apply" && (manager === "helm" || !TOOLS.has(manager)),
  );
  const owned = paths.filter(writersOf(entries));
  return owned.length > 0
    ? [`the next server-side apply that changes ${listed(owned)} will need --force-conflicts`]
    : [];
}
