import { field, isObject } from "../json/json.ts";
import type { KubeObject } from "../json/object.ts";

/** Velero drops the status of what it restores, and leaves this label. */
export const RESTORE_LABEL = "velero.io/restore-name";

/**
 * Whether an operator has worked on the object, or on the one that it was restored from. A stamp counts too, as a
 * sidecar writes one only from a record. A status that no field manager owns is a default of the CRD.
 */
export function isInUse({ metadata: { labels, managedFields }, status }: KubeObject): boolean {
  if (labels?.[RESTORE_LABEL] !== undefined) return true;
  if (!isObject(status) || Object.keys(status).length === 0) return false;
  return (
    !managedFields?.length || managedFields.some(({ fieldsV1 }) => field(fieldsV1, "f:status") !== undefined)
  );
}
