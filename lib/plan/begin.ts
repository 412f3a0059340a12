import type { Inputs, Plan, WorkAction } from "../api/protocol.ts";
import type { Subject } from "../api/subject.ts";
import { touchedGroups } from "../diff/groups.ts";
import type { ManagedFieldsEntry } from "../diff/object.ts";
import { openRevision } from "../record/history.ts";
import { type Attempt, emptyRecord, type ObjectRecord, type RecordState } from "../record/record.ts";
import { type Decision, type DecisionInput, decide, isWrittenAhead } from "./decide.ts";
import { type LocalState, type Replica, withAttempt, withUnwritten } from "./replica.ts";
import { nextWorkAt, secondsUntil } from "./schedule.ts";
import { encodeTicket } from "./ticket.ts";

export type BeginInput = Pick<DecisionInput, "localState" | "observed" | "origin"> & {
  /** As stored, of whatever uid. */
  record: ObjectRecord | undefined;
  inputs: Inputs;
  managedFields?: ManagedFieldsEntry[];
  /** Unique; used if an attempt is made. */
  newId: string;
};

/** `write` must be durable, and then `localState` kept, before the operator sees `plan`. */
export type Begun = { plan: Plan; write?: ObjectRecord; localState: LocalState };

/** The caller's copy has been found to match `observed`. */
export function begin(input: BeginInput, replica: Replica): Begun {
  const { observed, localState } = input;
  const decisionInput = decisionInputOf(input, replica);
  const { record } = decisionInput;
  const decision = decide(decisionInput, replica);
  if (decision.action === "none" || !decision.work)
    return { plan: planOf(decision, decisionInput, replica), localState };

  const resumed = decision.open?.replica === replica.id ? decision.open : undefined;
  const attempt = resumed ?? newAttempt(decision.action, decision, input, record, replica);
  const number = Math.max((localState.run?.number ?? 0) + 1, replica.now);
  const run = { attempt: attempt.id, number, trigger: observed.trigger };
  const plan: Plan = {
    ...planOf(decision, decisionInput, replica),
    attempt: encodeTicket({ subject: observed.subject, attempt: attempt.id, run: number }),
    progress: attempt.progress,
  };
  if (resumed) return { plan, localState: { ...localState, run } };

  if (!isWrittenAhead(decision)) {
    // It takes the place of an earlier unwritten attempt, so it follows the stored clock.
    const begun = ownRecord(input.record, observed.subject, replica).clock + 1;
    return {
      plan,
      localState: { success: localState.success, run, unwritten: { ...attempt, begun, acted: begun } },
    };
  }
  const write = openRevision(withAttempt({ ...record, subject: observed.subject }, attempt), attempt, {
    ...replica,
    managedFields: input.managedFields,
  });
  return { plan, write, localState: { success: localState.success, run } };
}

export function decisionInputOf<State extends RecordState>(
  input: Omit<DecisionInput, "record"> & { record: State | undefined },
  replica: Replica,
): DecisionInput & { record: State | ObjectRecord } {
  const { record, localState, observed } = input;
  const replaced = record !== undefined && record.subject.uid !== observed.subject.uid;
  return {
    ...input,
    record: withUnwritten(ownRecord(record, observed.subject, replica), localState),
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

export const STALE_PLAN: Plan = {
  action: "stale",
  reasons: [],
  recheckAfterSeconds: 1,
  previous: null,
  changes: [],
  groups: [],
  unfinished: [],
};

/** The plan without its attempt. */
export function planOf(
  decision: Decision,
  { record, localState, observed }: DecisionInput,
  replica: Replica,
): Plan {
  const { action, reasons, comparison } = decision;
  const { groups } = replica.rules;
  const changes = comparison?.changes ?? [];
  let needed = decision.work ? Object.keys(groups) : [];
  if (reasons.join() === "edited") {
    needed = touchedGroups(groups, [...changes.map(({ path }) => path), ...(comparison?.redacted ?? [])]);
  }
  return {
    action,
    hash: observed.snapshot.hash,
    reasons,
    recheckAfterSeconds:
      action === "delete" ? 0 : secondsUntil(nextWorkAt(record, localState, replica), replica),
    previous: record.applied?.snapshot.view ?? null,
    previousApiVersion: record.applied?.snapshot.apiVersion,
    changes,
    groups: needed,
    unfinished: decision.unfinished.map(({ snapshot: { view, apiVersion }, outcome, progress }) => ({
      view,
      apiVersion,
      outcome,
      progress,
    })),
  };
}

function newAttempt(
  action: WorkAction,
  { reasons, open }: Decision,
  { observed, inputs, newId }: BeginInput,
  { clock }: RecordState,
  replica: Replica,
): Attempt {
  // Another replica's operation for the same work goes on here, so it keeps that attempt's token.
  const inherited = open?.progress === undefined ? undefined : open;
  return {
    id: newId,
    replica: replica.id,
    begun: clock + 1,
    acted: clock + 1,
    action,
    reasons,
    snapshot: observed.snapshot,
    inputs,
    trigger: inherited ? inherited.trigger : observed.trigger,
    progress: inherited?.progress,
    outcome: inherited ? "pending" : "running",
    failures: 0,
    begunAt: replica.now,
    updatedAt: replica.now,
  };
}
