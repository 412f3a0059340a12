import type { JsonObject } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import type { Masker } from "../../masker/masker.ts";
import { type Edit, withWriters } from "../../status/edits.ts";
import { revisionsOf, type TemplateRevision, type WorkloadRevisions } from "./revisions.ts";
import { templateView } from "./template.ts";

export type TemplateEdit = {
  revision: number;
  /** The revision that it is compared with. */
  from: number;
  /** `from` is known to have worked, and is not merely the one before. */
  isFromApplied: boolean;
  /** The edit has replaced every pod, and worked at first. */
  isRolledOut: boolean;
  at?: number;
  /** Masked, each with its field manager. Paths start at `spec.template`. */
  changes: Edit[];
};

/** The edit that made a workload's current revision. That it came before a failure does not make it the cause. */
export function lastTemplateEdit(
  workload: KubeObject,
  related: KubeObject[],
  mask: Masker,
): TemplateEdit | undefined {
  const revisions = revisionsOf(workload, related);
  const { current, applied } = revisions;
  const from = current && baselineOf(revisions, current);
  if (!current || !from) return undefined;
  const changes = withWriters(workload, templateChanges(from.template, current.template, mask));
  if (changes.length === 0) return undefined;
  const [isFromApplied, isRolledOut] = [from === applied, current === applied];
  return {
    revision: current.revision,
    from: from.revision,
    isFromApplied,
    isRolledOut,
    at: current.at,
    changes,
  };
}

/** What a revision replaces: for the current one, the last that worked, if that is known, and else the one before. */
export function baselineOf(
  { all, current, applied }: WorkloadRevisions,
  revision: TemplateRevision,
): TemplateRevision | undefined {
  const isUnderWay = revision === current && applied && applied.keptIn !== revision.keptIn;
  return isUnderWay ? applied : all[all.indexOf(revision) - 1];
}

export function templateChanges(before: JsonObject, after: JsonObject, mask: Masker): Edit[] {
  return mask.diff(templateView(before), templateView(after));
}
