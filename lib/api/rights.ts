import type { V1PolicyRule } from "@kubernetes/client-node";
import { LEASE_TYPE, leaseName } from "./lease.ts";
import { RECORD_TYPE } from "./names.ts";

export type PolicyRule = V1PolicyRule & Required<Pick<V1PolicyRule, "apiGroups" | "resources">>;

/** The rights that a sidecar needs in the namespace of its records. */
export function recordRights(operator: string): PolicyRule[] {
  const leases = { apiGroups: [LEASE_TYPE.group], resources: [LEASE_TYPE.plural] };
  return [
    {
      apiGroups: [RECORD_TYPE.group],
      resources: [RECORD_TYPE.plural],
      verbs: ["get", "list", "watch", "create", "update", "delete"],
    },
    // RBAC cannot limit `create` by name.
    { ...leases, verbs: ["create"] },
    { ...leases, verbs: ["get", "update"], resourceNames: [leaseName(operator)] },
  ];
}

/** Where the tracked objects are. Without it the sidecar creates no Events, and all else works. */
export const EVENT_RIGHT: PolicyRule = { apiGroups: [""], resources: ["events"], verbs: ["create"] };

/** The rights that a sidecar needs for one tracked type, in each namespace that it watches. */
export function subjectRights(
  { group, plural }: { group: string; plural: string },
  stamps = true,
): PolicyRule[] {
  return [
    { apiGroups: [group], resources: [plural], verbs: ["get", "list", "watch"] },
    ...(stamps ? [{ apiGroups: [group], resources: [`${plural}/status`], verbs: ["patch"] }] : []),
  ];
}
