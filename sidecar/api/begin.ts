// The reads and writes around the pure decision in lib/plan/begin.ts.

import { randomBytes } from "node:crypto";
import type { BeginRequest, Inputs, Plan } from "../../lib/api/protocol.ts";
import type { ObjectMeta } from "../../lib/diff/object.ts";
import { InvalidInput } from "../../lib/diff/validate.ts";
import { decisionInputOf, planOf, STALE_PLAN } from "../../lib/plan/begin.ts";
import { isWrittenAhead } from "../../lib/plan/decide.ts";
import { skipsGeneration } from "../../lib/plan/stale.ts";
import { decodeRecord, decodeState, orUnreadable, SIZE_LIMITS } from "../../lib/record/codec.ts";
import { type Observed, observe } from "../../lib/record/observe.ts";
import { type CallDeps, type CallTarget, contended, MAX_ROUNDS } from "./call.ts";

export async function answerBegin(
  deps: CallDeps,
  target: CallTarget,
  { object, inputs = {} }: BeginRequest,
): Promise<Plan> {
  const guess = guessFromCache(deps, target, object.metadata, inputs);
  return guess.plan ?? beginLive(deps, target, object.metadata, inputs, guess.writes);
}

/** The cache may answer `none`, and only that. Otherwise it can tell whether a write is likely. */
function guessFromCache(
  { store, local, planner }: CallDeps,
  target: CallTarget,
  caller: ObjectMeta,
  inputs: Inputs,
): { plan?: Plan; writes: boolean } {
  const { kind, key } = target;
  const observed = store.cache.object(key)?.observed;
  if (!target.watched || !observed) return { writes: false };
  const resource = store.cache.recordWithoutHistory(key);
  const record = resource && orUnreadable(() => decodeState(resource));
  if (resource && !record) return { writes: false };

  const replica = local.for(kind);
  const localState = store.notes.get(key, "localState", observed.subject.uid) ?? {};
  const decisionInput = decisionInputOf({ record, localState, observed, inputs, origin: "adopted" }, replica);
  const decision = planner.decide(decisionInput, replica);
  const stale = planner.isStale(caller, observed);
  if (decision.action === "none" && !stale) {
    if (kind.statusSubresource && skipsGeneration(decisionInput.record, observed)) return { writes: false };
    const plan = planOf(decision, decisionInput, replica);
    store.queue.markKnown(key, planner.knownAfter(plan, observed));
    return { plan, writes: false };
  }
  return {
    writes: !stale && !decision.open && isWrittenAhead(decision),
  };
}

/**
 * The record is read before the object, so that a baseline is never newer than the object it is compared with.
 * When a write is likely, the cache's record stands in for that read: the write succeeds only if it was current.
 */
async function beginLive(
  { client, store, records, local, planner }: CallDeps,
  target: CallTarget,
  caller: ObjectMeta,
  inputs: Inputs,
  optimistic: boolean,
): Promise<Plan> {
  const { kind, key } = target;
  const { cache, notes, queue } = store;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const cached = optimistic && round === 0;
    const resource = cached ? cache.record(key) : await records.read(key);
    const object = await client.get(kind.type, target.subject);
    const observed = object && observe(object, kind.rules.view);
    if (observed) requireVersion(caller, observed);
    if (!object || !observed || planner.isStale(caller, observed)) return STALE_PLAN;

    const { uid } = observed.subject;
    const { plan, write, localState } = planner.begin(
      {
        record: resource && decodeRecord(resource),
        localState: notes.get(key, "localState", uid) ?? {},
        observed,
        inputs,
        origin: local.initialReason(kind, observed, cache.object(key)),
        managedFields: object.metadata.managedFields,
        newId: randomBytes(8).toString("hex"),
      },
      local.for(kind),
    );
    if (write ? !(await records.write(write, resource, SIZE_LIMITS.begin)) : cached) continue;
    store.database.transaction(() => {
      notes.set(key, "localState", uid, localState);
      if (plan.attempt) queue.enqueue(key, kind.id);
      queue.markKnown(key, planner.knownAfter(plan, observed));
    });
    return plan;
  }
  throw contended(target);
}

/** Without it the caller would be told `stale` for ever. */
function requireVersion(caller: ObjectMeta, { snapshot }: Observed): void {
  const name = snapshot.generation === undefined ? "resourceVersion" : "generation";
  if (!caller[name]) throw new InvalidInput(`object.metadata.${name}: is required`);
}
