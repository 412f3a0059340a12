// What a plan lists to clean up after: the applied view, the unfinished attempts, and what could not be cleaned up before.
import type { Plan, Unfinished } from "../api/protocol.ts";
import { withCurrentValues } from "../diff/current-values.ts";
import type { JsonObject } from "../json/json.ts";
import { parsePath } from "../json/path.ts";
import type { Attempt, RecordState, Snapshot } from "../record/record.ts";
import { remainingSteps } from "../record/steps.ts";
import { graceEnd } from "./attempts.ts";
import type { Decision } from "./decision.ts";
import type { Replica } from "./replica.ts";
import { secondsUntil } from "./schedule.ts";
import { isIgnored } from "./step-changes.ts";

type EarlierViews = Pick<Plan, "previous" | "previousApiVersion" | "previousId" | "currentId" | "unfinished">;

export function earlierViewsOf(decision: Decision, replica: Replica): EarlierViews {
  const { action, record, observed } = decision;
  const attempts = decision.unfinished.map((attempt) => ({
    ...entryOf(attempt, decision, replica),
    ...attempt.snapshot,
  }));
  if (record.editHeld && action !== "delete") {
    // The old resources stay while an edit is held. Their operations must still end before any step runs, so those
    // are listed under the current view, of which a caller removes nothing.
    const { view, apiVersion, hash } = observed.snapshot;
    const operations = attempts.filter(({ entry }) => entry.progress !== undefined || entry.steps);
    return {
      previous: null,
      unfinished: operations.map(({ entry }) => ({ id: viewId({ hash }), view, apiVersion, ...entry })),
    };
  }
  const shown = viewShower(decision, replica);
  const kept = (record.uncleaned ?? []).flatMap(({ snapshot, seen }) => {
    if (!seen) return { ...snapshot, entry: UNCLEANED };
    const isListed = [observed.snapshot, ...attempts].some(({ hash }) => hash === snapshot.hash);
    return isListed ? [] : { ...snapshot, entry: SEEN };
  });
  // Entries that would say the same, as those of each pod that has failed at one view, are given once.
  const distinct = new Map(
    [...kept, ...attempts].map((each) => [JSON.stringify([each.apiVersion, each.hash, each.entry]), each]),
  );
  const applied = record.applied?.snapshot;
  return {
    previous: applied ? shown(applied) : null,
    previousApiVersion: applied?.apiVersion,
    previousId: applied && viewId(applied),
    ...(action === "delete" && { currentId: viewId(observed.snapshot) }),
    unfinished: [...distinct.values()].map((each) => ({
      id: viewId(each),
      view: shown(each),
      apiVersion: each.apiVersion,
      ...each.entry,
    })),
  };
}

type Entry = Omit<Unfinished, "id" | "view" | "apiVersion">;
const UNCLEANED: Entry = { outcome: "failed", uncleaned: true };
const SEEN: Entry = { outcome: "pending" };

function entryOf(
  attempt: Attempt,
  { action, record, steps = [] }: Decision,
  replica: Replica,
): { entry: Entry } {
  const operations = remainingSteps(attempt).flatMap(({ name, progress }) => {
    const isCarriedOn = steps.some(
      ({ entry, hold }) => !hold && entry.name === name && entry.progress === progress,
    );
    return progress === undefined || isCarriedOn ? [] : { name, progress };
  });
  const mayRunUntil = action === "delete" ? mayRunUntilOf(attempt, record, replica) : 0;
  return {
    entry: {
      outcome: attempt.outcome,
      progress: attempt.progress,
      ...(operations.length > 0 && { steps: operations }),
      ...(mayRunUntil > replica.now && { mayRunForSeconds: secondsUntil(mayRunUntil, replica) }),
    },
  };
}

/** Another replica retries without a write, so even its failed attempt may be running. Its deletion makes nothing. */
function mayRunUntilOf(attempt: Attempt, record: RecordState, replica: Replica): number {
  if (attempt.replica === replica.id || attempt.action === "delete") return 0;
  return graceEnd({ ...attempt, supersededAt: attempt.supersededAt ?? replica.now }, record, replica);
}

/** An ignored field is policy, such as `dropOnDelete`. No work applied it, so its old value means nothing. */
function viewShower(
  { declared, observed: { snapshot: now } }: Decision,
  { schema }: Replica,
): (snapshot: Snapshot) => JsonObject {
  const paths = declared?.ignore.filter((path) => isIgnored(declared, path)).map(parsePath) ?? [];
  return ({ view, hash }) =>
    paths.length === 0 || hash === now.hash
      ? view
      : (withCurrentValues(view, now.view, paths, schema) as JsonObject);
}

function viewId({ hash }: Pick<Snapshot, "hash">): string {
  return hash.slice(-16);
}

/** The views to keep after a success, of all that its plan listed: those that the caller names as not cleaned up. */
export function uncleanedAfter(
  record: RecordState,
  attempt: Attempt,
  ids: string[] = [],
): RecordState["uncleaned"] {
  if (ids.length === 0) return undefined;
  const listed = [
    ...(record.uncleaned ?? []),
    ...(record.applied ? [record.applied] : []),
    ...record.attempts,
  ];
  const named = listed.filter(
    ({ snapshot }) => snapshot.hash !== attempt.snapshot.hash && ids.includes(viewId(snapshot)),
  );
  const distinct = [...new Map(named.map(({ snapshot }) => [snapshot.hash, { snapshot }])).values()];
  return distinct.length > 0 ? distinct : undefined;
}
