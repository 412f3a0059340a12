// A user's CEL expression over an object.
// biome-ignore lint/style/noRestrictedImports: it only bounds the time of a computation.
import { createContext, Script } from "node:vm";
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

/** Without a loop, a regular expression or a binding, the work is no more than the expression's length allows. */
const COSTLY = /\b(all|exists|exists_one|map|filter|matches|bind)\b/;
/** Far above what a sound expression takes, even on a loaded machine. */
const TIME_LIMIT_MS = 1000;
/** Once it has been too slow, so that it does not cost a second for every object of a list. */
const LATER_TIME_LIMIT_MS = 25;

export type Expression = {
  /** Which of `metadata`, `spec`, `status` and `data` it reads. */
  variables: string[];
  /** `error` is there when it cannot be evaluated, and `lacksField` when that is because the object lacks a field. */
  evaluate(object: KubeObject): { value?: unknown; error?: string; lacksField?: boolean };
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
  const bounded = COSTLY.test(source) ? timeLimited() : (work: () => unknown) => work();
  return {
    variables,
    evaluate(object) {
      try {
        const present = variables.filter((variable) => field(object, variable) !== undefined);
        const values = Object.fromEntries(present.map((each) => [each, toCel(field(object, each) as Json)]));
        const value = bounded(() => run(values));
        const fits = typeof value === (result === "bool" ? "boolean" : "string");
        return fits ? { value } : { error: `it does not give ${RESULTS[result].words}` };
      } catch (cause) {
        const { summary, message, code } = cause as Error & { summary?: string; code?: string };
        return {
          error: summary ?? message,
          lacksField: code === "no_such_key" || code === "unknown_variable",
        };
      }
    },
  };
}

/** The evaluator counts no cost, and only V8's own timeout can stop a regular expression that backtracks. */
function timeLimited(): (work: () => unknown) => unknown {
  const [script, context] = [new Script("work()"), createContext()];
  let timeout = TIME_LIMIT_MS;
  return (work) => {
    try {
      return script.runInContext(Object.assign(context, { work }), { timeout });
    } catch (error) {
      if ((error as { code?: string }).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      timeout = LATER_TIME_LIMIT_MS;
      throw new Error("it takes too long; use fewer nested loops, or a simpler regular expression");
    }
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
