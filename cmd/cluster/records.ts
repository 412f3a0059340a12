import { RECORD_TYPE, recordLabels, recordName } from "../../lib/api/names.ts";
import { joinApiVersion, type KubeObject, objectKey } from "../../lib/diff/object.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import { KubeError, messageOf } from "../../lib/kube/errors.ts";
import { decodeRecord, decodeState } from "../../lib/record/codec.ts";
import type { Facts, MissingRecord, Tracker } from "../../lib/status/facts.ts";
import { text } from "../../lib/status/profiles/signals.ts";
import type { Target } from "../kubectl/selection.ts";
import { concernsOneRead, isForbidden } from "./operators.ts";

/** Stored records by `objectKey`, not yet decoded; or why they cannot be read. */
export type StoredRecords = Map<string, KubeObject> | MissingRecord;

/** The records of a target's objects: one GET for a name, else one list by label. */
export async function fetchRecords(
  client: KubeClient,
  tracker: Tracker,
  target: Target,
): Promise<StoredRecords> {
  const { type, namespace, name, selector } = recordTarget(tracker, target);
  try {
    const stored = name
      ? [await client.get(type, { namespace, name })]
      : await client.list(type, { namespace, labelSelector: selector });
    return new Map(
      stored.filter((record) => record !== undefined).map((record) => [keyOfRecord(record), record]),
    );
  } catch (error) {
    if (!concernsOneRead(error)) throw error;
    return gapOf(error, tracker);
  }
}

/** Where the records of a target's objects are, to read or to watch. */
export function recordTarget({ operator, kind }: Tracker, { namespace, name }: Target): Target {
  const subject = { apiVersion: joinApiVersion(kind.type), kind: kind.type.kind, namespace };
  const place = { type: RECORD_TYPE, namespace: operator.namespace };
  if (name) return { ...place, name: recordName(operator.name, { ...subject, name }) };
  const labels = Object.entries(recordLabels(operator.name, subject));
  return { ...place, selector: labels.map((pair) => pair.join("=")).join(",") };
}

export function gapOf(error: unknown, { operator }: Tracker): MissingRecord {
  if (isForbidden(error)) {
    return { cause: "hidden", why: `you may not read reconcilerecords in ${operator.namespace}` };
  }
  const missing = error instanceof KubeError && error.status === 404;
  const why = missing
    ? "the ReconcileRecord CRD is not installed (kubectl reconcile crds | kubectl apply -f -)"
    : `the records cannot be read (${messageOf(error)})`;
  return { cause: "unreadable", why };
}

/** Never throws for a bad record: that is one object's gap. */
export function factsOf(
  object: KubeObject,
  tracker: Tracker,
  stored: KubeObject | undefined,
  { history }: { history?: boolean } = {},
): Facts {
  const absent = (why: string): Facts => ({ object, tracker, gap: { cause: "absent", why } });
  if (!stored) return absent(`the sidecar of ${tracker.operator.name} has no record of it yet`);
  try {
    const record = history ? decodeRecord(stored) : decodeState(stored);
    if (record.subject.uid === object.metadata.uid) return { object, tracker, record };
    return absent("the only record is of an earlier object with this name");
  } catch (error) {
    return { object, tracker, gap: { cause: "unreadable", why: messageOf(error) } };
  }
}

function keyOfRecord({ spec }: KubeObject): string {
  return objectKey({ namespace: text(spec, "subject", "namespace"), name: text(spec, "subject", "name") });
}
