// The answer to `begin`: the plan, and the record that must be stored before the operator sees it.

import type { Plan, Reason, WorkAction } from "../api/protocol.ts";
import type { Subject } from "../api/subject.ts";
import type { ManagedFieldsEntry } from "../json/object.ts";
import { closeRevision, type HistoryOptions, openRevision } from "../record/history.ts";
import {
  type Attempt,
  emptyRecord,
  type ObjectRecord,
  type RecordState,
  type Snapshot,
  wasCalled,
  workedViews,
} from "../record/record.ts";
import { inheritedBy } from "../record/restored.ts";
import { named, remainingSteps } from "../record/steps.ts";
import { storedAlike } from "../record/stored.ts";
import { withoutRepeats, withoutStopped } from "./attempts.ts";
import { sameValues } from "./completions.ts";
import { decide, isWrittenAhead } from "./decide.ts";
import type { Call, Decision, DecisionInput } from "./decision.ts";
import { WHOLE_VIEW } from "./declaration.ts";
import { withUnprovenViews } from "./found-work.ts";
import type { ReleaseWork } from "./hold.ts";
import { heldSteps, planOf, unheldSteps } from "./plan.ts";
import { betweenAttempts, type LocalState, type Replica, withAttempt, withUnwritten } from "./replica.ts";
import { withHolds, withRevisionSteps } from "./revision-steps.ts";
import { type SeenEdit, withEdits } from "./seen-edits.ts";
import { encodeTicket } from "./ticket.ts";
import { wasWorkedOnUnreported } from "./unreported-work.ts";

export type BeginInput = Call &
  Pick<DecisionInput, "localState" | "observed" | "origin"> & {
    /** As stored, of whatever uid. */
    record: ObjectRecord | undefined;
    managedFields?: ManagedFieldsEntry[];
    /** Since when the operator has had a change stream open for this kind. */
    listeningSince?: number;
    /** Gives the edits that the watch has shown, and that history may not have yet. */
    seenEdits?(): SeenEdit[];
    /** Unique; used if an attempt is made. */
    newId: string;
    /** Asked if a release's work waits only for the object's turn. True reserves a place in the rollout. */
    takeTurn?(work: ReleaseWork[]): boolean;
  };

/** `write` must be durable, and then `localState` kept, before the operator sees `plan`. */
export type Begun = { plan: Plan; write?: ObjectRecord; localState: LocalState };

/** The caller's copy has been found to match `observed`. */
export function begin(input: BeginInput, replica: Replica): Begun {
  const { localState } = input;
  const decisionInput = withFoundWork(decisionInputOf(input, replica), input, replica);
  const held = decide(decisionInput, replica);
  const hasTurn = held.wantsTurn && input.takeTurn?.(held.wantsTurn);
  const decision = hasTurn ? decide({ ...decisionInput, turn: true }, replica) : held;
  const { subject, trigger } = decision.observed;
  const record: ObjectRecord = { ...decisionInput.record, ...decision.record, subject };
  const options = { ...replica, managedFields: input.managedFields };
  const bare = planOf(decision, localState, replica);
  if (!decision.work) return { plan: bare, write: withoutWork(record, decision, input, options), localState };

  const { resumed } = decision;
  const attempt = resumed ?? newAttempt(decision, input, replica);
  const number = Math.max((localState.run?.number ?? 0) + 1, replica.now);
  const run = { attempt: attempt.id, number, trigger };
  const steps = attempt.steps && [
    ...new Set([...remainingSteps(attempt).map(({ name }) => name), ...(attempt.cleansUp ?? [])]),
  ];
  const groups = steps ? undefined : [...bare.groups, WHOLE_VIEW];
  const plan: Plan = {
    ...bare,
    attempt: encodeTicket({ subject, attempt: attempt.id, run: number, steps, groups }),
    progress: attempt.progress,
  };
  if (resumed) {
    // The last run may have ended with no report. The next report would hide that, so it is stored first.
    const hasLearnt = !storedAlike(resumed.steps, decisionInput.record.attempts.at(-1)?.steps);
    if (!hasLearnt && !decision.rewrite) return { plan, localState: { ...localState, run } };
    return { plan, write: record, localState: { ...localState, run, unwritten: undefined } };
  }

  const next = { ...betweenAttempts(localState), run };
  if (!isWrittenAhead(decision) && !decisionInput.restored) {
    // It takes the place of an earlier unwritten attempt, so it follows the stored clock.
    const begun = ownRecord(input.record, subject, replica).clock + 1;
    return { plan, localState: { ...next, unwritten: { ...attempt, begun, acted: begun } } };
  }
  const attempts = withoutRepeats(record, replica).map((earlier) => handedOver(earlier, attempt));
  const opened = openRevision(withAttempt({ ...record, attempts }, attempt), attempt, options);
  const names = heldSteps(decision).map(({ name }) => name);
  const write = withHolds(
    withRevisionSteps(opened, attempt, record),
    { attempt, held: names, skip: decision.skip },
    record,
  );
  return { plan, write, localState: next };
}

function withFoundWork(
  asked: DecisionInput & { record: ObjectRecord },
  { managedFields, listeningSince, seenEdits }: BeginInput,
  replica: Replica,
): DecisionInput & { record: ObjectRecord } {
  const { record, origin, observed } = asked;
  if (wasCalled(record)) {
    const unreported = wasWorkedOnUnreported(record, observed, {
      managedFields,
      listeningSince,
      now: replica.now,
    });
    return { ...asked, unreported };
  }
  // If no operator has worked on the object, its earlier specs made nothing.
  if (!observed.inUse) return asked;
  const edits = (seenEdits?.() ?? []).filter(
    ({ snapshot }) => snapshot.generation !== observed.snapshot.generation,
  );
  const seen = withEdits(record, edits, { ...replica, origin });
  return { ...asked, record: withUnprovenViews(seen, observed.snapshot) };
}

export function decisionInputOf<State extends RecordState>(
  input: Omit<DecisionInput, "record"> & { record: State | undefined },
  replica: Replica,
): DecisionInput & { record: State | ObjectRecord } {
  const { record, localState } = input;
  const { subject } = input.observed;
  const replaced = record !== undefined && record.subject.uid !== subject.uid;
  if (replaced && record.restoredAt !== undefined) {
    return { ...input, record: inheritedBy(record, subject), restored: true };
  }
  return {
    ...input,
    record: withUnwritten(withoutStopped(ownRecord(record, subject, replica), replica), localState),
    origin: replaced ? "replaced" : input.origin,
  };
}

/** A new uid starts afresh. */
export function ownRecord<State extends RecordState>(
  record: State | undefined,
  subject: Subject,
  { operator }: { operator: string },
): State | ObjectRecord {
  return record?.subject.uid === subject.uid ? record : emptyRecord(operator, subject);
}

/** What a plan with no attempt must store, if anything. With `none`, the object's view is applied as it is. */
function withoutWork(
  record: ObjectRecord,
  { action, rewrite, observed: { snapshot }, status: { comparison } }: Decision,
  { inputs, newId }: BeginInput,
  options: HistoryOptions,
): ObjectRecord | undefined {
  if (!rewrite || action === "stalled") return undefined;
  // A clock above 0 says that the operator calls, which ends inference.
  if (action === "paused") return { ...record, clock: Math.max(record.clock, 1) };
  const applied = record.applied && { ...record.applied, snapshot, inputs };
  const reasons: Reason[] = [];
  if (comparison?.edited) reasons.push("edited");
  if (comparison?.schemaChanged) reasons.push("schema-changed");
  if (comparison?.rulesChanged) reasons.push("rules-changed");
  if (reasons.length === 0) return { ...record, applied };
  const kind: WorkAction = comparison?.edited ? "update" : "resync";
  const work = { id: newId, action: kind, reasons, snapshot, begunAt: options.now, failures: 0, steps: [] };
  return { ...withRevisionSteps(closeRevision(record, work, "succeeded", options), work), applied };
}

function newAttempt(decision: Decision, { inputs, newId }: BeginInput, replica: Replica): Attempt {
  const { action, reasons, open, observed, record } = decision;
  // Another replica's operation for the same work goes on here, so it keeps that attempt's token.
  const inherited = open?.progress === undefined ? undefined : open;
  const steps = decision.steps && unheldSteps(decision).map(({ entry }) => entry);
  const pendingStep = steps?.find(({ progress }) => progress !== undefined);
  return {
    id: newId,
    replica: replica.id,
    begun: record.clock + 1,
    acted: record.clock + 1,
    action: action as WorkAction,
    reasons,
    snapshot: observed.snapshot,
    inputs,
    trigger: inherited ? inherited.trigger : observed.trigger,
    progress: inherited?.progress,
    outcome: inherited || pendingStep ? "pending" : "running",
    failures: 0,
    begunAt: replica.now,
    updatedAt: replica.now,
    steps,
    cleansUp: steps && !record.editHeld ? stepsWithOtherValues(record, observed.snapshot) : undefined,
    step: pendingStep?.name,
  };
}

function stepsWithOtherValues(record: RecordState, snapshot: Snapshot): string[] {
  const earlier = workedViews(record);
  return (record.declared?.steps ?? [])
    .filter((step) => earlier.some((entry) => !sameValues(step, entry.snapshot, snapshot)))
    .map(({ name }) => name);
}

/** An operation that the new attempt carries on is no longer the earlier one's. */
function handedOver(earlier: Attempt, { steps: next }: Attempt): Attempt {
  const steps = earlier.steps?.map((step) =>
    step.progress === named(next, step.name)?.progress ? { ...step, progress: undefined } : step,
  );
  return { ...earlier, steps };
}
