// The libraries key the digest of a Secret with its uid, so that nobody can test a guess against it. A Secret that is
// deleted and made again, as in a restore, therefore has another digest whatever it holds.
import { KEYED_INPUT } from "../api/protocol.ts";
import type { RecordState, Snapshot } from "../record/record.ts";
import { allowsResync, named, remainingSteps, type Step } from "../record/steps.ts";
import { lastAttempt } from "./begun.ts";
import { changedInputs, hashOfValues } from "./completions.ts";
import { withDoubt } from "./found-work.ts";

/** If that is all that calls for a step that must not be repeated, it is a doubt. Any other step just runs. */
export function withRemadeInputs(
  record: RecordState,
  step: Step,
  snapshot: Snapshot,
  now: number,
): RecordState {
  const done = named(record.completed, step.name);
  if (allowsResync(step) || !done) return record;
  const changed = changedInputs(done.inputs, step.inputs);
  if (changed.length === 0 || !changed.every((name) => isRemade(done.inputs[name], step.inputs[name])))
    return record;
  const owed = named(record.deferred, step.name) ?? named(remainingSteps(lastAttempt(record)), step.name);
  const hasCause =
    (owed && !owed.doubt) || done.version !== step.version || done.values !== hashOfValues(step, snapshot);
  if (hasCause) return record;
  const completed = record.completed?.map((each) =>
    each === done ? { ...done, inputs: step.inputs } : each,
  );
  return withDoubt({ ...record, completed }, step, "remade-input", snapshot, now);
}

function isRemade(before = "", after = ""): boolean {
  const [old, current] = [before, after].map((value) => KEYED_INPUT.exec(value)?.groups);
  return old !== undefined && old.source === current?.source && old.keyId !== current?.keyId;
}
