import type { FinishRequest } from "../api/protocol.ts";
import type { KindRules } from "../diff/rules.ts";
import type { CompareOptions } from "../record/compare.ts";
import type { Attempt, RecordState } from "../record/record.ts";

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
};

/**
 * What one replica remembers of one uid, to spare the cluster writes.
 * Losing it can repeat work or skip one periodic resync, but never loses a change.
 */
export type LocalState = {
  /** The latest run. Numbers start from the time, so they keep rising when a localState is lost. */
  run?: { attempt: string; number: number; trigger?: string; outcome?: FinishRequest["outcome"] };
  /** A `due` resync or a `delete`, neither of which is written ahead. */
  unwritten?: Attempt;
  /** Failures of the open attempt that the record does not count yet. */
  failures?: number;
  /** The last success of an unwritten attempt, and the record's clock at the time. */
  success?: { attempt: string; at: number; clock: number; deleted: boolean };
};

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
  return { ...record, clock: attempt.begun, attempts: [...withoutRepeats(earlier), attempt] };
}

/** Keeps a record small while a failing spec goes back and forth. The later twin says all that the earlier did. */
function withoutRepeats(attempts: Attempt[]): Attempt[] {
  const identity = ({ replica, snapshot, inputs }: Attempt): string =>
    JSON.stringify([replica, snapshot.apiVersion, snapshot.hash, inputs]);
  const latest = new Map(attempts.map((attempt) => [identity(attempt), attempt]));
  return attempts.filter((attempt) => {
    const twin = latest.get(identity(attempt)) ?? attempt;
    return twin === attempt || attempt.progress !== undefined || attempt.acted > twin.acted;
  });
}
