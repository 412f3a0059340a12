// A user's CEL expression over an object.
import { type ASTNode, Environment } from "@marcbachmann/cel-js";
import { field, isObject, type Json } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";

const VARIABLES = ["metadata", "spec", "status", "data"];
const RESULTS = {
  bool: {
    words: "true or false",
    example: 'status.phase == "Ready" && status.observedGeneration == metadata.generation',
  },
  string: { words: "text", example: "status.message" },
};

export type Expression = {
  /** Which of `metadata`, `spec`, `status` and `data` it reads. */
  variables: string[];
  /** `error` is there when it cannot be evaluated, as when it reads a field that the object lacks. */
  evaluate(object: KubeObject): { value?: unknown; error?: string };
};

/** Throws if the expression is not valid, or cannot give that type. `name` is the field that holds it. */
export function compileExpression(
  name: string,
  source: string,
  result: keyof typeof RESULTS = "bool",
): Expression {
  const environment = new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false });
  for (const variable of VARIABLES) environment.registerVariable(variable, "dyn");
  const { valid, type, error } = environment.check(source);
  if (!valid || (type !== result && type !== "dyn")) {
    const { words, example } = RESULTS[result];
    const problem = error?.summary ?? `it gives ${type}, not ${words}`;
    throw new Error(
      `${name} ${JSON.stringify(source)} is not valid: ${problem}; write CEL over ${VARIABLES.join(", ")}, such as: ${example}`,
    );
  }
  const run = environment.parse(source);
  const variables = VARIABLES.filter((variable) => mentions(run.ast, variable));
  return {
    variables,
    evaluate(object) {
      try {
        const present = variables.filter((variable) => field(object, variable) !== undefined);
        return {
          value: run(Object.fromEntries(present.map((each) => [each, toCel(field(object, each) as Json)]))),
        };
      } catch (cause) {
        const { summary, message } = cause as Error & { summary?: string };
        return { error: summary ?? message };
      }
    },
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
