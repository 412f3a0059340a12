import { type Diagnosis, diagnose } from "../../lib/explain/causes/diagnose.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import type { MaskOptions } from "../../lib/masker/masker.ts";
import { maskerFor } from "../../lib/status/facts.ts";
import type { ObjectReader } from "../../lib/status/related.ts";
import type { ClusterReader, Inspected } from "../cluster/reader.ts";
import { RelatedObjects } from "../cluster/related.ts";
import { serverNow } from "../kubectl/clock.ts";

// A chain through Flux, a workload and its Pods takes about ten, and an operator's unknown children twenty.
const REQUESTS_FOR_AN_OBJECT = 60;
// Four pages.
const OBJECTS_IN_A_LIST = 2000;

/** The objects share their reads, and the limit on them. */
export async function diagnoseInCluster(reader: ClusterReader, items: Inspected[]): Promise<Diagnosis[]> {
  const limits = { requests: REQUESTS_FOR_AN_OBJECT * items.length, objectsInList: OBJECTS_IN_A_LIST };
  const related = new RelatedObjects(reader.session, limits);
  for (const { source } of items) if (source) related.know(source);
  const options = { now: serverNow(), details: true, maskerFor: await reader.maskers() };
  return Promise.all(items.map((item) => diagnose(item, related, options)));
}

export function diagnoseSaved(
  saved: ObjectReader,
  items: Inspected[],
  masking: MaskOptions,
): Promise<Diagnosis[]> {
  const options = {
    now: serverNow(),
    details: true,
    maskerFor: (object: KubeObject) => maskerFor({ object }, masking),
  };
  return Promise.all(items.map((item) => diagnose(item, saved, options)));
}
