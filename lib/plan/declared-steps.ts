// The work of an operator that declares its steps.
import type { Reason } from "../api/protocol.ts";
import { windowAt } from "../api/window.ts";
import { sameContent } from "../record/compare.ts";
import type { Attempt, RecordState } from "../record/record.ts";
import { recordStatusOf } from "../record/record-status.ts";
import { type Declaration, named, remainingSteps, type Step } from "../record/steps.ts";
import { storedAlike } from "../record/stored.ts";
import { newApproval, withApprovals, withSkipped } from "./approve.ts";
import { toTakeOver } from "./attempts.ts";
import { lastAttempt, withBegunSteps } from "./begun.ts";
import { carryOver } from "./carry-over.ts";
import type { DecisionInput, Work } from "./decision.ts";
import { droppedSteps, heldEntries, outdatedBy, unlessEmpty } from "./deferred.ts";
import { applyHolds, type HoldInput, holdsEdit, type SortedStep } from "./holds.ts";
import { type OwedStep, owedSteps } from "./owed.ts";
import type { Replica } from "./replica.ts";
import { resyncReasons } from "./schedule.ts";
import { withSpent } from "./spent.ts";
import { StepChanges } from "./step-changes.ts";

export function workOfSteps(input: DecisionInput, sent: Declaration, replica: Replica): Work {
  const { observed, redo = [] } = input;
  const carried = carryOver(withBegunSteps(input.record, input.localState, replica), sent, input, replica);
  const { record, declared } = carried;
  const changes = new StepChanges(record, declared, observed, replica);
  const status = recordStatusOf({ ...record, declared }, observed, replica);
  const isDeclared = storedAlike(record.declared, declared);
  const open = isDeclared && !changes.isTriggered ? status.current : undefined;
  const sort = sorter(input, carried, changes, replica);

  // This first sorting tells whether there is work, and whether the open attempt can go on with it.
  const takenOver = toTakeOver(record, replica);
  const first = sort(takenOver);
  const isStalled =
    open?.terminal === true && open.outcome === "failed" && redo.length === 0 && !endsHold(first, record);
  const goesOn = open?.replica === replica.id && takenOver.length === 1 && isAsPlanned(first, open, record);
  const resumed = goesOn ? open : undefined;
  const isNeeded =
    first.steps.some(({ hold }) => !hold) ||
    first.skipped.length > 0 ||
    (!first.editHeld &&
      (record.applied?.evidence !== "reported" ||
        status.triggered ||
        input.restored === true ||
        takenOver.length > 0));
  // A new attempt's success will clear this replica's earlier attempts, so it has to answer for them too.
  const everyOwn =
    isNeeded && !resumed && !isStalled ? toTakeOver(record, replica, { own: true }) : takenOver;
  const sorted = everyOwn.length > takenOver.length ? sort(everyOwn) : first;
  const { steps, skipped, wantsTurn, editHeld, approval } = sorted;

  const next = nextRecord({ ...input, record }, declared, { ...sorted, isNeeded }, replica.now);
  const isApplied =
    editHeld || (record.applied !== undefined && sameContent(record.applied.snapshot, observed.snapshot));
  const reasons = [...steps.filter(({ hold }) => !hold), ...skipped].flatMap(({ entry }) => entry.reasons);
  return {
    record: next,
    status,
    open: isStalled ? open : resumed,
    resumed,
    need: isStalled ? "stalled" : isNeeded ? "work" : editHeld ? "paused" : "none",
    reasons: status.triggered ? [...reasons, "triggered"] : reasons,
    rewrite: differs(input.record, next) || (!isApplied && !resumed),
    steps,
    changes,
    wantsTurn: unlessEmpty(wantsTurn),
    skip:
      approval && skipped.length > 0
        ? { by: approval.by, steps: skipped.map(({ step }) => step.name), skip: true }
        : undefined,
  };
}

/** The record with today's steps, and with what is held, skipped or dropped. `isNeeded` says that there is work. */
function nextRecord(
  { record, observed, turn }: DecisionInput,
  declared: Declaration,
  { steps, skipped, wantsTurn, editHeld, isNeeded }: Sorted & { isNeeded: boolean },
  now: number,
): RecordState {
  const dropped = droppedSteps(record, declared.steps);
  const completed = [
    ...(record.completed ?? []).filter(({ name }) => named(declared.steps, name)),
    ...dropped.completed,
  ];
  const outdated = isNeeded ? outdatedBy(observed.snapshot, dropped) : [];
  const next: RecordState = {
    ...withSkipped({ ...record, completed }, skipped, observed.snapshot, now),
    declared,
    deferred: unlessEmpty([...heldEntries(steps, isNeeded), ...dropped.deferred, ...outdated]),
    editHeld: editHeld || undefined,
    turn: turnOf(record, declared, turn ? wantsTurn : []),
    approval: observed.approval?.id ?? record.approval,
    spent: withSpent(record.spent, {
      triggers: [record.trigger, observed.trigger],
      approval: observed.approval?.id,
    }),
  };
  // All that the last attempt had left to do is now held, so it must not be resumed.
  const last = lastAttempt(next);
  if (!isNeeded && editHeld && last && !last.parked) {
    next.attempts = next.attempts.map((attempt) =>
      attempt === last ? { ...attempt, parked: true } : attempt,
    );
  }
  return next;
}

type Sorted = ReturnType<typeof applyHolds> & {
  skipped: OwedStep[];
  editHeld: boolean;
  approval?: { by: string };
};

/** Gives the function that finds the owed steps and their holds, once it is told which attempts are taken over. */
function sorter(
  input: DecisionInput,
  { record, declared }: { record: RecordState; declared: Declaration },
  changes: StepChanges,
  replica: Replica,
): (takenOver: Attempt[]) => Sorted {
  const { observed, redo = [] } = input;
  const { rollout: mode = "immediate", window: usual } = replica.rules;
  const text = declared.steps.some(({ disruptive }) => disruptive) ? (observed.window ?? usual) : undefined;
  const holds: HoldInput = { record, changes, mode, window: windowAt(text, replica.now) };
  const approval = newApproval(record, observed);
  const resyncs = (step: Step): Reason[] => resyncReasons(step, { ...input, record }, replica);
  const asked = { record, declared, changes, trigger: observed.trigger, redo, resyncs, canHold: true };
  return (takenOver) => {
    const all = owedSteps({ ...asked, takenOver });
    const { owed, skipped } = withApprovals(all, approval, observed.snapshot, holds);
    const sorted = applyHolds(owed, holds, input.turn === true);
    const editHeld = sorted.steps.some((step) => step.hold && holdsEdit(step, holds));
    return { ...sorted, skipped, editHeld, approval };
  };
}

/** Whether the steps to run are exactly those that the open attempt has yet to do, and in the same way. */
function isAsPlanned({ steps, skipped, editHeld }: Sorted, open: Attempt, record: RecordState): boolean {
  const toRun = steps.filter(({ hold }) => !hold);
  const remaining = remainingSteps(open);
  const isPlanned = ({ entry, goesOn }: SortedStep): boolean => {
    const planned = named(remaining, entry.name);
    return goesOn && entry.check === planned?.check && storedAlike(entry.approval, planned?.approval);
  };
  return (
    skipped.length === 0 &&
    editHeld === Boolean(record.editHeld) &&
    toRun.length === remaining.length &&
    toRun.every(isPlanned)
  );
}

/** A step that is no longer held gets its run, even though another has failed for good. */
function endsHold({ steps, skipped }: Sorted, { deferred }: RecordState): boolean {
  return skipped.length > 0 || steps.some(({ hold, step }) => !hold && named(deferred, step.name));
}

/** An object keeps its place until the version changes again. One that was failing already takes none. */
function turnOf(
  record: RecordState,
  { steps }: Declaration,
  taken: RecordState["turn"] = [],
): RecordState["turn"] {
  const kept = (record.turn ?? []).filter(({ name, version }) =>
    steps.some((step) => step.name === name && step.version === version),
  );
  if (kept.length === 0 && lastAttempt(record)?.outcome === "failed") return undefined;
  return unlessEmpty([...kept.filter(({ name }) => !named(taken, name)), ...taken]);
}

/** Whether a decision has changed anything that the record must keep even if no attempt is made. */
function differs(stored: RecordState, next: RecordState): boolean {
  const [before, after] = [lastAttempt(stored), lastAttempt(next)];
  return (
    !storedAlike(stored.declared, next.declared) ||
    !storedAlike(stored.deferred, next.deferred) ||
    stored.editHeld !== next.editHeld ||
    stored.approval !== next.approval ||
    before?.parked !== after?.parked
  );
}
