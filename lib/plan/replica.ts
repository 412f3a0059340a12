// What a decision depends on beside the record and the object: the sidecar that makes it, and what only that sidecar knows.
import type { FinishRequest } from "../api/protocol.ts";
import type { CompareOptions } from "../record/compare.ts";
import type { Attempt, RecordState } from "../record/record.ts";
import type { KindRules } from "../rules/rules.ts";

/** What a decision needs to know of the sidecar that makes it. */
export type Replica = CompareOptions & {
  operator: string;
  id: string;
  now: number;
  rules: KindRules;
  /** How long another replica's attempt may go on running after it was superseded. */
  graceMs: number;
  /** When the operator first called this replica. Slots before it were another replica's to serve. */
  servingSince: number;
  /** Whether that replica has shut down, having heard the end of all the work that it planned for this uid. */
  hasStopped?(replica: string, uid: string): boolean;
};

/**
 * What one replica remembers of one uid, to spare the cluster writes.
 * Losing it can repeat work or skip one periodic resync, but never loses a change.
 */
export type LocalState = {
  /** The latest run. Numbers start from the time, so they keep rising if this state is lost. It is open until it has an `outcome`. */
  run?: { attempt: string; number: number; trigger?: string; outcome?: FinishRequest["outcome"] };
  /** A `due` resync or a `delete`, neither of which is written ahead. */
  unwritten?: Attempt;
  /** Failures of the open attempt that the record does not count yet. */
  failures?: number;
  /** The last success of an unwritten attempt, and the record's clock at the time. */
  success?: { attempt: string; clock: number; deleted: boolean };
  /** When each step was last done in an unwritten attempt. */
  resynced?: { name: string; at: number }[];
};

/** The part that outlasts an attempt. */
export function betweenAttempts({ success, resynced }: LocalState): LocalState {
  return { success, resynced };
}

/** The record as this replica knows it: with its unwritten attempt, unless other work has overtaken that. */
export function withUnwritten<State extends RecordState>(record: State, { unwritten }: LocalState): State {
  return unwritten?.begun === record.clock + 1 ? withAttempt(record, unwritten) : record;
}

export function withAttempt<State extends RecordState>(record: State, attempt: Attempt): State {
  const earlier = record.attempts.map((other) =>
    other.replica === attempt.replica
      ? other
      : { ...other, supersededAt: other.supersededAt ?? attempt.begunAt },
  );
  return { ...record, clock: attempt.begun, attempts: [...earlier, attempt] };
}
