// What each step was last done with.
import type { Inputs } from "../api/protocol.ts";
import { hashOf } from "../diff/hash.ts";
import { getOrCreate } from "../json/get-or-create.ts";
import { field, type Json, type JsonObject } from "../json/json.ts";
import { parsePath } from "../json/path.ts";
import { pick } from "../json/select.ts";
import { type Baseline, emptyRecord, type RecordState, type Snapshot } from "../record/record.ts";
import type { Completion, Declaration, Step } from "../record/steps.ts";

/** One edit is decided on several times, from the same views. */
const hashes = new WeakMap<JsonObject, Map<string, string>>();

export function valuesOf({ on }: Pick<Step, "on">, view: JsonObject): Json {
  return pick(view, on.map(parsePath)) ?? {};
}

export function sameValues(step: Step, a: Snapshot, b: Snapshot): boolean {
  return a.hash === b.hash || hashOfValues(step, a) === hashOfValues(step, b);
}

/** It covers the values and not the list of paths, so naming a field that is not set changes nothing. */
export function hashOfValues(step: Pick<Step, "on">, { view }: Snapshot): string {
  return getOrCreate(
    getOrCreate(hashes, view, () => new Map()),
    step.on.join("\n"),
    () => hashOf(valuesOf(step, view)).slice("sha256:".length, "sha256:".length + 32),
  );
}

/** Of all that the step runs with. */
export function digestOfStep(step: Step, snapshot: Snapshot): string {
  return hashOf([hashOfValues(step, snapshot), step.inputs, step.version ?? null]).slice(-16);
}

export function completionOf(step: Step, snapshot: Snapshot, at: number): Completion {
  const { name, inputs, version } = step;
  return { name, values: hashOfValues(step, snapshot), inputs, version, hash: snapshot.hash, at };
}

/**
 * The record as if these steps had all been done with its applied view, and nothing begun since. They were done with
 * `inputs`, or else with their own.
 */
export function doneWithApplied(record: RecordState, declared: Declaration, inputs?: Inputs): RecordState {
  const { operator, subject, applied, trigger } = record;
  const doneWith = (step: Step, { snapshot, at }: Baseline): Completion => ({
    name: step.name,
    inputs: inputs ?? step.inputs,
    version: step.version,
    hash: snapshot.hash,
    at,
    // An object that has not changed is decided on without this hash.
    get values(): string {
      return hashOfValues(step, snapshot);
    },
  });
  const completed = applied && declared.steps.map((step) => doneWith(step, applied));
  return { ...emptyRecord(operator, subject), applied, trigger, declared, completed };
}

/**
 * The step's inputs, each with the value that it had in `before`. One that is not there counts as unchanged, unless
 * `before` has a value that none of `steps` accounts for: it may then be that input under a new name.
 */
export function earlierInputs({ inputs }: Step, steps: Step[], before: Inputs): Inputs {
  const current = steps.flatMap((step) => Object.entries(step.inputs));
  const [, unmatched] =
    Object.entries(before).find(
      ([name, value]) => !current.some((each) => each[0] === name || each[1] === value),
    ) ?? [];
  const earlier = (name: string, value: string): string =>
    (field(before, name) as string | undefined) ??
    (Object.values(before).includes(value) ? value : (unmatched ?? value));
  return Object.fromEntries(Object.entries(inputs).map(([name, value]) => [name, earlier(name, value)]));
}

export function changedInputs(before: Inputs, after: Inputs): string[] {
  const names = new Set([...Object.keys(before), ...Object.keys(after)]);
  return [...names].filter((name) => field(before, name) !== field(after, name)).sort();
}
