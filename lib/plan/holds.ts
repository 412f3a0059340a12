// Which of the owed steps may run now. Each is held for a reason of its own, or waits for an earlier one that is.
import type { HoldReason, Reason } from "../api/protocol.ts";
import type { WindowState } from "../api/window.ts";
import type { RecordState } from "../record/record.ts";
import { allowsResync } from "../record/steps.ts";
import type { RolloutMode } from "../rules/rules.ts";
import type { Hold, ReleaseWork } from "./hold.ts";
import type { OwedStep } from "./owed.ts";
import type { StepChanges } from "./step-changes.ts";

export type HoldInput = {
  record: RecordState;
  changes: StepChanges;
  mode: RolloutMode;
  window: WindowState;
};

/** An owed step, and its fate. It runs unless it has a `hold`. */
export type SortedStep = OwedStep & {
  hold?: Hold;
  /** Present if a release is all that calls for the step. */
  release?: ReleaseWork;
  /** It is held, and known not to be done, so no approval skips it. */
  unskippable?: boolean;
};

type Sorted = {
  steps: SortedStep[];
  /** The release's work that runs if the object has a turn, and is held otherwise. */
  wantsTurn: ReleaseWork[];
};

export function applyHolds(owed: OwedStep[], input: HoldInput, hasTurn: boolean): Sorted {
  const withTurn = sorted(owed, input, true);
  const wantsTurn = withTurn.flatMap((each) => (!each.hold && needsTurn(each, input) && each.release) || []);
  if (wantsTurn.length === 0 || hasTurn) return { steps: withTurn, wantsTurn };
  const steps = sorted(owed, input, false);
  // A user's edit is never paced. If it needs a step that must follow the release's work, all of that runs with it.
  const isUsers = (step: SortedStep): boolean => !step.release && !isOwedForNoRecord(step, input);
  const delaysUser = steps.some((step, at) => step.hold && isUsers(step) && !withTurn[at]?.hold);
  return delaysUser ? { steps: withTurn, wantsTurn: [] } : { steps, wantsTurn };
}

function sorted(owed: OwedStep[], input: HoldInput, hasTurn: boolean): SortedStep[] {
  const steps: SortedStep[] = [];
  for (const each of owed) {
    const release = releaseOf(each, input);
    const check = needsCheck(each, input.record) || undefined;
    const step: SortedStep = { ...each, entry: { ...each.entry, check }, release };
    const own = ownHold(step, input, hasTurn);
    // A step's own doubt, approval or window is what a person can answer. A turn is no use while it has to wait.
    const earlier =
      own && own.why !== "rollout" ? undefined : steps.find((other) => waitsFor(step, other, input));
    const isBehind = earlier?.hold && earlier.hold.why !== own?.why;
    step.hold = isBehind
      ? { ...(earlier.hold as Hold), after: earlier.hold?.after ?? earlier.step.name }
      : own;
    step.unskippable = isKnownUndone(step, input.record);
    steps.push(step);
  }
  return steps;
}

/**
 * Whether a skip that is meant for a doubt would lose this step's work: it only waits for another step's doubt, or a
 * change has taken the place of its own. Once that change is stored, `begun` is all that remains of the doubt.
 */
function isKnownUndone({ step, entry, hold, sinceDone }: SortedStep, record: RecordState): boolean {
  if (!hold || entry.doubt) return false;
  const wasInDoubt = record.foundInUse === true || entry.begun !== undefined;
  return hold.why === "doubt" || (wasInDoubt && !allowsResync(step) && sinceDone.length > 0);
}

/**
 * The step's hold, apart from waiting for an earlier step. The rollout is checked last, so an object that waits for a
 * person or a window takes no place in it.
 */
export function ownHold(step: SortedStep, input: HoldInput, hasTurn: boolean): Hold | undefined {
  const { entry, release } = step;
  const { record, mode, window } = input;
  if (entry.asked) return undefined;
  if (entry.doubt && !entry.check && !isApproved(step, "doubt")) return { why: "doubt", doubt: entry.doubt };
  if (release && mode === "manual" && !isApproved(step, "approval")) return { why: "approval" };
  const isNewObject = !record.applied && !record.foundInUse;
  const isFelt = step.step.disruptive && !isNewObject && entry.begun !== "yes";
  if (isFelt && !window.isOpen && !isApproved(step, "window")) {
    return { why: "window", opensAt: window.opensAt, error: window.error };
  }
  return !hasTurn && needsTurn(step, input) ? { why: "rollout" } : undefined;
}

function needsTurn(step: SortedStep, { mode }: HoldInput): boolean {
  return step.release !== undefined && mode !== "immediate" && !isApproved(step, "rollout");
}

function isApproved({ entry }: OwedStep, why: HoldReason): boolean {
  return entry.approval?.answers.includes(why) === true;
}

/** The operator's check answers a doubt, and is asked before a step that a release adds. */
function needsCheck(owed: OwedStep, { applied }: RecordState): boolean {
  const { step, entry, sinceDone } = owed;
  if (!step.doneIf || entry.asked) return false;
  if (entry.doubt) return !isApproved(owed, "doubt");
  return applied !== undefined && sinceDone.includes("new") && !entry.begun;
}

const RESYNCS: Reason[] = ["due", "restored", "unconfirmed", "unfinished"];

/**
 * The release's work, if a release is all that calls for the step. Only such work is paced. A resync that is due as well
 * changes nothing, but an edit or a trigger makes it the user's work.
 */
function releaseOf(owed: OwedStep, input: HoldInput): ReleaseWork | undefined {
  const { record, changes } = input;
  const { step, entry, sinceDone, sincePlanned, lasting, isUnderWay } = owed;
  // Lost records, or a move onto steps, would otherwise restart a whole fleet at once, with a release that may be bad.
  if (step.disruptive && !isUnderWay && !entry.doubt && isOwedForNoRecord(owed, input))
    return { name: step.name, version: step.version, cause: "version" };
  if (!record.applied || sinceDone.length === 0 || entry.doubt || entry.asked || isUnderWay) return undefined;
  if (sincePlanned.length > 0 || lasting.some((reason) => !RESYNCS.includes(reason))) return undefined;
  if (sinceDone.includes("edited") || !changes.hasOnlyOtherInputs(step)) return undefined;
  const isVersion = sinceDone.includes("new") || sinceDone.includes("version-changed");
  return { name: step.name, version: step.version, cause: isVersion ? "version" : "default" };
}

/**
 * Whether the step is owed only because an operator had worked on the object before there was a record of its steps.
 * A token that names no step may be as old as that work, so it does not count as a request.
 */
function isOwedForNoRecord({ entry }: OwedStep, { record }: HoldInput): boolean {
  const isChanged = entry.reasons.some((reason) => reason === "edited" || reason === "inputs-changed");
  return record.foundInUse === true && !entry.asked && !isChanged;
}

/** Whether `later` is owed for a change that is held at `earlier`. An operation that is pending is seen to its end. */
function waitsFor(later: SortedStep, earlier: SortedStep, input: HoldInput): boolean {
  if (!earlier.hold || later.entry.asked || later.entry.progress !== undefined) return false;
  const isEdit = holdsEdit(earlier, input);
  // Only a resync is held, and nothing depends on that.
  if (!isEdit && earlier.sinceDone.length === 0) return false;
  // New code may rely on any earlier step.
  if (later.sinceDone.includes("new") || later.sinceDone.includes("version-changed")) return true;
  // Both are owed for a new default, which they share if they name the same field.
  if (later.release && earlier.release) return later.step.on.some((path) => earlier.step.on.includes(path));
  if (!isEdit) return false;
  if (later.entry.changedInputs?.some((name) => earlier.entry.changedInputs?.includes(name))) return true;
  if (hasUnnamedEdit(later, input) && hasUnnamedEdit(earlier, input)) return true;
  const isOwedForEdit = later.entry.reasons.some((reason) => reason === "edited" || reason === "unfinished");
  return isOwedForEdit && input.changes.shareEdit(later.step, earlier.step);
}

function hasUnnamedEdit({ entry, sincePlanned, lasting }: OwedStep, { changes }: HoldInput): boolean {
  return (
    (changes.hasUnnamedEdit && sincePlanned.includes("edited")) ||
    (!entry.doubt && lasting.includes("edited"))
  );
}

/** Whether holding this step leaves the user's spec unapplied, as holding a release's work or a resync does not. */
export function holdsEdit(step: SortedStep, { record, changes }: HoldInput): boolean {
  const { entry, sincePlanned, lasting } = step;
  if (entry.doubt || record.applied?.evidence !== "reported") return true;
  // The step may have left the results of values that the spec no longer has.
  if (entry.begun && lasting.includes("unfinished")) return true;
  const isHidden = [...sincePlanned, ...lasting].includes("schema-changed");
  return isHidden || entry.reasons.includes("edited") || !changes.hasOnlyOtherInputs(step.step);
}
