// What an object, as it is now, means for each step: the reasons that need neither a clock nor a replica.

import { triggeredSteps } from "../api/annotations.ts";
import type { Reason } from "../api/protocol.ts";
import { equalButForDefaults } from "../diff/defaults.ts";
import type { Change } from "../diff/diff.ts";
import { differsOutside } from "../diff/outside.ts";
import { getOrCreate } from "../json/get-or-create.ts";
import { equalJson } from "../json/json.ts";
import { covers, overlaps, parsePath } from "../json/path.ts";
import { type CompareOptions, type Comparison, compareSnapshots } from "../record/compare.ts";
import type { Observed } from "../record/observe.ts";
import { type Attempt, type Baseline, keptViews, type RecordState, workedViews } from "../record/record.ts";
import { allowsResync, type Completion, type Declaration, named, type Step } from "../record/steps.ts";
import { lastAttempt } from "./begun.ts";
import { changedInputs, digestOfStep, hashOfValues, sameValues, valuesOf } from "./completions.ts";

type Earlier = Pick<Baseline, "snapshot">;

/** The newest view that was planned for. Every step is either done with it or listed as owed. */
export function lastPlanned(record: RecordState): Attempt | Baseline | undefined {
  return lastAttempt(record) ?? record.applied;
}

/** `record.completed` must be as carry-over.ts leaves it for these steps, and `record.declared` still the old one. */
export class StepChanges {
  readonly #record: RecordState;
  readonly #declared: Declaration;
  readonly #observed: Pick<Observed, "snapshot" | "trigger">;
  readonly #options: CompareOptions;
  readonly #last: Attempt | Baseline | undefined;
  readonly #comparisons = new Map<Earlier, Comparison>();
  readonly #ofEveryStep: Reason[];

  constructor(
    record: RecordState,
    declared: Declaration,
    observed: Pick<Observed, "snapshot" | "trigger">,
    options: CompareOptions,
  ) {
    this.#record = record;
    this.#declared = declared;
    this.#observed = observed;
    this.#options = options;
    this.#last = lastPlanned(record);
    this.#ofEveryStep = this.#last ? this.#unnamedEdit(this.#since(this.#last)) : [];
  }

  reasons(step: Step): Reason[] {
    return [...this.sinceDone(step), ...this.sincePlanned(step)];
  }

  /** Why the step's hash differs from that of its last completion. */
  sinceDone(step: Step): Reason[] {
    const done = named(this.#record.completed, step.name);
    if (!done) return this.#isEditedSinceApplied(step) ? ["new", "edited"] : ["new"];
    const reasons: Reason[] = [];
    const isSettled = this.#last === this.#record.applied && this.#keepsView(step);
    if (!isSettled && done.values !== hashOfValues(step, this.#observed.snapshot)) {
      const comparisons = [this.#viewDone(done), this.#last].flatMap((entry) =>
        entry ? [this.#since(entry)] : [],
      );
      // Edits were applied without the step while a release had dropped it, so no view is left to compare with.
      const wasDropped =
        !named(this.#record.declared?.steps, step.name) && done.hash !== this.#record.applied?.snapshot.hash;
      if (wasDropped || comparisons.some((comparison) => this.#edits(step, comparison)))
        reasons.push("edited");
      else
        reasons.push(
          comparisons.some(({ rulesChanged }) => rulesChanged) ? "rules-changed" : "schema-changed",
        );
    }
    if (this.changedInputs(step).length > 0) reasons.push("inputs-changed");
    if (done.version !== step.version) reasons.push("version-changed");
    return reasons;
  }

  /**
   * Reasons since the last plan that the step's hash does not show: an edit of an unnamed or redacted field, or a trigger.
   * The next attempt must store them, as it becomes the last plan.
   */
  sincePlanned(step: Step): Reason[] {
    const reasons = [...this.#ofEveryStep];
    if (this.#namesRedacted(step)) reasons.push("edited");
    if (this.isTriggered && this.#triggers(step)) reasons.push("triggered");
    return reasons;
  }

  /** Whether a field that no step names was edited since the last plan. */
  get hasUnnamedEdit(): boolean {
    return this.#ofEveryStep.includes("edited");
  }

  /** Whether the step's own values may have been edited since the last plan, though its hash cannot show that. */
  mayHideEdit(step: Step): boolean {
    const namesContent = step.on.some((path) => !path.startsWith("metadata."));
    return (namesContent && this.#ofEveryStep.includes("schema-changed")) || this.#namesRedacted(step);
  }

  /** Whether one edit is why both steps are owed. It counts even if it was taken back after an attempt began on it. */
  shareEdit(a: Step, b: Step): boolean {
    return workedViews(this.#record).some((entry) => {
      const { changes, redacted } = this.#since(entry);
      const paths = [...redacted, ...changes.map(({ path }) => path)];
      return paths.some((path) => touches(a, path) && touches(b, path));
    });
  }

  /** Whether there is a token that no plan has seen. */
  get isTriggered(): boolean {
    const { trigger } = this.#observed;
    const seen = [
      this.#record.trigger,
      this.#last && "trigger" in this.#last ? this.#last.trigger : undefined,
    ];
    return trigger !== undefined && !seen.includes(trigger);
  }

  /** Whether the step has the values, inputs and version that it was last planned with. */
  isAsPlanned(step: Step): boolean {
    const planned = named(this.#record.declared?.steps, step.name);
    if (!planned || !this.#last) return false;
    return (
      planned.version === step.version &&
      equalJson(planned.inputs, step.inputs) &&
      hashOfValues(planned, this.#last.snapshot) === hashOfValues(step, this.#observed.snapshot)
    );
  }

  digestOf(step: Step): string {
    return digestOfStep(step, this.#observed.snapshot);
  }

  /** Whether the attempt's clean-up, if it ran late, may have removed what the step has to make now. */
  mayBeUndoneBy(attempt: Attempt, step: Step): boolean {
    return (
      attempt.cleansUp?.includes(step.name) === true &&
      !sameValues(step, attempt.snapshot, this.#observed.snapshot)
    );
  }

  changedInputs(step: Step): string[] {
    const done = named(this.#record.completed, step.name);
    return done ? changedInputs(done.inputs, step.inputs) : [];
  }

  /** The user's edits at the step's paths since it was last done. This makes a diff. */
  changes(step: Step): Change[] {
    const from = this.#viewDone(named(this.#record.completed, step.name));
    return from ? this.#since(from).changes.filter(({ path }) => touches(step, path)) : [];
  }

  /** The view that the step was last done with. If the record no longer has it, the applied view stands in. */
  #viewDone(done: Completion | undefined): Earlier | undefined {
    return (
      keptViews(this.#record).find(({ snapshot }) => snapshot.hash === done?.hash) ?? this.#record.applied
    );
  }

  /** Whether an input was added to the step or removed from it, and none of the others has changed. */
  hasOnlyOtherInputs(step: Step): boolean {
    const before = named(this.#record.completed, step.name)?.inputs ?? {};
    return this.changedInputs(step).every(
      (name) => Object.hasOwn(before, name) !== Object.hasOwn(step.inputs, name),
    );
  }

  #isEditedSinceApplied(step: Step): boolean {
    const { applied, foundInUse, uncleaned } = this.#record;
    // With no record, the last view that was seen stands for the applied one: the object was found with it.
    const base = applied ?? (foundInUse ? uncleaned?.findLast(({ seen }) => seen) : undefined);
    return base !== undefined && this.#edits(step, this.#since(base));
  }

  #namesRedacted(step: Step): boolean {
    return this.#last !== undefined && this.#since(this.#last).redacted.some((path) => touches(step, path));
  }

  /** Spares an idle object the hashing. A step that is held is not done with the applied view, so it is hashed. */
  #keepsView({ name, on }: Step): boolean {
    if (named(this.#record.deferred, name)) return false;
    const before = named(this.#record.declared?.steps, name);
    return this.#last?.snapshot.hash === this.#observed.snapshot.hash && equalJson(before?.on, on);
  }

  #since(entry: Earlier): Comparison {
    const { snapshot } = this.#observed;
    return getOrCreate(this.#comparisons, entry, () => compareSnapshots(entry, snapshot, this.#options));
  }

  #edits(step: Step, { edited, before, after }: Comparison): boolean {
    return (
      edited && !equalButForDefaults(valuesOf(step, before), valuesOf(step, after), this.#options.schema)
    );
  }

  /** An edit of a field that no step names may matter to any of them. */
  #unnamedEdit({ edited, before, after, redacted, hidesEdit }: Comparison): Reason[] {
    if (hidesEdit) return ["schema-changed"];
    if (!edited) return [];
    const { steps, ignore } = this.#declared;
    const paths = [...steps.flatMap(({ on }) => on), ...ignore].map(parsePath);
    const isUnnamed = (path: string): boolean => !paths.some((each) => covers(each, parsePath(path)));
    return redacted.some(isUnnamed) || differsOutside(before, after, paths, this.#options.schema)
      ? ["edited"]
      : [];
  }

  /** A name that is no step's asks for a whole resync, so that a misspelling is not acknowledged with no work. */
  #triggers(step: Step): boolean {
    const names = triggeredSteps(this.#observed.trigger);
    const isWhole = names.length === 0 || names.some((name) => !named(this.#declared.steps, name));
    return names.includes(step.name) || (isWhole && allowsResync(step));
  }
}

function touches({ on }: Step, text: string): boolean {
  const path = parsePath(text);
  return on.some((each) => overlaps(parsePath(each), path));
}

/** Whether an edit at this path runs no step. */
export function isIgnored({ steps, ignore }: Declaration, path: string): boolean {
  const isListed = ignore.some((each) => covers(parsePath(each), parsePath(path)));
  return isListed && !steps.some((step) => touches(step, path));
}
