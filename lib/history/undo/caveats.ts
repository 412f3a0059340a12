// What else an undo that is possible would do, or may have missed.
import { isAlive } from "../../api/lease.ts";
import { UNDO_MANAGER } from "../../api/managers.ts";
import { writerOf, writersOf } from "../../diff/writers.ts";
import { field } from "../../json/json.ts";
import type { KubeObject, ManagedFieldsEntry } from "../../json/object.ts";
import type { Assessed } from "../../status/assess.ts";
import { type Facts, recordOf } from "../../status/facts.ts";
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
  if (applied?.evidence !== "inferred" || from === undefined || end === undefined) return [];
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

export function reversesScaling(object: KubeObject, paths: string[]): string[] {
  return paths.length > 1 && paths.includes("spec.replicas") && scalersOf(object).length > 0
    ? ["this also takes back what `kubectl scale` set"]
    : [];
}

/** Where a manifest that is applied server-side leaves `replicas` out, the API server records no manager for scaling. */
export function isAutoscaled({ object, schema }: Facts): boolean {
  const { managedFields = [] } = object.metadata;
  const replicas = field(object.spec, "replicas");
  const byDefault = schema?.properties?.spec?.properties?.replicas?.default ?? 1;
  if (managedFields.length > 0 && !writerOf(managedFields, "spec.replicas"))
    return replicas !== undefined && replicas !== byDefault;
  return scalersOf(object).some(({ manager }) => !manager?.startsWith("kubectl"));
}

/** The managers that set `spec.replicas` through the scale subresource. */
function scalersOf({ metadata }: KubeObject): ManagedFieldsEntry[] {
  return (metadata.managedFields ?? []).filter(
    ({ subresource, fieldsV1 }) => subresource === "scale" && field(fieldsV1, "f:spec", "f:replicas"),
  );
}

/** Kubernetes keeps a workload's earlier pod templates itself, credentials included. */
export function rolloutUndo(object: KubeObject): string[] {
  return object.apiVersion === "apps/v1" && HAS_ROLLOUTS.includes(object.kind)
    ? [`\`${kubectl("rollout undo", object)}\` puts back its previous pod template`]
    : [];
}
