// Why an undo that is possible may not be the one that is meant.
import { isAlive } from "../../api/lease.ts";
import { UNDO_MANAGER } from "../../api/managers.ts";
import { writersOf } from "../../diff/writers.ts";
import type { KubeObject } from "../../json/object.ts";
import type { Revision } from "../../record/record.ts";
import type { Assessed } from "../../status/assess.ts";
import { recordOf } from "../../status/facts.ts";
import { kubectl, revisionName } from "../../text/words.ts";

const HAS_ROLLOUTS = ["Deployment", "StatefulSet", "DaemonSet"];

/** A sidecar that infers misses the generations that pass while it is down. One of them may have been applied. */
export function missedSince(item: Assessed, from: number | undefined, now: number): string[] {
  const { applied, history = [] } = recordOf(item) ?? {};
  const { operator } = item.tracker ?? {};
  const recordedAt = Math.max(applied?.at ?? 0, history.at(-1)?.at ?? 0);
  // A sidecar that has run since then saw the later generations. It is about to write them, or they changed no tracked field.
  const isWatched = operator && isAlive(operator, now) && operator.acquiredAt <= recordedAt;
  const end = isWatched ? history.at(-1)?.generation : item.object.metadata.generation;
  return applied?.evidence === "inferred" ? gapIn(history, from, end) : [];
}

/** The same, for the generations between two revisions that were applied one after the other. */
export function missedBetween(item: Assessed, earlier: Revision, later: Revision, now: number): string[] {
  const { operator } = item.tracker ?? {};
  // History also leaves out the generations that changed no tracked field.
  const wasWatched = operator && isAlive(operator, now) && operator.acquiredAt <= earlier.at;
  if (wasWatched || later.evidence !== "inferred") return [];
  return gapIn(
    recordOf(item)?.history ?? [],
    earlier.generation,
    later.first?.generation ?? later.generation,
  );
}

function gapIn(history: Revision[], from: number | undefined, end: number | undefined): string[] {
  if (from === undefined || end === undefined) return [];
  let next = from + 1;
  for (const { first, generation = 0 } of history) {
    if ((first?.generation ?? generation) <= next) next = Math.max(next, generation + 1);
  }
  return next < end ? [`history lacks ${revisionName(next)}, which may be a later applied spec`] : [];
}

/** Two people who both undo in an incident must not put the bad spec back. */
export function reversesUndo({ object, assessment }: Assessed, paths: string[]): string[] {
  const { state } = assessment.progress;
  const writer = writersOf(object.metadata.managedFields);
  const isUndo = paths.some((path) => writer(path)?.manager === UNDO_MANAGER);
  return isUndo && state !== "Failed" && state !== "Applied"
    ? ["this would reverse an undo that is not applied yet"]
    : [];
}

/** Kubernetes keeps a workload's earlier pod templates itself, credentials included. */
export function rolloutUndo(object: KubeObject): string[] {
  return object.apiVersion === "apps/v1" && HAS_ROLLOUTS.includes(object.kind)
    ? [`\`${kubectl("rollout undo", object)}\` puts back its previous pod template`]
    : [];
}
