// Keeps the standings, from which turns, metrics and Events come, in step with each evaluation.
import { sha256 } from "../../lib/diff/hash.ts";
import { getOrCreate } from "../../lib/json/get-or-create.ts";
import { lastAttempt } from "../../lib/plan/begun.ts";
import type { Decision } from "../../lib/plan/decision.ts";
import { type Standing, standingOf } from "../../lib/plan/standing.ts";
import { type RecordState, wasCalled } from "../../lib/record/record.ts";
import type { LocalReplica } from "../local-replica.ts";
import type { Place } from "../store/standings.ts";
import { type CountedStep, parseSteps, printSteps } from "../store/step-counts.ts";
import type { Store } from "../store/store.ts";
import type { WatchedKind } from "../watch/kind.ts";
import { writerOf } from "../watch/records.ts";
import type { ExistingObject, QueuedObject } from "./controller.ts";
import { countedSteps } from "./counted-steps.ts";
import type { StepEvents } from "./events.ts";

export type StandingDeps = { store: Store; local: LocalReplica; events?: StepEvents };

const schemaIds = new WeakMap<WatchedKind, string>();

/** Returns the times at which the standing will change by itself. */
export function noteStanding(
  { store, local, events }: StandingDeps,
  { kind, key, cached, record, resource, replica }: ExistingObject,
  decision: Decision,
): Pick<Standing, "opensAt" | "overdueAt"> {
  const old = store.standings.get(key);
  if (!wasCalled(record) && !record.declared) {
    store.turns.noteStanding(key, kind.id, old, { steps: "", place: null }, replica.now);
    return {};
  }
  const standing = standingOf(decision, replica);
  const counted = countedSteps(standing, {
    paused: decision.observed.paused === true,
    schema: getOrCreate(schemaIds, kind, () => sha256(kind.fingerprint ?? "").slice(0, 8)),
    earlier: (): CountedStep[] => (old?.steps.includes('"cause":"default"') ? parseSteps(old.steps) : []),
  });
  const steps = printSteps(counted);
  const place: Place = standing.inFlight ? "in-flight" : decision.wantsTurn?.length ? "waiting" : null;
  store.turns.noteStanding(key, kind.id, old, { steps, place }, replica.now);
  if (steps !== old?.steps) {
    // What the first list shows is no news, unless this replica has just written it.
    const isNews = store.turns.isCurrent(kind.id) || (resource && writerOf(resource) === replica.id);
    events?.tell(key, cached.observed.subject, standing.steps, !(local.serving && isNews));
  }
  return standing;
}

/**
 * For a record whose object is not in the cache. The object may be outside `--selector`, and if the operator still
 * asks about it, a release's work there takes a place like any other.
 */
export function noteUnwatched(
  { store }: StandingDeps,
  { kind, key, replica }: QueuedObject,
  record: RecordState | undefined,
): void {
  const old = store.standings.get(key);
  const isAtWork = record?.turn !== undefined && lastAttempt(record) !== undefined;
  const place = isAtWork && store.standings.wasPlanned(kind.id, old) ? "in-flight" : null;
  store.turns.noteStanding(key, kind.id, old, { steps: "", place }, replica.now);
}
