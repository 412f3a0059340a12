// Sets up the search for causes among what a command has read, for `explain`, `status` and `watch`.

import type { DiagnoseOptions } from "../../lib/explain/causes/diagnose.ts";
import { failsSilently } from "../../lib/explain/causes/kinds/examine.ts";
import type { SavedObjects } from "../../lib/explain/causes/saved.ts";
import { type Kept, SurveyedObjects } from "../../lib/explain/causes/surveyed.ts";
import { MAX_FOLLOWED, type Triage, triage } from "../../lib/explain/incidents/triage.ts";
import { indexBy } from "../../lib/json/index-by.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import type { MaskOptions } from "../../lib/masker/masker.ts";
import type { Assessed } from "../../lib/status/assess.ts";
import { maskerFor } from "../../lib/status/facts.ts";
import type { ObjectReader } from "../../lib/status/related.ts";
import { counted } from "../../lib/text/words.ts";
import { keepHeapSmall } from "../cluster/heap.ts";
import { isOutline } from "../cluster/outline-fields.ts";
import type { ClusterReader } from "../cluster/reader.ts";
import { RelatedObjects } from "../cluster/related.ts";
import type { Survey } from "../cluster/survey.ts";
import { serverNow } from "../kubectl/clock.ts";
import { note } from "../output/print.ts";

// A chain through Flux, a workload and its Pods takes about ten, and an operator's unknown children twenty.
const REQUESTS_FOR_AN_OBJECT = 60;
// Four pages.
const OBJECTS_IN_A_LIST = 2000;

/** It has a `reader` or, with --local, all that was `saved`. */
export type Surveyed = Pick<Survey, "rows" | "items" | "listed"> & {
  unread?: Assessed[];
  reader?: ClusterReader;
  saved?: SavedObjects;
};

export type Search = { objects: ObjectReader; options: DiagnoseOptions };

type SearchFlags = MaskOptions & {
  allNamespaces?: boolean;
  problems?: boolean;
  note?: (text: string) => void;
};

/** The objects share their reads, and the limit on them. */
export async function searchAmong(
  { rows, items, listed, reader, saved }: Surveyed,
  flags: SearchFlags,
): Promise<Search> {
  const byUid = indexBy(items, ({ object }) => object.metadata.uid);
  const known = (object: KubeObject): Assessed | undefined => {
    const item = byUid.get(object.metadata.uid);
    const isSame = item?.object.kind === object.kind && item.object.metadata.name === object.metadata.name;
    return isSame ? { ...item, object } : undefined;
  };
  const now = serverNow();
  if (saved)
    return { objects: saved, options: { now, known, maskerFor: (object) => maskerFor({ object }, flags) } };
  if (!reader) throw new Error("there is neither a cluster nor a file to read");

  const requests = REQUESTS_FOR_AN_OBJECT * Math.max(rows.length, 1);
  const related = new RelatedObjects(reader.session, { requests, objectsInList: OBJECTS_IN_A_LIST });
  for (const { source } of rows) if (source) related.know(source);
  const home = flags.allNamespaces ? undefined : await reader.session.namespace();
  const kept: Kept = {
    objects: items.map(({ object }) => object),
    hasChildrenOf: (owner) => known(owner) !== undefined,
    hasAll: (type, namespace) => listed(type) && (home === undefined || namespace === home),
    isOutline,
  };
  return {
    objects: new SurveyedObjects(kept, related),
    options: { now, known, maskerFor: await reader.maskers() },
  };
}

/** The rows with their causes. A Service or the like that had no row gets one if it turns out not to work. */
export async function withCauses(
  surveyed: Surveyed,
  flags: SearchFlags,
): Promise<Triage<Assessed> & { search: Search }> {
  const { rows, items, listed } = surveyed;
  const idOf = ({ object }: Assessed): unknown => object.metadata.uid ?? object;
  const shown = new Set(rows.map(idOf));
  const hidden = items.filter(
    (item) =>
      item.type &&
      listed(item.type) &&
      failsSilently(item.object) &&
      !shown.has(idOf(item)) &&
      !item.object.metadata.ownerReferences,
  );
  const all = [...rows, ...hidden];
  const search = await searchAmong({ ...surveyed, rows: all }, flags);
  keepHeapSmall("pass");
  const found = await triage({ rows: all, items }, search.objects, {
    ...search.options,
    after: keepHeapSmall,
  });
  if (found.unfollowed > 0)
    (flags.note ?? note)(
      `Only the worst ${MAX_FOLLOWED} were followed to their cause, and ${counted(found.unfollowed, "other")} not.`,
    );
  // Its cause must not hide that a whole type is missing from the answer.
  for (const { object, mask, assessment } of surveyed.unread ?? []) {
    const row = found.rows.find((each) => each.object === object);
    if (row?.cause) row.cause += `; ${mask.text(assessment.health.why)}`;
  }
  const isShown = (row: Triage<Assessed>["rows"][number]): boolean =>
    row.isSymptom
      ? shown.has(idOf(row)) && !(flags.problems && surveyed.saved)
      : shown.has(idOf(row)) || row.isProblem;
  return { ...found, rows: found.rows.filter(isShown), search };
}
