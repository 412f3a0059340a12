import assert from "node:assert";
import type { Plan } from "../../lib/api/protocol.ts";
import { hashOf } from "../../lib/diff/hash.ts";
import type { ObjectRecord } from "../../lib/record/record.ts";

/** What a plan tells the operator that it may have to clean up. */
export function viewsIn({ previous, unfinished }: Plan) {
  return [...(previous ? [previous] : []), ...unfinished.map(({ view }) => view)];
}

/**
 * The outside world of one uid, and a ledger of the specs that have touched it.
 * The ledger is kept from what the operator did and was told, never from what the sidecar believes.
 */
export class Cloud {
  buckets = new Map<string, object>();
  access: string | undefined;
  /** For each view with side effects that no success has answered for: its hash, and when it last acted. */
  #owed = new Map<string, number>();

  noteEffect(hash: string, step: number): void {
    this.#owed.set(hash, step);
  }

  /** From `step` on, work has cleaned up after every view that its plan named, but for its own. */
  discharge(plan: Plan, step: number): void {
    for (const hash of viewsIn(plan).map(hashOf)) {
      if (hash !== plan.hash && (this.#owed.get(hash) ?? Infinity) < step) this.#owed.delete(hash);
    }
  }

  /** `step` is when the call began: what acted after that is for a later plan. */
  checkPlan(plan: Plan, step: number): void {
    const named = viewsIn(plan).map(hashOf);
    // A delete makes nothing, so its own view says nothing of what exists.
    if (plan.action !== "delete") named.push(plan.hash);
    for (const [hash, at] of this.#owed) {
      assert(at >= step || named.includes(hash), "forgotten: a plan leaves out a spec with side effects");
    }
  }

  checkRecord(record: ObjectRecord | undefined): void {
    const kept = [record?.applied, ...(record?.attempts ?? [])].map((entry) => entry?.snapshot.hash);
    for (const hash of this.#owed.keys()) {
      assert(kept.includes(hash), "forgotten: the record has lost a spec with side effects");
    }
  }
}
