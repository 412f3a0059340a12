import type { Facts } from "../../../status/facts.ts";
import type { ObjectReader } from "../../../status/related.ts";
import { count, text } from "../../../status/signals.ts";
import { findOperator } from "./find.ts";
import { leaseEndOf } from "./links.ts";

/** Proof that an object's operator runs: a Lease that it holds now or, where it has none, a pod that is ready. */
export async function isSeenToRun(facts: Facts, reader: ObjectReader, now: number): Promise<boolean> {
  const { workloads, lease, holdsLease } = await findOperator(facts, reader);
  // Of several that may be the operator, the one that is stopped may be the one.
  const isReady = workloads.length > 0 && workloads.every((each) => count(each, "readyReplicas") > 0);
  if (!lease) return isReady;
  const isHeld = Boolean(text(lease.spec, "holderIdentity")) && now < leaseEndOf(lease);
  // A Lease outlasts a holder that was killed.
  return isHeld && (isReady || !holdsLease);
}
