// The tools that apply manifests from a source, and so put back a field that is edited in the cluster.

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
