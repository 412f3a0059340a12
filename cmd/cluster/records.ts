import { RECORD_TYPE, recordLabels, recordName } from "../../lib/api/names.ts";
import { joinApiVersion } from "../../lib/json/object.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import { isStatus, messageOf } from "../../lib/kube/errors.ts";
import type { MissingRecord, Tracker } from "../../lib/status/facts.ts";
import type { Target } from "../kubectl/selection.ts";
import type { Join } from "./join.ts";
import { concernsOneRead, isForbidden } from "./operators.ts";

/** Adds the records of a target's objects to the join: by one GET for a name, else by one list. */
export async function fetchRecords(client: KubeClient, join: Join, target: Target): Promise<void> {
  if (!join.tracker) return;
  const { type, namespace, name, selector } = recordTarget(join.tracker, target);
  try {
    const stored = name
      ? [await client.get(type, { namespace, name })]
      : await client.list(type, { namespace, labelSelector: selector });
    for (const record of stored) if (record) join.setRecord(record);
  } catch (error) {
    if (!concernsOneRead(error)) throw error;
    join.unreadable = whyUnreadable(error, join.tracker);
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

export function whyUnreadable(error: unknown, { operator }: Tracker): MissingRecord {
  if (isForbidden(error)) {
    return { cause: "hidden", why: `you may not read reconcilerecords in ${operator.namespace}` };
  }
  const why = isStatus(error, 404)
    ? "the ReconcileRecord CRD is not installed (kubectl reconcile crds | kubectl apply -f -)"
    : `the records cannot be read (${messageOf(error)})`;
  return { cause: "unreadable", why };
}
