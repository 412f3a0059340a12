// What each step was last done with.
import type { Inputs } from "../api/protocol.ts";
import { hashOf } from "../diff/hash.ts";
import { equalJson, field, type Json, type JsonObject } from "../json/json.ts";
import { parsePath } from "../json/path.ts";
import { pick } from "../json/select.ts";
import type { RecordState, Snapshot } from "../record/record.ts";
import type { Completion, Declaration, Step } from "../record/steps.ts";

export function valuesOf({ on }: Step, view: JsonObject): Json {
  return pick(view, on.map(parsePath)) ?? {};
}

export function sameValues(step: Step, a: Snapshot, b: Snapshot): boolean {
  return a.hash === b.hash || equalJson(valuesOf(step, a.view), valuesOf(step, b.view));
}

/** It covers the values and not the list of paths, so naming a field that is not set changes nothing. */
export function hashOfValues(step: Step, { view }: Snapshot): string {
  return hashOf(valuesOf(step, view)).slice("sha256:".length, "sha256:".length + 32);
}

export function completionOf(step: Step, snapshot: Snapshot, at: number): Completion {
  const { name, inputs, version } = step;
  return { name, values: hashOfValues(step, snapshot), inputs, version, hash: snapshot.hash, at };
}

/**
 * The declared steps' completions. A record that has none is of an operator that applied whole views, so each step
 * counts as done with the applied view. That is all that groups ever have, and it lets an operator take up steps
 * without running them again.
 */
export function completionsOf({ completed, applied }: RecordState, { steps }: Declaration): Completion[] {
  if (completed) return completed.filter((done) => steps.some(({ name }) => name === done.name));
  if (!applied) return [];
  return steps.map((step) => ({
    ...completionOf(step, applied.snapshot, applied.at),
    inputs: appliedInputs(step, steps, applied.inputs),
  }));
}

/** An input that the operator did not send before counts as unchanged, unless it may be an old one under a new name. */
function appliedInputs({ inputs }: Step, steps: Step[], before: Inputs): Inputs {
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
