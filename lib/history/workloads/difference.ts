// `diff` for a workload that no sidecar tracks.

import type { JsonObject } from "../../json/json.ts";
import type { Assessed } from "../../status/assess.ts";
import { withWriters } from "../../status/edits.ts";
import { kubectl, revisionName } from "../../text/words.ts";
import { cannotTell, type Difference, differenceOf, type Side } from "../difference.ts";
import { stateNote } from "../waiting.ts";
import { isObserved } from "./kinds.ts";
import { numbered, type WorkloadRevisions } from "./revisions.ts";
import { templateView } from "./template.ts";
import { baselineOf, templateChanges } from "./template-edit.ts";

type Version = { revision?: number; template: JsonObject };

/** What has yet to roll out: from the revision that worked last, to the workload's template. */
export function waitingTemplate(item: Assessed, revisions: WorkloadRevisions): Difference {
  const { object, assessment } = item;
  const { all, current, applied, waiting } = revisions;
  const desired = current ?? (waiting && { template: waiting });
  if (!desired) return cannotTell("its controller has made no revision of its current spec");
  const state = assessment.progress.state === "Applied" ? [] : [stateNote(item)];
  const before = applied ?? (current ? baselineOf(revisions, current) : all.at(-1));
  const from = before
    ? sideOf(item, applied ? "applied " : "", before)
    : { label: "nothing applied yet", view: {} };
  const to = sideOf(item, "current ", desired);
  const changes = withWriters(object, templateChanges(before?.template ?? {}, desired.template, item.mask));
  if (changes.length > 0) {
    const doubt =
      before && !applied
        ? ["No earlier revision is known to have worked, so this compares with the last."]
        : [];
    return differenceOf("changes", { from, to, changes, notes: [...doubt, ...state] });
  }
  if (!isObserved(object)) {
    const unseen = `its controller has not seen ${revisionName(object.metadata.generation)}`;
    return cannotTell(`${unseen}, and Kubernetes keeps only the pod template, which is as it was`);
  }
  const last = current && baselineOf(revisions, current) ? `${current.revision}` : undefined;
  const pointer = last ? [`The last change: ${kubectl("reconcile diff", object, "--to", last)}`] : [];
  return differenceOf("none", { from, to, notes: [...state, ...pointer] });
}

/** `to` defaults to the workload's template, and `from` to what `to` replaced. */
export function templatesDiff(
  item: Assessed,
  revisions: WorkloadRevisions,
  range: { from?: number; to?: number },
): Difference {
  const { current, waiting } = revisions;
  const [first, last] = [range.from, range.to].map((wanted) =>
    wanted === undefined ? undefined : numbered(revisions, wanted),
  );
  if (typeof first === "string") return cannotTell(first);
  if (typeof last === "string") return cannotTell(last);
  const kept = last ?? current;
  const after = kept ?? (waiting && { template: waiting });
  if (!after) return cannotTell("its controller has made no revision of its current spec");
  const before = first ?? (kept && baselineOf(revisions, kept));
  if (!before) return cannotTell(`its history has nothing before revision ${kept?.revision}`);
  const changes = templateChanges(before.template, after.template, item.mask);
  const [from, to] = [sideOf(item, "", before), sideOf(item, "", after)];
  return differenceOf(changes.length > 0 ? "changes" : "none", { from, to, changes });
}

function sideOf({ mask }: Assessed, prefix: string, { revision, template }: Version): Side {
  const label = revision === undefined ? "current template" : `${prefix}revision ${revision}`;
  return { label, revision, view: mask.view(templateView(template)) };
}
