// A record was written under one declaration of steps, and a release may send another. This restates what the record
// knows in terms of today's, so that the change of declaration is not itself taken for an edit.

import { type Inputs, UNREADABLE_INPUT } from "../api/protocol.ts";
import { equalButForDefaults } from "../diff/defaults.ts";
import { equalJson, field } from "../json/json.ts";
import { type CompareOptions, compareSnapshots } from "../record/compare.ts";
import { keptViews, type RecordState, type Snapshot } from "../record/record.ts";
import {
  allowsResync,
  type Completion,
  type Declaration,
  type Doubt,
  isCostly,
  named,
  type Step,
} from "../record/steps.ts";
import { earlierInputs, hashOfValues, sameValues, valuesOf } from "./completions.ts";
import type { DecisionInput } from "./decision.ts";
import { withDoubt } from "./found-work.ts";
import { withRemadeInputs } from "./remade-inputs.ts";
import { lastPlanned } from "./step-changes.ts";
import { takeUpSteps } from "./take-up.ts";

/** `record.declared` is still the old declaration, as the newest attempt was planned with that. */
type CarriedOver = { record: RecordState; declared: Declaration };

export function carryOver(
  stored: RecordState,
  sent: Declaration,
  { observed, formerInputs, unreported }: DecisionInput,
  options: CompareOptions & { now: number },
): CarriedOver {
  const record = stored.declared ? stored : takeUpSteps(stored, sent, observed, options);
  const steps = sent.steps.map((step) => withLastReadInputs(step, record));
  const renewed = <Entry extends { name: string; inputs: Inputs }>(entry: Entry): Entry =>
    withRenewedInputs(entry, named(steps, entry.name), named(formerInputs, entry.name)?.inputs);
  const completed = (record.completed ?? []).map((done) => {
    const step = named(steps, done.name);
    if (!step) return done;
    if (allowsResync(step)) return renewed(done.on ? { ...done, on: undefined } : done);
    const restated = renewed(atTodaysPaths(done, step, record, observed.snapshot, options));
    return { ...restated, inputs: earlierInputs(step, [step], restated.inputs) };
  });
  const before = record.declared && { ...record.declared, steps: record.declared.steps.map(renewed) };
  const carried: RecordState = { ...record, declared: before, completed };
  const withDoubts = steps.reduce((result, step) => {
    const doubt = doubtOf(step, carried, observed.snapshot, unreported === true);
    const doubted = doubt ? withDoubt(result, step, doubt, observed.snapshot, options.now) : result;
    return withRemadeInputs(doubted, step, observed.snapshot, options.now);
  }, carried);
  return { record: withDoubts, declared: { ...sent, steps } };
}

/** The doubts that can arise once the operator has steps. take-up.ts has those of its first call. */
function doubtOf(step: Step, record: RecordState, now: Snapshot, unreported: boolean): Doubt | undefined {
  if (allowsResync(step)) return undefined;
  // Until the first success, a step that a release adds may also be one that the earlier operator did.
  if (!named(record.completed, step.name)) return record.foundInUse ? "no-record" : undefined;
  return unreported && hasUnplannedEdit(step, record, now) ? "without-steps" : undefined;
}

/** Whether the step has been edited, and no plan has either listed or held it for that. */
function hasUnplannedEdit(step: Step, record: RecordState, now: Snapshot): boolean {
  const [done, held] = [named(record.completed, step.name), named(record.deferred, step.name)];
  const planned = lastPlanned(record)?.snapshot;
  if (!done || (held && !held.doubt)) return false;
  const isPlanned = planned && (planned.generation === now.generation || sameValues(step, planned, now));
  return !isPlanned && done.values !== hashOfValues(step, now);
}

/**
 * For a costly step, an input that could not be read keeps its last value, so that the step does not become owed.
 * Any other step does become owed, and the library then fails it with the input's error.
 */
function withLastReadInputs(step: Step, { declared, completed }: RecordState): Step {
  if (!isCostly(step) || !Object.values(step.inputs).includes(UNREADABLE_INPUT)) return step;
  const known = [step, named(declared?.steps, step.name), named(completed, step.name)];
  const lastRead = (name: string): string =>
    known
      .map((entry) => field(entry?.inputs, name) as string | undefined)
      .find((value) => value !== undefined && value !== UNREADABLE_INPUT) ?? UNREADABLE_INPUT;
  return {
    ...step,
    inputs: Object.fromEntries(Object.keys(step.inputs).map((name) => [name, lastRead(name)])),
  };
}

/**
 * Replaces a stored input with today's value where the difference is no change. Either the stored value is what the
 * caller sent as `formerInputs`, or it is `unreadable` in the completion (which has `at`) of a costly step.
 */
function withRenewedInputs<Entry extends { inputs: Inputs }>(
  entry: Entry,
  step: Step | undefined,
  former: Inputs | undefined,
): Entry {
  if (!step) return entry;
  const renewed = Object.entries(step.inputs).filter(([name, value]) => {
    const stored = field(entry.inputs, name);
    if (stored === undefined || stored === value || value === UNREADABLE_INPUT) return false;
    return stored === field(former, name) || (stored === UNREADABLE_INPUT && isCostly(step) && "at" in entry);
  });
  return renewed.length > 0
    ? { ...entry, inputs: { ...entry.inputs, ...Object.fromEntries(renewed) } }
    : entry;
}

/**
 * A completion is a hash of the values at the paths that the step had then, in the view that the rules gave then.
 * For a step that must not be repeated, this makes it a hash that differs from today's only if a value does.
 */
function atTodaysPaths(
  done: Completion,
  step: Step,
  record: RecordState,
  now: Snapshot,
  options: CompareOptions,
): Completion {
  const then = { ...step, on: done.on ?? named(record.declared?.steps, step.name)?.on ?? step.on };
  const isPurged = done.values === "";
  const isIdle = record.declared && !done.on && lastPlanned(record)?.snapshot.hash === now.hash;
  if (isIdle && !isPurged && equalJson(then.on, step.on)) return done;

  const doneWith = (snapshot: Snapshot): Completion => ({
    ...done,
    on: undefined,
    values: hashOfValues(step, snapshot),
  });
  const entries = keptViews(record);
  const base = [...entries.filter(({ snapshot }) => snapshot.hash === done.hash), ...entries].find(
    ({ snapshot }) => isPurged || hashOfValues(then, snapshot) === done.values,
  );
  if (!base) {
    if (hashOfValues(then, now) === done.values) return doneWith(now);
    return { ...done, on: equalJson(then.on, step.on) ? undefined : then.on };
  }
  const { snapshot } = base;
  if (!isPurged && snapshot.apiVersion === now.apiVersion && equalJson(snapshot.rules, now.rules))
    return doneWith(snapshot);
  // The two views have other shapes, so only the parts that both can show are compared.
  const { before, after } = compareSnapshots(base, now, options);
  return doneWith(
    equalButForDefaults(valuesOf(step, before), valuesOf(step, after), options.schema) ? now : snapshot,
  );
}
