import type { Plan, WorkAction } from "../api/protocol.ts";
import type { Subject } from "../api/subject.ts";
import type { ManagedFieldsEntry } from "../json/object.ts";
import { closeRevision, type HistoryOptions, openRevision } from "../record/history.ts";
import {
  type Attempt,
  emptyRecord,
  type ObjectRecord,
  type RecordState,
  type Snapshot,
} from "../record/record.ts";
import { inheritedBy } from "../record/restored.ts";
import { named, remainingSteps } from "../record/steps.ts";
import { withoutRepeats, withoutStopped } from "./attempts.ts";
import { sameValues } from "./completions.ts";
import { decide, isWrittenAhead } from "./decide.ts";
import type { Call, Decision, DecisionInput } from "./decision.ts";
import { inOrder } from "./owed.ts";
import { planOf } from "./plan.ts";
import { betweenAttempts, type LocalState, type Replica, withAttempt, withUnwritten } from "./replica.ts";
import { withRevisionSteps } from "./step-report.ts";
import { encodeTicket } from "./ticket.ts";

export type BeginInput = Call &
  Pick<DecisionInput, "localState" | "observed" | "origin"> & {
    /** As stored, of whatever uid. */
    record: ObjectRecord | undefined;
    managedFields?: ManagedFieldsEntry[];
    /** Unique; used if an attempt is made. */
    newId: string;
  };

/** `write` must be durable, and then `localState` kept, before the operator sees `plan`. */
export type Begun = { plan: Plan; write?: ObjectRecord; localState: LocalState };

/** The caller's copy has been found to match `observed`. */
export function begin(input: BeginInput, replica: Replica): Begun {
  const { localState } = input;
  const decisionInput = decisionInputOf(input, replica);
  const decision = decide(decisionInput, replica);
  const { subject, trigger } = decision.observed;
  const record: ObjectRecord = { ...decisionInput.record, ...decision.record, subject };
  const options = { ...replica, managedFields: input.managedFields };
  const bare = planOf(decision, localState, replica);
  if (decision.action === "none" && decision.rewrite) {
    return { plan: bare, write: appliedAsItIs(record, decision, input, options), localState };
  }
  if (!decision.work) return { plan: bare, localState };

  const resumed = decision.open?.replica === replica.id ? decision.open : undefined;
  const attempt = resumed ?? newAttempt(decision, input, replica);
  const number = Math.max((localState.run?.number ?? 0) + 1, replica.now);
  const run = { attempt: attempt.id, number, trigger };
  const steps = attempt.steps && [
    ...new Set([...remainingSteps(attempt).map(({ name }) => name), ...(attempt.cleansUp ?? [])]),
  ];
  const groups = replica.rules.groupResyncAfterMs && !steps ? bare.groups : undefined;
  const plan: Plan = {
    ...bare,
    attempt: encodeTicket({ subject, attempt: attempt.id, run: number, steps, groups }),
    progress: attempt.progress,
  };
  if (resumed) return { plan, localState: { ...localState, run } };

  const next = { ...betweenAttempts(localState), run };
  if (!isWrittenAhead(decision) && !decisionInput.restored) {
    // It takes the place of an earlier unwritten attempt, so it follows the stored clock.
    const begun = ownRecord(input.record, subject, replica).clock + 1;
    return { plan, localState: { ...next, unwritten: { ...attempt, begun, acted: begun } } };
  }
  const attempts = withoutRepeats(record, replica).map((earlier) => handedOver(earlier, attempt));
  const opened = openRevision(withAttempt({ ...record, attempts }, attempt), attempt, options);
  return { plan, write: withRevisionSteps(opened, attempt, record), localState: next };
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

/** No step is owed, so the object's view is applied already. */
function appliedAsItIs(
  record: ObjectRecord,
  { observed: { snapshot }, comparison }: Decision,
  { inputs, newId }: BeginInput,
  options: HistoryOptions,
): ObjectRecord {
  const applied = record.applied && { ...record.applied, snapshot, inputs };
  const reasons = inOrder([
    ...(comparison?.edited ? (["edited"] as const) : []),
    ...(comparison?.schemaChanged ? (["schema-changed"] as const) : []),
    ...(comparison?.rulesChanged ? (["rules-changed"] as const) : []),
  ]);
  if (reasons.length === 0) return { ...record, applied };
  const action: WorkAction = comparison?.edited ? "update" : "resync";
  const work = { id: newId, action, reasons, snapshot, begunAt: options.now, failures: 0, steps: [] };
  return { ...withRevisionSteps(closeRevision(record, work, "succeeded", options), work), applied };
}

function newAttempt(
  { action, reasons, open, observed, record, steps }: Decision,
  { inputs, newId }: BeginInput,
  replica: Replica,
): Attempt {
  // Another replica's operation for the same work goes on here, so it keeps that attempt's token.
  const inherited = open?.progress === undefined ? undefined : open;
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
    steps: action === "delete" ? undefined : steps?.map(({ isNew: _, ...step }) => step),
    cleansUp: steps && action !== "delete" ? stepsWithOtherValues(record, observed.snapshot) : undefined,
    step: pendingStep?.name,
  };
}

function stepsWithOtherValues({ declared, applied, attempts }: RecordState, snapshot: Snapshot): string[] {
  const earlier = [...(applied ? [applied] : []), ...attempts];
  return (declared?.steps ?? [])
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
