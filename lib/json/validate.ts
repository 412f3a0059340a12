import * as v from "valibot";
import { isObject } from "./json.ts";
import { formatPath } from "./path.ts";

/** Input that its author has to fix. The message names the field. */
export class InvalidInput extends Error {}

export function validate<Schema extends v.GenericSchema>(
  schema: Schema,
  input: unknown,
): v.InferOutput<Schema> {
  const result = v.safeParse(schema, input, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const path = formatPath((issue.path ?? []).map(({ key }) => key as string | number));
  throw new InvalidInput(path ? `${path}: ${describe(issue)}` : describe(issue));
}

function describe(issue: v.BaseIssue<unknown>): string {
  if (issue.kind !== "schema" || issue.type === "custom") return issue.message;
  if (issue.expected === "never") return "unknown field; check its spelling and indentation";
  if (issue.received === "undefined") return "is required";
  return `expected ${issue.expected}, got ${issue.received.slice(0, 80)}`;
}

/** Like `v.transform`, but an exception becomes an issue of that field. */
export function parsedBy<Input, Output>(
  parse: (input: Input) => Output,
): v.RawTransformAction<Input, Output> {
  return v.rawTransform(({ dataset, addIssue, NEVER }) => {
    try {
      return parse(dataset.value);
    } catch (error) {
      addIssue({ message: (error as Error).message });
      return NEVER;
    }
  });
}

/** `v.record` drops keys such as `constructor`, which are valid names of labels and inputs. */
export const stringMap = v.custom<Record<string, string>>(
  (input) => isObject(input) && Object.values(input).every((value) => typeof value === "string"),
  "expected a map of strings",
);
