// What the newest revision in a record's history says of steps.

import { trimmed } from "../record/fold.ts";
import { type Attempt, type ObjectRecord, type Revision, sinceLastSuccess } from "../record/record.ts";

/**
 * Names the attempt's steps in the newest revision. A retry has replaced the revision that was newest in `before`,
 * so the steps of that earlier try stay named too.
 */
export function withRevisionSteps(
  record: ObjectRecord,
  { steps, step }: Pick<Attempt, "steps" | "step">,
  before?: ObjectRecord,
): ObjectRecord {
  const revision = record.history.at(-1);
  if (!steps || !revision) return record;
  const ran = [...((earlierTry(revision, before) ?? revision).steps ?? []), ...steps.map(({ name }) => name)];
  const names = (record.declared?.steps ?? []).map(({ name }) => name).filter((name) => ran.includes(name));
  return { ...record, history: record.history.with(-1, { ...revision, steps: names, step }) };
}

type Holds = { attempt: Attempt; held: string[]; skip: Revision["approval"] };

/** Adds which steps were held as the attempt began, and who let the others run or skipped them. */
export function withHolds(
  record: ObjectRecord,
  { attempt, held, skip }: Holds,
  before: ObjectRecord,
): ObjectRecord {
  const revision = record.history.at(-1);
  if (!revision) return record;
  const approved = (attempt.steps ?? []).filter((entry) => entry.approval);
  const by = [...new Set(approved.map((entry) => entry.approval?.by))].join(", ");
  const given = approved.length > 0 ? { by, steps: approved.map(({ name }) => name) } : undefined;
  const earlier = earlierTry(revision, before);
  const isShown = ({ hash, approval }: Revision): boolean =>
    hash === revision.hash &&
    approval?.by === by &&
    !approval.skip &&
    approved.every(({ name }) => approval.steps.includes(name));
  const sinceSuccess = sinceLastSuccess(before.history);
  const approvals = [earlier?.approval, sinceSuccess.some(isShown) ? undefined : given, skip].filter(Boolean);
  if (approvals.length === 0 && held.length === 0) return record;
  // A revision has room for one approval, so each earlier one keeps a revision of its own.
  const kept = approvals
    .slice(0, -1)
    .map((approval): Revision => ({ ...(earlier ?? { ...revision, outcome: "pending" }), approval }));
  const newest = { ...revision, approval: approvals.at(-1), held: held.length > 0 ? held : undefined };
  return { ...record, history: trimmed([...record.history.slice(0, -1), ...kept, newest]) };
}

function earlierTry(revision: Revision, before: ObjectRecord | undefined): Revision | undefined {
  const earlier = before?.history.at(-1);
  const isRetry =
    earlier?.at === revision.at && earlier.hash === revision.hash && earlier.outcome !== "succeeded";
  return isRetry ? earlier : undefined;
}
