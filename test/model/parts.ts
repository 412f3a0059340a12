// A sidecar's real parts, put together without its loops, its Lease or HTTP.
import { kindLabel } from "../../lib/api/names.ts";
import { LocalReplica } from "../../sidecar/local-replica.ts";
import { RecordClient } from "../../sidecar/watch/records.ts";
import { GRACE_MS } from "./cluster.ts";

export const TYPE = { apiVersion: "model.example.com/v1", kind: "Bucket" };
export const KIND = {
  id: kindLabel(TYPE),
  type: { group: "model.example.com", version: "v1", kind: "Bucket", plural: "buckets", namespaced: true },
  statusSubresource: true,
  placement: { place: "none" },
  infer: () => ({ verdict: "unknown" }),
};

export const nothing = () => {};
const fail = (...details) => {
  throw new Error(`the sidecar logged ${JSON.stringify(details)}`);
};

/** `world` gives the time and the planner. */
export function partsOf(world, { store, client, replica, hasStopped }) {
  const deps = {
    store,
    client,
    replica,
    clock: { now: () => world.now },
    config: { operator: "model", gracePeriod: GRACE_MS, watchNamespaces: [] },
    planner: world.planner,
    // The Lease is left out: two replicas may both believe that they hold it.
    lease: { called: true, trackedSince: () => -1, hasStopped },
    isSynced: () => true,
    log: { warn: fail, error: fail },
    problems: { set: fail, clear: nothing },
    activity: { observe: nothing, forget: nothing },
  };
  return Object.assign(deps, { records: new RecordClient(deps), local: new LocalReplica(deps) });
}

/** Gives a watch's writer a whole list. */
export function list(writer, objects): void {
  writer.startList();
  for (const object of objects) if (object) writer.put(object, true);
  for (const missing of writer.missing()) writer.drop(missing);
}
