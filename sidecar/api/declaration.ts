import type { BeginRequest } from "../../lib/api/protocol.ts";
import type { Schema } from "../../lib/diff/schema.ts";
import { InvalidInput } from "../../lib/json/validate.ts";
import { declarationOf } from "../../lib/plan/declaration.ts";
import type { Declaration } from "../../lib/record/steps.ts";
import type { Problems } from "../problems.ts";

// The Lease has little room, and a path may be long.
const MAX_MESSAGE_LENGTH = 500;

/**
 * A mistake in the steps stops every object of the kind, so it is a problem until a request is accepted.
 * Its message has names and paths from the operator's code, and no value from a spec.
 */
export function checkedDeclaration(
  request: BeginRequest,
  schema: Schema | undefined,
  resource: string,
  problems: Problems,
): Declaration | undefined {
  // A deletion runs no step, so a path that the CRD has dropped must not hold it up.
  if (request.object.metadata.deletionTimestamp) return declarationOf(request);
  const source = `steps of ${resource}`;
  try {
    const declared = declarationOf(request, schema);
    problems.clear(source);
    return declared;
  } catch (error) {
    if (error instanceof InvalidInput) {
      const message = `the operator's calls are refused: ${error.message}`.slice(0, MAX_MESSAGE_LENGTH);
      problems.set(source, message, { code: "steps", resource });
    }
    throw error;
  }
}
