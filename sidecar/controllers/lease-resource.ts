// The Lease as an object: who holds it, and which replicas have shut down cleanly.
import * as v from "valibot";
import { LEASE_TYPE, type LeaseSpec, leaseName, REPORT_ANNOTATION } from "../../lib/api/lease.ts";
import { OPERATOR_LABEL } from "../../lib/api/names.ts";
import { OWN_PREFIX } from "../../lib/diff/view.ts";
import { joinApiVersion, type KubeObject } from "../../lib/json/object.ts";

export const DURATION_MS = 20_000;
const STOPPED_ANNOTATION = `${OWN_PREFIX}stopped`;
const MAX_STOPPED = 20;

export type Lease = Omit<KubeObject, "spec"> & { spec?: LeaseSpec };

/** A replica that shut down cleanly. `busy` has the uids of the objects whose last plan was never finished. */
const stoppedSchema = v.array(v.object({ replica: v.string(), busy: v.array(v.string()) }));
export type StoppedReplica = v.InferOutput<typeof stoppedSchema>[number];

type Renewal = { operator: string; replica: string; report: string; now: number };

export function renewed(old: Lease | undefined, { operator, replica, report, now }: Renewal): Lease {
  const { metadata, spec } = old ?? {};
  // A MicroTime has six digits after the point.
  const time = new Date(now).toISOString().replace("Z", "000Z");
  return {
    apiVersion: joinApiVersion(LEASE_TYPE),
    kind: LEASE_TYPE.kind,
    metadata: {
      ...metadata,
      name: leaseName(operator),
      labels: { ...metadata?.labels, [OPERATOR_LABEL]: operator },
      annotations: { ...metadata?.annotations, [REPORT_ANNOTATION]: report },
    },
    spec: {
      holderIdentity: replica,
      leaseDurationSeconds: DURATION_MS / 1000,
      acquireTime: (spec?.holderIdentity === replica && spec.acquireTime) || time,
      renewTime: time,
    },
  };
}

/** The Lease as a replica leaves it: free if that replica held it, and with `stopped` added to the list. */
export function released(lease: Lease, replica: string, stopped: StoppedReplica | undefined): Lease {
  const list = stopped && JSON.stringify([...stoppedReplicas(lease), stopped].slice(-MAX_STOPPED));
  const annotations = { ...lease.metadata.annotations, ...(list && { [STOPPED_ANNOTATION]: list }) };
  const spec = { ...lease.spec, ...(lease.spec?.holderIdentity === replica && { holderIdentity: "" }) };
  return { ...lease, metadata: { ...lease.metadata, annotations }, spec };
}

/** A list that cannot be read counts as empty, which can only repeat work. */
export function stoppedReplicas({ metadata }: Lease): StoppedReplica[] {
  try {
    return v.parse(stoppedSchema, JSON.parse(metadata.annotations?.[STOPPED_ANNOTATION] ?? "[]"));
  } catch {
    return [];
  }
}

export function isHeldByAnother({ spec }: Lease, replica: string, now: number): boolean {
  // A renewal far in the future is from a wrong clock, and must not keep the Lease for that long.
  const fresh = Math.abs(now - Date.parse(spec?.renewTime ?? "")) <= DURATION_MS;
  return Boolean(spec?.holderIdentity) && spec?.holderIdentity !== replica && fresh;
}
