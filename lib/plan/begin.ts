import { touchedGroups } from "../diff/groups.ts";
import type { ManagedFieldsEntry } from "../diff/object.ts";
import { openRevision } from "../record/history.ts";
import { type Need, needOf, type Situation } from "./decide.ts";
import type { Inputs, Plan, WorkAction } from "../api/protocol.ts";
import { type Attempt, emptyRecord, type ObjectRecord, type RecordState, type Subject } from "../record/record.ts";
import { type Memo, type Replica, withAttempt, withUnwritten } from "./replica.ts";
import { nextWorkAt, secondsUntil } from "./schedule.ts";
import { encodeTicket } from "./ticket.ts";

export type BeginInput = Pick<Situation, "memo" | "observed" | "origin"> & {
  /** As stored, of whatever uid. */
  record: ObjectRecord | undefined;
  inputs: Inputs;
  managedFields?: ManagedFieldsEntry[];
  /** Unique; used if an attempt is made. */
  newId: string;
};

/** `write` must be durable, and then `memo` kept, before the operator sees `plan`. */
export type Begun = { plan: Plan; write?: ObjectRecord; memo: Memo };

/** The caller's copy has been found to match `observed`. */
export function begin(input: BeginInput, replica: Replica): Begun {
  const { observed, memo } = input;
  const situation = situationOf(input, replica);
  const { record } = situation;
  const need = needOf(situation, replica);
  if (need.action === "none" || !need.work) return { plan: planOf(need, situation, replica), memo };

  const resumed = need.open?.replica === replica.id ? need.open : undefined;
  const attempt = resumed ?? newAttempt(need.action, need, input, record, replica);
  const number = Math.max((memo.run?.number ?? 0) + 1, replica.now);
  const run = { attempt: attempt.id, number, trigger: observed.trigger };
  const plan: Plan = {
    ...planOf(need, situation, replica),
    attempt: encodeTicket({ subject: observed.subject, attempt: attempt.id, run: number }),
    progress: attempt.progress,
  };
  if (resumed) return { plan, memo: { ...memo, run } };

  // Neither of these tells the operator to make anything new, so neither needs to be written ahead.
  if (need.action === "delete" || need.reasons.join() === "due") {
    // It takes the place of an earlier unwritten attempt, so it follows the stored clock.
    const begun = ownRecord(input.record, observed.subject, replica).clock + 1;
    return { plan, memo: { success: memo.success, run, unwritten: { ...attempt, begun, acted: begun } } };
  }
  const write = openRevision(withAttempt({ ...record, subject: observed.subject }, attempt), attempt, {
    ...replica,
    managedFields: input.managedFields,
  });
  return { plan, write, memo: { success: memo.success, run } };
}

export function situationOf<State extends RecordState>(
  input: Omit<Situation, "record"> & { record: State | undefined },
  replica: Replica,
): Situation & { record: State | ObjectRecord } {
  const { record, memo, observed } = input;
  const replaced = record !== undefined && record.subject.uid !== observed.subject.uid;
  return {
    ...input,
    record: withUnwritten(ownRecord(record, observed.subject, replica), memo),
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
export function planOf(need: Need, { record, memo, observed }: Situation, replica: Replica): Plan {
  const { action, reasons, comparison } = need;
  const { groups } = replica.rules;
  const changes = comparison?.changes ?? [];
  let needed = need.work ? Object.keys(groups) : [];
  if (reasons.join() === "edited") {
    needed = touchedGroups(groups, [...changes.map(({ path }) => path), ...(comparison?.redacted ?? [])]);
  }
  return {
    action,
    hash: observed.snapshot.hash,
    reasons,
    recheckAfterSeconds: action === "delete" ? 0 : secondsUntil(nextWorkAt(record, memo, replica), replica),
    previous: record.applied?.snapshot.view ?? null,
    previousApiVersion: record.applied?.snapshot.apiVersion,
    changes,
    groups: needed,
    unfinished: need.unfinished.map(({ snapshot: { view, apiVersion }, outcome, progress }) => ({
      view,
      apiVersion,
      outcome,
      progress,
    })),
  };
}

function newAttempt(
  action: WorkAction,
  { reasons, open }: Need,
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
