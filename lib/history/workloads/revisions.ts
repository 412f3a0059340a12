// The pod templates that Kubernetes keeps for a workload, in ReplicaSets and ControllerRevisions.

import { equalJson, field, type JsonObject } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { type Unmasked, unmasked } from "../../masker/masker.ts";
import { isOwnedBy } from "../../status/children.ts";
import { lastEdit } from "../../status/edits.ts";
import { integer, timeOf } from "../../status/signals.ts";
import { notInHistory } from "../not-kept.ts";
import { annotation, isObserved, type WorkloadKind, workloadKindOf } from "./kinds.ts";
import { templateOf } from "./template.ts";

export type TemplateRevision = {
  /** As in `kubectl rollout history`. It is no generation. */
  revision: number;
  /** The ReplicaSet or ControllerRevision. */
  keptIn: KubeObject;
  /** Not masked. */
  template: JsonObject;
  /** When it began. Kubernetes does not always keep that for a template that came back. */
  at?: number;
  /** The earlier revision with the same template, where Kubernetes keeps its number. */
  sameAs?: number;
  /** The `kubernetes.io/change-cause` annotation. */
  changeCause?: Unmasked;
};

export type WorkloadRevisions = {
  /** Oldest first. */
  all: TemplateRevision[];
  /** That of the workload's spec. There is none while an edit waits for the controller, as under a pause. */
  current?: TemplateRevision;
  /** The workload's template, while it has no revision. A Rollout's lacks defaults, so it cannot be compared. */
  waiting?: JsonObject;
  /** The one that is known to have worked last. It is `current` once that has rolled out. */
  applied?: TemplateRevision;
};

/**
 * `related` may hold any objects; those of other owners are left out. Only a DaemonSet's pods tell which of its
 * revisions worked last, so give them too while it has not rolled out.
 */
export function revisionsOf(workload: KubeObject, related: KubeObject[]): WorkloadRevisions {
  const kind = workloadKindOf(workload);
  if (!kind) return { all: [] };
  const owned = related.filter((object) => isOwnedBy(object, workload));
  const all = owned
    .filter((object) => object.kind === kind.keptIn)
    .flatMap((kept) => revisionsIn(kept, kind))
    .sort((a, b) => a.revision - b.revision);
  const template = templateOf(workload, kind);
  const current =
    all.findLast((each) => equalJson(each.template, template)) ??
    all.findLast((each) => isObserved(workload) && kind.isNewest(workload, each.keptIn, each === all.at(-1)));
  const waiting = current || workload.kind === "Rollout" ? undefined : template;
  const newest = all.at(-1);
  dateReturns(all, current === newest ? workload : undefined);

  // The status is about the newest revision, even while a later edit waits.
  const isNewestKept =
    current !== undefined || !isObserved(workload) || field(workload.spec, "paused") === true;
  if (isNewestKept && workload.status && kind.isRolledOut(workload, newest?.keptIn))
    return { all, current, waiting, applied: newest };
  const pods = owned.filter((object) => object.kind === "Pod");
  const standing = ({ keptIn }: TemplateRevision): number => kind.standing(workload, keptIn, pods);
  // Some pods of the current revision may be up, and it has still not rolled out.
  const earlier = all.filter((each) => each !== current && standing(each) > 0);
  return { all, current, waiting, applied: earlier.toSorted((a, b) => standing(a) - standing(b)).at(-1) };
}

/** A string says that there is no such revision. */
export function numbered({ all }: WorkloadRevisions, wanted: number): TemplateRevision | string {
  const found = all.find(({ revision }) => revision === wanted);
  return (
    found ??
    notInHistory(
      "revision",
      wanted,
      all.map(({ revision }) => revision),
    )
  );
}

/** Whether the next revision went back to an earlier template. Kubernetes keeps no other trace of a failure or an abort. */
export function wasRolledBack({ all }: WorkloadRevisions, revision: TemplateRevision): boolean {
  const next = all[all.indexOf(revision) + 1];
  if (!next) return false;
  if (next.keptIn.kind === "ReplicaSet") return next.sameAs !== undefined;
  // A ControllerRevision that comes back is only renumbered.
  const createdAt = ({ keptIn }: TemplateRevision): number =>
    timeOf(keptIn.metadata.creationTimestamp) ?? NaN;
  return createdAt(next) < createdAt(revision) || createdAt(next) < (next.at ?? 0);
}

/** A ReplicaSet whose template comes back gets a new number, and lists its earlier ones. */
function revisionsIn(keptIn: KubeObject, kind: WorkloadKind): TemplateRevision[] {
  const template = templateOf(keptIn, kind);
  if (!template) return [];
  const annotated = ["revision-history", "revision"].flatMap(
    (name) => annotation(keptIn, `${kind.annotations}/${name}`)?.split(",") ?? [],
  );
  // Argo lists the same number again whenever it copies a Rollout's annotation to the ReplicaSet.
  const numbers = (
    kind.annotations ? [...new Set(annotated.map(Number))] : [integer(field(keptIn, "revision")) ?? 0]
  ).filter((revision) => revision > 0);
  const cause = annotation(keptIn, "kubernetes.io/change-cause");
  return numbers.map((revision, index) => ({
    revision,
    keptIn,
    template,
    at: index === 0 ? timeOf(keptIn.metadata.creationTimestamp) : undefined,
    sameAs: numbers[index - 1],
    changeCause: cause && index === numbers.length - 1 ? unmasked(cause) : undefined,
  }));
}

/**
 * A template that comes back keeps its object, and so its creation time. A ControllerRevision is written only then.
 * A ReplicaSet is also written when it scales, so that time counts only for the newest one, and with the workload's.
 */
function dateReturns(all: TemplateRevision[], edited: KubeObject | undefined): void {
  let reached = 0;
  for (const each of all) {
    const written = lastEdit(each.keptIn).at;
    if (each.keptIn.kind === "ControllerRevision") each.at = written ?? each.at;
    else if (each.sameAs && edited && each === all.at(-1)) {
      const latest = Math.min(written ?? Infinity, lastEdit(edited).at ?? Infinity);
      each.at = Number.isFinite(latest) ? latest : undefined;
    }
    if (each.at !== undefined && each.at < reached) each.at = undefined;
    reached = each.at ?? reached;
  }
}
