// `history` for a workload that no sidecar tracks.

import type { JsonObject } from "../../json/json.ts";
import type { Assessed } from "../../status/assess.ts";
import { type Edit, lastEdit, withWriters } from "../../status/edits.ts";
import { EMPTY_ROW, type HistoryRow, outcomeNow } from "../timeline.ts";
import { type TemplateRevision, type WorkloadRevisions, wasRolledBack } from "./revisions.ts";
import { templateChanges } from "./template-edit.ts";

/** Newest first. Each row's changes start from the revision before it. */
export function templateTimeline(item: Assessed, revisions: WorkloadRevisions): HistoryRow[] {
  const { object, mask } = item;
  const { all, current, applied, waiting } = revisions;
  const changesFrom = (before: TemplateRevision | undefined, template: JsonObject): Edit[] =>
    before ? templateChanges(before.template, template, mask) : [];
  // `managedFields` says who wrote the values that the workload has now, and nothing of earlier ones.
  const managersOf = (changes: Edit[]): string[] => [
    ...new Set(withWriters(object, changes).flatMap(({ manager }) => manager ?? [])),
  ];

  const rows = all.map((each, index): HistoryRow => {
    const { revision, at, sameAs, changeCause } = each;
    const before = all[index - 1];
    const changes = changesFrom(before, each.template);
    // A new revision inherits the annotation, which then describes an earlier edit.
    const isNewCause = changeCause !== undefined && changeCause !== before?.changeCause;
    return {
      ...EMPTY_ROW,
      revision,
      at,
      changes,
      sameAs,
      managers: each === current ? managersOf(changes) : [],
      changeCause: isNewCause ? mask.text(changeCause) : undefined,
      ...(!before && { action: "initial", reasons: revision === 1 ? ["created"] : [] }),
      ...(each === applied
        ? { outcome: "applied" }
        : each === current
          ? outcomeNow(item)
          : { outcome: wasRolledBack(revisions, each) ? "rolled back" : "replaced" }),
    };
  });
  if (waiting) {
    const changes = changesFrom(all.at(-1), waiting);
    rows.push({
      ...EMPTY_ROW,
      outcome: "waiting",
      at: lastEdit(object).at,
      changes,
      managers: managersOf(changes),
    });
  }
  return rows.reverse();
}
