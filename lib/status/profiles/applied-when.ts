import { type ASTNode, Environment } from "@marcbachmann/cel-js";
import { field, isObject, type Json } from "../../diff/json.ts";
import type { KubeObject } from "../../diff/object.ts";
import {
  applied,
  claimedGenerations,
  type Judgement,
  notCurrent,
  observedGeneration,
  unknown,
  working,
} from "./signals.ts";

const VARIABLES = ["metadata", "spec", "status", "data"];
const EXAMPLE = 'status.phase == "Ready" && status.observedGeneration == metadata.generation';

/**
 * Only the expression can say `applied`. Where it does not, `builtIn` (the profile's verdict) may tell why.
 * Throws if the expression is not valid, or cannot be a boolean.
 */
export function compileAppliedWhen(
  expression: string,
): (object: KubeObject, builtIn: Judgement) => Judgement {
  const environment = new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false });
  for (const name of VARIABLES) environment.registerVariable(name, "dyn");
  const { valid, type, error } = environment.check(expression);
  if (!valid || (type !== "bool" && type !== "dyn")) {
    const problem = error?.summary ?? `it gives ${type}, not true or false`;
    throw new Error(
      `appliedWhen ${JSON.stringify(expression)} is not valid: ${problem}; write CEL over ${VARIABLES.join(", ")}, such as: ${EXAMPLE}`,
    );
  }
  const evaluate = environment.parse(expression);
  const used = VARIABLES.filter((name) => mentions(evaluate.ast, name));
  const readsIntent = used.some((name) => name !== "status");

  return (object, builtIn) => {
    const otherwise = (judgement: Judgement): Judgement =>
      builtIn.verdict === "failed" || builtIn.behind ? builtIn : judgement;
    let result: unknown;
    try {
      const present = used.filter((name) => field(object, name) !== undefined);
      result = evaluate(
        Object.fromEntries(present.map((name) => [name, toCel(field(object, name) as Json)])),
      );
    } catch (cause) {
      return otherwise(unknown(`appliedWhen cannot be evaluated: ${summaryOf(cause)}`));
    }
    if (typeof result !== "boolean") return unknown("appliedWhen gives neither true nor false");

    // A phase of Ready may be left over from the last generation, unless something ties it to this one.
    const claimed = claimedGenerations(object);
    const observed = observedGeneration(object) ?? (claimed.length > 0 ? Math.max(...claimed) : undefined);
    const stale = notCurrent(object, observed);
    if (!result) return otherwise(stale?.behind ? stale : working("appliedWhen is false"));
    if (stale?.behind) return stale;
    if (stale && !readsIntent) {
      return unknown("appliedWhen is true, but neither it nor the status says for which generation");
    }
    return applied("appliedWhen is true");
  };
}

function mentions(node: unknown, name: string): boolean {
  if (Array.isArray(node)) return node.some((child) => mentions(child, name));
  if (typeof node !== "object" || node === null) return false;
  const { op, args } = node as ASTNode;
  return op === "id" ? args === name : mentions(args, name);
}

/** CEL's int is a bigint. A Map has no inherited keys for `has` to find. */
function toCel(value: Json): unknown {
  if (Array.isArray(value)) return value.map(toCel);
  if (isObject(value)) return new Map(Object.entries(value).map(([key, child]) => [key, toCel(child)]));
  return Number.isSafeInteger(value) ? BigInt(value as number) : value;
}

function summaryOf(error: unknown): string {
  const { summary, message } = error as Error & { summary?: string };
  return summary ?? message;
}
