// What an approval does to the steps that are held. lib/api/approval.ts has the annotation.
import type { Approval } from "../api/approval.ts";
import type { HoldReason } from "../api/protocol.ts";
import { hashOf } from "../diff/hash.ts";
import { equalJson } from "../json/json.ts";
import type { Observed } from "../record/observe.ts";
import type { RecordState, Snapshot } from "../record/record.ts";
import { named, type Step, type StepApproval } from "../record/steps.ts";
import { completionOf, digestOfStep } from "./completions.ts";
import { applyHolds, type HoldInput, ownHold } from "./holds.ts";
import type { OwedStep } from "./owed.ts";
import { isSpent } from "./spent.ts";

/** The object's approval, if it is news to the record and was given for the object as it is. */
export function newApproval(record: RecordState, { approval }: Observed): Approval | undefined {
  const isNews =
    approval?.isCurrent && approval.id !== record.approval && !isSpent(record.spent, approval.id);
  return isNews ? approval : undefined;
}

/**
 * The owed steps with the approvals that hold for them, without those that `approval` skips. An earlier approval lapses
 * when the step's values change.
 */
export function withApprovals(
  owed: OwedStep[],
  approval: Approval | undefined,
  snapshot: Snapshot,
  input: HoldInput,
): { owed: OwedStep[]; skipped: OwedStep[] } {
  const standing = owed.map((each) =>
    !each.entry.approval || stillHolds(each.entry.approval, each, snapshot)
      ? each
      : approved(each, undefined),
  );
  if (!approval) return { owed: standing, skipped: [] };
  const { steps } = applyHolds(standing, input, false);
  const answered = steps.flatMap((each) => {
    const { name } = each.step;
    const isNamed = approval.steps?.includes(name);
    if (!each.hold || isNamed === false || !wasShown(each.step, input.record)) return [];
    const own = ownHold(each, input, false);
    if (approval.skip && each.unskippable) return [];
    // A step that only waits for another has nothing to approve, and is skipped only by name.
    return own || (isNamed && approval.skip) ? { name, why: own?.why } : [];
  });
  if (approval.skip) {
    const skipped = standing.filter(({ step }) => named(answered, step.name));
    return { owed: standing.filter((each) => !skipped.includes(each)), skipped };
  }
  const withAnswer = (each: OwedStep): OwedStep => {
    const why = named(answered, each.step.name)?.why;
    if (!why) return each;
    const answers = [...new Set([...(each.entry.approval?.answers ?? []), ...answersTo(why, input)])];
    return approved(each, { by: approval.by, answers, ...digestsOf(each.step, snapshot) });
  };
  return { owed: standing.map(withAnswer), skipped: [] };
}

/**
 * An approval answers the hold that was shown. Approving a whole fleet for a manual rollout therefore opens no window,
 * and skips no turn however often it is done. Who settles a doubt has asked for the step to run.
 */
function answersTo(why: HoldReason, { mode }: HoldInput): HoldReason[] {
  if (why === "doubt") return ["doubt", "window"];
  return why === "rollout" && mode === "manual" ? [] : [why];
}

/** The approval's own digest covers the object. A version or an input that no plan had seen was not approved. */
function wasShown({ name, version, inputs }: Step, { declared }: RecordState): boolean {
  const shown = named(declared?.steps, name);
  return shown !== undefined && shown.version === version && equalJson(shown.inputs, inputs);
}

function approved(owed: OwedStep, approval: StepApproval | undefined): OwedStep {
  return { ...owed, entry: { ...owed.entry, approval } };
}

function stillHolds(approval: StepApproval, { step, sincePlanned }: OwedStep, snapshot: Snapshot): boolean {
  const now = digestsOf(step, snapshot);
  const mayBeEdited = sincePlanned.some((reason) => reason !== "triggered");
  return approval.for === now.for && (!mayBeEdited || approval.view === now.view);
}

function digestsOf(step: Step, snapshot: Snapshot): Pick<StepApproval, "for" | "view"> {
  const generation = (snapshot.redacted.length > 0 && snapshot.generation) || null;
  return { for: digestOfStep(step, snapshot), view: hashOf([snapshot.hash, generation]).slice(-16) };
}

/** The record with these steps done, as if they had just run. */
export function withSkipped(
  record: RecordState,
  skipped: OwedStep[],
  snapshot: Snapshot,
  now: number,
): RecordState {
  if (skipped.length === 0) return record;
  const completions = skipped.map(({ step }) => completionOf(step, snapshot, now));
  return {
    ...record,
    completed: [...(record.completed ?? []).filter(({ name }) => !named(completions, name)), ...completions],
    attempts: record.attempts.map((attempt) => ({
      ...attempt,
      steps: attempt.steps?.map((entry) =>
        named(completions, entry.name) ? { ...entry, done: true } : entry,
      ),
    })),
  };
}
