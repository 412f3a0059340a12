// Which steps are owed, and why: docs/reference/steps.md#when-a-step-is-owed. holds.ts then decides which of them may run.
import { triggeredSteps } from "../api/annotations.ts";
import { REASONS, type Reason } from "../api/protocol.ts";
import { newestOpen } from "../record/record-status.ts";
import { allowsResync, named, remainingSteps, type Step, type StepEntry } from "../record/steps.ts";
import { lastAttempt } from "./begun.ts";
import { type Causes, causesOfResyncable, type OwedInput } from "./causes.ts";
import { causesOfNeverResync } from "./never-resync.ts";
import { isSpent } from "./spent.ts";

export type OwedStep = Pick<Causes, "lasting" | "sincePlanned" | "isUnderWay"> & {
  step: Step;
  /** As an attempt would store it. */
  entry: StepEntry;
  /** Why the step's hash differs from that of its last completion. */
  sinceDone: Reason[];
  /** The newest attempt covers it, so resuming that attempt would do. */
  goesOn: boolean;
};

export function owedSteps(input: OwedInput): OwedStep[] {
  const { record, declared, changes } = input;
  const [inLast, inOpen] = [remainingSteps(lastAttempt(record)), remainingSteps(newestOpen(record))];
  return declared.steps.flatMap((step) => {
    const { name } = step;
    const [deferred, planned, open] = [
      named(record.deferred, name),
      named(inLast, name),
      named(inOpen, name),
    ];
    const earlier = deferred && planned ? merged(deferred, planned) : (deferred ?? planned);
    const facts = { step, sinceDone: changes.sinceDone(step), earlier, open, asks: asksFor(step, input) };
    const isStrict = input.canHold && !allowsResync(step);
    const causes = isStrict ? causesOfNeverResync(facts, input) : causesOfResyncable(facts, input);
    if (!causes) return [];

    const { sinceDone } = facts;
    const { fresh, lasting, sincePlanned, isUnderWay, doubt } = causes;
    const goesOn =
      open !== undefined && fresh.length === 0 && !causes.isTakenOver && changes.isAsPlanned(step);
    const changedInputs = changes.changedInputs(step);
    // A request, and a start within the window, were for the values of that time. Other values wait for a window.
    const hasOtherValues = earlier?.doubt !== undefined || (isUnderWay && !changes.isAsPlanned(step));
    const isNewWork = step.disruptive && sinceDone.length > 0 && hasOtherValues;
    const hadStarted = earlier?.begun !== undefined || earlier?.asked;
    const entry: StepEntry = {
      name,
      reasons: inOrder(goesOn ? [...open.reasons, "unfinished"] : [...sinceDone, ...fresh, ...lasting]),
      changedInputs: changedInputs.length > 0 ? changedInputs : undefined,
      progress: goesOn ? open.progress : undefined,
      asked: (earlier?.asked && !isNewWork) || facts.asks.length > 0 || undefined,
      begun: isNewWork && hadStarted ? "maybe" : (earlier?.begun ?? causes.begun),
      doubt,
      approval: earlier?.approval,
      for: isStrict ? changes.digestOf(step) : undefined,
    };
    return { step, entry, sinceDone, lasting, sincePlanned, isUnderWay, goesOn };
  });
}

/** A parked attempt still lists a step that has been deferred since. The deferred entry is the newer of the two. */
function merged(deferred: StepEntry, planned: StepEntry): StepEntry {
  return { ...deferred, begun: deferred.begun ?? planned.begun };
}

/** The requests that name the step. */
function asksFor({ name }: Step, { record, changes, trigger, redo }: OwedInput): Reason[] {
  const isNamed =
    trigger !== undefined &&
    changes.isTriggered &&
    triggeredSteps(trigger).includes(name) &&
    !isSpent(record.spent, trigger);
  return [
    ...(isNamed ? (["triggered"] as const) : []),
    ...(redo.includes(name) ? (["unfinished"] as const) : []),
  ];
}

export function inOrder(reasons: Reason[]): Reason[] {
  return REASONS.filter((reason) => reasons.includes(reason));
}
