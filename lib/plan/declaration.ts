// From a request's steps, or a rules file's groups, to the one form that plans are made from.
import type { BeginRequest, Inputs, StepDeclaration } from "../api/protocol.ts";
import { checkPaths, type Schema } from "../diff/schema.ts";
import { parseViewPath, tracksKey } from "../diff/view.ts";
import { parsePeriod } from "../json/duration.ts";
import { formatPath } from "../json/path.ts";
import { InvalidInput } from "../json/validate.ts";
import { type Declaration, named, type Step } from "../record/steps.ts";
import type { KindRules } from "../rules/rules.ts";
import type { Call } from "./decision.ts";

type StepsRequest = Omit<BeginRequest, "object">;

/** Undefined if the request has no steps. With a `schema`, a path that it rules out is refused. */
export function declarationOf(request: StepsRequest, schema?: Schema): Declaration | undefined {
  const { steps, ignore = [], redo = [] } = request;
  if (!steps) {
    if (ignore.length + redo.length === 0) return undefined;
    throw new InvalidInput(
      `${ignore.length > 0 ? "ignore" : "redo"}: needs steps; declare them in the same request`,
    );
  }
  const repeated = steps.find((step) => named(steps, step.name) !== step);
  if (repeated)
    throw new InvalidInput(`steps: ${repeated.name} is listed twice; give each step its own name`);
  const declared = {
    steps: steps.map((step) => stepOf(step, request, schema)),
    ignore: pathsOf("ignore", ignore, schema),
  };
  checkRedo(redo, declared);
  return declared;
}

/** What `begin` decides from. The former inputs change with every write to their source, so they are never stored. */
export function callOf(request: StepsRequest, declared: Declaration | undefined): Call {
  const { inputs = {}, redo, steps = [] } = request;
  const formerInputs = steps.flatMap(({ name, formerInputs: former }) =>
    former ? { name, inputs: former } : [],
  );
  return { inputs, declared, redo, formerInputs };
}

/** The implicit step that every success does. It names no path, so it is owed for each edit that no group names. */
export const WHOLE_VIEW = "";

/** The steps of an operator that declares none. */
export function implicitSteps({ groups, groupResyncAfterMs }: KindRules, inputs: Inputs = {}): Declaration {
  const steps = Object.entries(groups).map(([name, on]) => ({
    name,
    on,
    inputs,
    resyncAfterMs: groupResyncAfterMs?.[name],
  }));
  return { steps: [...steps, { name: WHOLE_VIEW, on: [], inputs }], ignore: [] };
}

/** A misspelt name must not pass, as the step that was meant would then be skipped. */
export function checkRedo(names: string[], { steps }: Declaration): void {
  const unknown = names.find((name) => !named(steps, name));
  if (unknown === undefined) return;
  throw new InvalidInput(
    `redo: ${unknown} is not a step; the steps are ${steps.map(({ name }) => name).join(", ")}`,
  );
}

function stepOf(
  { name, on = [], inputs, version, resyncAfter, disruptive, doneIf }: StepDeclaration,
  shared: StepsRequest,
  schema: Schema | undefined,
): Step {
  const place = `steps[name=${name}]`;
  return {
    name,
    on: pathsOf(`${place}.on`, on, schema),
    inputs: { ...shared.inputs, ...inputs },
    ...(version && { version }),
    ...(resyncAfter && { resyncAfterMs: reading(`${place}.resyncAfter`, () => parsePeriod(resyncAfter)) }),
    ...(disruptive && { disruptive }),
    ...(doneIf && { doneIf }),
  };
}

function pathsOf(place: string, texts: string[], schema: Schema | undefined): string[] {
  const paths = [...new Set(texts.map((text) => reading(place, () => viewPath(text))))].sort();
  // A CRD's schema says nothing of labels and annotations.
  const content = paths.filter((path) => !path.startsWith("metadata."));
  const [mistake] = schema ? checkPaths(place, content, schema) : [];
  if (mistake) throw new InvalidInput(mistake);
  return paths;
}

function viewPath(text: string): string {
  const path = parseViewPath(text);
  const [root, map, key, ...rest] = path;
  if (root !== "metadata") return formatPath(path);
  if ((map !== "labels" && map !== "annotations") || rest.length > 0 || typeof key === "number") {
    throw new Error(
      `${text}: of metadata, only labels and annotations can be named; write it like metadata.labels["example.com/tier"]`,
    );
  }
  if (typeof key === "string" && !tracksKey(["*"], key)) throw new Error(`${text} is never part of a view`);
  return formatPath(path);
}

function reading<Result>(place: string, read: () => Result): Result {
  try {
    return read();
  } catch (cause) {
    throw new InvalidInput(`${place}: ${(cause as Error).message}`, { cause });
  }
}
