// The objects that come with the sidecar: its rules, its rights, and a role for those who may read its records.
import type { V1RoleBinding } from "@kubernetes/client-node";
import { LEASE_TYPE } from "../../lib/api/lease.ts";
import { RECORD_TYPE } from "../../lib/api/names.ts";
import { EVENT_RIGHT, type PolicyRule, recordRights, subjectRights } from "../../lib/api/rights.ts";
import { OWN_PREFIX } from "../../lib/diff/view.ts";
import type { KubeObject, ObjectMeta } from "../../lib/json/object.ts";
import type { Injection } from "./options.ts";
import { accountOf, podOf } from "./pod-spec.ts";
import { printRules } from "./rules.ts";
import { companionName, RULES_KEY, SIDECAR } from "./sidecar.ts";
import type { Tracked } from "./tracked.ts";

const RBAC = "rbac.authorization.k8s.io";
const OPERATOR_LABEL = `${OWN_PREFIX}sidecar-of`;
const HOME_LABEL = `${OWN_PREFIX}sidecar-in`;

export function companions(workload: KubeObject, injection: Injection): KubeObject[] {
  const { operator, namespace: home, watchNamespaces, tracked, flags } = injection;
  const account = accountOf(podOf(workload));
  const meta = (name: string, namespace?: string): ObjectMeta => ({
    name,
    ...(namespace && { namespace }),
    labels: companionLabels(operator, home),
  });
  const grant = (name: string, namespace: string | undefined, rules: PolicyRule[]): KubeObject[] => {
    if (rules.length === 0) return [];
    const granted = role(meta(name, namespace), rules);
    return [granted, binding(granted, account, home)];
  };
  const rightsOn = (kinds: Tracked[]): PolicyRule[] => [
    ...kinds.flatMap((kind) =>
      subjectRights(kind, flags.status !== "off" && kind.statusSubresource !== false),
    ),
    // Events are about steps, which no operator sends to a sidecar in a pod of its own.
    ...(kinds.length > 0 && !flags.standalone ? [EVENT_RIGHT] : []),
  ];

  const name = companionName(operator);
  // Outside its own namespace, a role's name must not clash with that of an operator of the same name elsewhere.
  const sharedName = `${SIDECAR}:${home}:${operator}`;
  const confined = watchNamespaces.length > 0 ? tracked.filter(({ namespaced }) => namespaced !== false) : [];
  const rules = {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: meta(name, home),
    data: { [RULES_KEY]: printRules(tracked) },
  };
  return [
    ...(account === name ? [{ apiVersion: "v1", kind: "ServiceAccount", metadata: meta(name, home) }] : []),
    rules,
    ...grant(name, home, recordRights(operator)),
    ...watchNamespaces.flatMap((namespace) => grant(sharedName, namespace, rightsOn(confined))),
    ...grant(sharedName, undefined, rightsOn(tracked.filter((kind) => !confined.includes(kind)))),
    role(meta(readerRoleName(operator), home), READER_RIGHTS),
  ];
}

export function readerRoleName(operator: string): string {
  return `reconcile-reader-${operator}`;
}

export const READER_RIGHTS: PolicyRule[] = [RECORD_TYPE, LEASE_TYPE].map(({ group, plural }) => ({
  apiGroups: [group],
  resources: [plural],
  verbs: ["get", "list", "watch"],
}));

export function isCompanion({ metadata: { labels } }: KubeObject, operator: string, home?: string): boolean {
  return labels?.[OPERATOR_LABEL] === operator && labels[HOME_LABEL] === home;
}

export function companionLabels(operator: string, home: string): Record<string, string> {
  return { [OPERATOR_LABEL]: operator, [HOME_LABEL]: home };
}

export function companionSelector(operator: string, home: string): string {
  return `${OPERATOR_LABEL}=${operator},${HOME_LABEL}=${home}`;
}

function role(metadata: ObjectMeta, rules: PolicyRule[]): KubeObject & { rules: PolicyRule[] } {
  return { apiVersion: `${RBAC}/v1`, kind: metadata.namespace ? "Role" : "ClusterRole", metadata, rules };
}

function binding({ apiVersion, kind, metadata }: KubeObject, name: string, namespace: string): KubeObject {
  const content: Pick<V1RoleBinding, "roleRef" | "subjects"> = {
    roleRef: { apiGroup: RBAC, kind, name: metadata.name ?? "" },
    subjects: [{ kind: "ServiceAccount", name, namespace }],
  };
  return { apiVersion, kind: `${kind}Binding`, metadata, ...content };
}
