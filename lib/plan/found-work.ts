// Work that an operator may have done without telling the sidecar: before its first call, or during a release that
// never calls. The record gets a doubt for each step that must not be repeated, and keeps the views for the clean-up.

import { withCurrentValues } from "../diff/current-values.ts";
import { hashOf } from "../diff/hash.ts";
import { isObject, type Json, type JsonObject } from "../json/json.ts";
import type { Path } from "../json/path.ts";
import {
  type ObjectRecord,
  type RecordState,
  type Snapshot,
  sinceLastSuccess,
  wasCalled,
} from "../record/record.ts";
import { type Doubt, named, type Step } from "../record/steps.ts";
import { HIDDEN } from "../secrets/shapes.ts";
import { completionOf } from "./completions.ts";

/**
 * The record with a doubt about the step. It also gets a completion with today's values, as the step was at best done
 * with those. The doubt keeps the step owed, and a later change shows against that completion as a cause of its own.
 */
export function withDoubt(
  record: RecordState,
  step: Step,
  doubt: Doubt,
  snapshot: Snapshot,
  now: number,
): RecordState {
  const isOther = ({ name }: { name: string }): boolean => name !== step.name;
  const { inputs, version } = named(record.completed, step.name) ?? step;
  const done = completionOf({ ...step, inputs, version }, snapshot, now);
  return {
    ...withSeenViews(record, [snapshot]),
    completed: [...(record.completed ?? []).filter(isOther), done],
    deferred: [...(record.deferred ?? []).filter(isOther), { name: step.name, reasons: [], doubt }],
  };
}

/** Keeps these views until a pass succeeds, so that the clean-up gets them. */
export function withSeenViews<State extends RecordState>(record: State, snapshots: Snapshot[]): State {
  const { applied, uncleaned = [] } = record;
  const known = [applied, ...uncleaned].map((entry) => entry?.snapshot.hash);
  const added = [
    ...new Map(snapshots.map((snapshot) => [snapshot.hash, { snapshot, seen: true }])).values(),
  ].filter(({ snapshot }) => !known.includes(snapshot.hash));
  return added.length > 0 ? { ...record, uncleaned: [...uncleaned, ...added] } : record;
}

/**
 * At an operator's first call, keeps the specs that were seen since the last one that its status showed as applied.
 * They come from history, which holds no credential, so a masked field gets today's value.
 */
export function withUnprovenViews<State extends RecordState & Pick<ObjectRecord, "history">>(
  record: State,
  now: Snapshot,
): State {
  if (wasCalled(record) || record.declared) return record;
  const { history, subject } = record;
  const snapshots = sinceLastSuccess(history).flatMap(({ view: masked, generation }) => {
    if (generation === now.generation) return [];
    const view = withCurrentValues(masked, now.view, maskedPaths(masked)) as JsonObject;
    return { ...now, apiVersion: subject.apiVersion, generation, view, hash: hashOf(view) };
  });
  return withSeenViews(record, snapshots);
}

function maskedPaths(value: Json, path: Path = []): Path[] {
  if (typeof value === "string") return value.includes(HIDDEN) ? [path] : [];
  if (Array.isArray(value)) return value.flatMap((item, index) => maskedPaths(item, [...path, index]));
  return isObject(value)
    ? Object.entries(value).flatMap(([key, item]) => maskedPaths(item, [...path, key]))
    : [];
}
