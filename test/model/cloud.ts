import assert from "node:assert";
import type { Plan } from "../../lib/api/protocol.ts";
import type { ObjectRecord } from "../../lib/record/record.ts";
import { NOTE } from "./cluster.ts";
import { Reasons } from "./reasons.ts";

/** Stands for all that has side effects in an object or a view. */
export const keyOf = ({ spec, metadata }) =>
  JSON.stringify([spec.name, spec.users, spec.unnamed, metadata?.annotations?.[NOTE]]);

/** What the cloud must hold for an object, and the operator's inputs and version. */
export const bucketFor = ({ spec, metadata }, inputs) => ({
  note: metadata.annotations[NOTE],
  unnamed: spec.unnamed,
  ...inputs,
});
export const accessFor = ({ spec }, version?) => [spec.users, version];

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
  access: unknown;
  /** The access has gone, and the operator has not seen that yet. */
  lostAccess = false;
  /** For each step, when its last completed run was planned. */
  plannedAt = { storage: -1, access: -1 };
  /** The runs that worked on the access after another replica had taken over, and have not told a sidecar so. */
  unreportedLateRuns = new Set();
  reasons = new Reasons();
  /** For each view with side effects that no success has answered for: its key, and when it last acted. */
  #owed = new Map<string, number>();

  noteEffect(key: string, step: number): void {
    this.#owed.set(key, step);
  }

  /** From `step` on, work has cleaned up after every view that its plan named, but for its own. */
  discharge({ plan, object }, step: number): void {
    for (const key of viewsIn(plan).map(keyOf)) {
      if (key !== keyOf(object) && (this.#owed.get(key) ?? Infinity) < step) this.#owed.delete(key);
    }
  }

  /** `step` is when the call began: what acted after that is for a later plan. */
  checkPlan({ plan, object }, step: number): void {
    // Such a plan asks for no clean-up. `checkRecord` sees to it that a later one can.
    if (plan.editHeld) return;
    const named = viewsIn(plan).map(keyOf);
    // A delete makes nothing, so its own view says nothing of what exists.
    if (plan.action !== "delete") named.push(keyOf(object));
    for (const [key, at] of this.#owed) {
      assert(at >= step || named.includes(key), "forgotten: a plan leaves out a spec with side effects");
    }
  }

  checkRecord(record: ObjectRecord | undefined): void {
    const kept = [record?.applied, ...(record?.attempts ?? [])].map(
      (entry) => entry && keyOf(entry.snapshot.view),
    );
    for (const key of this.#owed.keys()) {
      assert(kept.includes(key), "forgotten: the record has lost a spec with side effects");
    }
  }
}
