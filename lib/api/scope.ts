import { field } from "../json/json.ts";
import type { KubeObject } from "../json/object.ts";
import type { OperatorInfo } from "./lease.ts";

/** Why this sidecar leaves out an object of a kind that it tracks, if it does. */
export function outOfScope(operator: OperatorInfo, { metadata }: KubeObject): string | undefined {
  const { name, watchNamespaces, selector } = operator;
  if (!watchesNamespace(operator, metadata.namespace)) {
    return `the sidecar of ${name} watches only ${watchNamespaces.join(", ")}`;
  }
  if (selector && !matchesSelector(selector, metadata.labels)) {
    return `the sidecar of ${name} tracks only objects labelled ${selector}`;
  }
  return undefined;
}

/** A sidecar's --watch-namespace flags. None means all. */
type Scope = { watchNamespaces: string[] };

/** The namespaces in which to list a type. `undefined` stands for all. */
export function watchedNamespaces(type: { namespaced: boolean }, scope?: Scope): (string | undefined)[] {
  return type.namespaced && scope?.watchNamespaces.length ? scope.watchNamespaces : [undefined];
}

export function watchesNamespace({ watchNamespaces }: Scope, namespace?: string): boolean {
  return !namespace || watchNamespaces.length === 0 || watchNamespaces.includes(namespace);
}

const REQUIREMENT = /^\s*(!?)\s*([^\s!=<>()]+)\s*(?:(==?|!=|<|>)\s*(\S*)|\s(in|notin)\s*\((.*)\))?\s*$/;

export function isSelector(selector: string): boolean {
  return requirementsOf(selector).every((requirement) => REQUIREMENT.test(requirement));
}

function requirementsOf(selector: string): string[] {
  return selector.match(/(?:[^,(]|\([^)]*\)?)+/g) ?? [];
}

/** For a valid label selector. */
export function matchesSelector(selector: string, labels: Record<string, string> = {}): boolean {
  return requirementsOf(selector).every((requirement) => {
    const [, negated, key = "", sign, operand = "", word, set = ""] = REQUIREMENT.exec(requirement) ?? [];
    const value = field(labels, key) as string | undefined;
    if (sign === "<") return Number(value || Number.NaN) < Number(operand);
    if (sign === ">") return Number(value || Number.NaN) > Number(operand);
    if (sign) return (value === operand) !== (sign === "!=");
    if (word) return set.split(",").some((member) => member.trim() === value) === (word === "in");
    return (value === undefined) === Boolean(negated);
  });
}
