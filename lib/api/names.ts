import { sha256 } from "../diff/hash.ts";
import { OWN_PREFIX } from "../diff/view.ts";
import { splitApiVersion } from "../json/object.ts";
import type { Subject } from "./subject.ts";

export const RECORD_TYPE = {
  group: "kubectl-reconcile.dev",
  version: "v1alpha1",
  kind: "ReconcileRecord",
  plural: "reconcilerecords",
  namespaced: true,
};

export const OPERATOR_LABEL = `${OWN_PREFIX}operator`;
export const KIND_LABEL = `${OWN_PREFIX}kind`;
/** When a sidecar first found that it no longer tracks the record's kind, in seconds since 1970. */
export const UNTRACKED_LABEL = `${OWN_PREFIX}untracked-since`;
const NAMESPACE_LABEL = `${OWN_PREFIX}namespace`;

/** A subject of any uid. The version in `apiVersion` does not matter. */
export type SubjectName = Omit<Subject, "uid">;

/** Stored records are found by this name, so its derivation must never change. */
export function recordName(operator: string, { apiVersion, kind, namespace, name }: SubjectName): string {
  const identity = [operator, splitApiVersion(apiVersion).group, kind, namespace ?? "", name];
  const readable = `${kind}-${name}`
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 60);
  return `${readable}-${sha256(JSON.stringify(identity)).slice(0, 24)}`;
}

/** The labels of a record. Without a namespace they select the records of a kind in all of them. */
export function recordLabels(
  operator: string,
  { apiVersion, kind, namespace }: Omit<SubjectName, "name">,
): Record<string, string> {
  return {
    [OPERATOR_LABEL]: operator,
    [KIND_LABEL]: kindLabel({ apiVersion, kind }),
    ...(namespace && { [NAMESPACE_LABEL]: namespace }),
  };
}

/** `Kind.group`, shortened to fit a label's value. */
export function kindLabel({ apiVersion, kind }: Pick<Subject, "apiVersion" | "kind">): string {
  const { group } = splitApiVersion(apiVersion);
  const qualified = group ? `${kind}.${group}` : kind;
  return qualified.length <= 63 ? qualified : `${qualified.slice(0, 50)}-${sha256(qualified).slice(0, 12)}`;
}

/** An operator's name goes into label values and object names. */
export function checkOperatorName(name: string): string {
  if (/^[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?$/.test(name) && !/\.[.-]|-\./.test(name)) return name;
  throw new Error(
    `${JSON.stringify(name)} cannot name an operator; use up to 63 lower-case letters, digits and dashes`,
  );
}
