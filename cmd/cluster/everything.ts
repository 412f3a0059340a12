// What `status` and `watch` cover when they are given no argument: all that a controller reconciles.

import { RECORD_TYPE } from "../../lib/api/names.ts";
import { type CatalogEntry, toType } from "../../lib/kube/discovery/catalog.ts";
import { preferredVersions } from "../../lib/kube/discovery/type-names.ts";
import { resourceName } from "../../lib/kube/resource.ts";
import type { Assessed } from "../../lib/status/assess.ts";
import { needsAttention } from "../../lib/status/attention.ts";
import { hasStatus } from "../../lib/status/signals.ts";
import { isBuiltIn } from "../../lib/status/well-known-types.ts";
import { type Target, typeTarget } from "../kubectl/selection.ts";
import type { SelectionFlags } from "../kubectl/selection-flags.ts";
import type { ClusterReader } from "./reader.ts";

const WORKLOADS = [
  "deployments.apps",
  "statefulsets.apps",
  "daemonsets.apps",
  "replicasets.apps",
  "jobs.batch",
  "cronjobs.batch",
  "replicationcontrollers",
  "pods",
];
/** These have a row only when they need attention, as a cluster has many and they are seldom what is asked about. */
const SUPPORTING = [
  "persistentvolumeclaims",
  "horizontalpodautoscalers.autoscaling",
  "services",
  "ingresses.networking.k8s.io",
  "namespaces",
  "nodes",
  "persistentvolumes",
  "apiservices.apiregistration.k8s.io",
  "poddisruptionbudgets.policy",
  "validatingwebhookconfigurations.admissionregistration.k8s.io",
  "mutatingwebhookconfigurations.admissionregistration.k8s.io",
];

export type Everything = {
  targets: Target[];
  /** Whether an object that no other row stands for gets one of its own. */
  shows(item: Assessed, now: number): boolean;
  /** The API versions that are registered but did not answer, so that not even their types are known. */
  broken: string[];
};

export async function findEverything(reader: ClusterReader, flags: SelectionFlags): Promise<Everything> {
  // Not the cached discovery, which would miss a new CRD for hours.
  const { entries, broken } = await (await reader.session.discovery()).refresh();
  const tracked = new Map(
    (await reader.sidecars.trackedTargets(flags)).map((target) => [resourceName(target.type), target]),
  );
  const types = preferredVersions(entries).filter(
    (entry) => isReconciled(entry) && (entry.namespaced || flags.allNamespaces),
  );
  const others = types.filter((type) => !tracked.has(resourceName(type)));
  const withStatus = new Set(types.filter((type) => type.statusSubresource).map(resourceName));
  return {
    targets: [
      ...tracked.values(),
      ...(await Promise.all(others.map((type) => typeTarget(reader.session, toType(type), flags)))),
    ],
    shows({ object, type, tracker, assessment, outline }, now) {
      if (tracker || needsAttention(assessment, now)) return true;
      if (!type || SUPPORTING.includes(resourceName(type)) || assessment.inference.code === "NotReconciled")
        return false;
      // A type that declares a status expects one, so its lack may mean that the operator is down.
      return withStatus.has(resourceName(type)) || (outline?.hasStatus ?? hasStatus(object));
    },
    broken,
  };
}

/** A custom type without a status subresource may be reconciled all the same, as Argo CD's Application is. */
export function isReconciled(entry: CatalogEntry): boolean {
  if (!entry.verbs.includes("list") || !entry.verbs.includes("watch") || entry.group === RECORD_TYPE.group)
    return false;
  return !isBuiltIn(entry.group) || [...WORKLOADS, ...SUPPORTING].includes(resourceName(entry));
}
