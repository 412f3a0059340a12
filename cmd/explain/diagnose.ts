import type { KubeObject } from "../../lib/diff/object.ts";
import { splitApiVersion } from "../../lib/diff/object.ts";
import type { Masker, MaskOptions } from "../../lib/secrets/masker.ts";
import { type Diagnosis, diagnose } from "../../lib/status/causes/diagnose.ts";
import type { ObjectReader } from "../../lib/status/causes/reader.ts";
import { maskerFor } from "../../lib/status/facts.ts";
import { infer } from "../../lib/status/profiles/inference.ts";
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
  const tracked = (await reader.operators).found.flatMap((operator) =>
    operator.kinds.map((kind) => ({ operator, kind, infer })),
  );
  // A linked object may be tracked too, and then its sidecar's `redact` rules hold for its messages.
  const maskerOf = (object: KubeObject): Masker => {
    const { group } = splitApiVersion(object.apiVersion);
    const tracker = tracked.find(({ kind: { type } }) => type.group === group && type.kind === object.kind);
    return maskerFor({ object, tracker }, masking(items));
  };
  return Promise.all(items.map((item) => diagnose(item, related, { now: serverNow(), maskerFor: maskerOf })));
}

export function diagnoseSaved(saved: ObjectReader, items: Inspected[]): Promise<Diagnosis[]> {
  const shared = {
    now: serverNow(),
    maskerFor: (object: KubeObject) => maskerFor({ object }, masking(items)),
  };
  return Promise.all(items.map((item) => diagnose(item, saved, shared)));
}

function masking([first]: Inspected[]): MaskOptions {
  return { showSecrets: first?.mask.hides === false };
}
