// The reads and writes around the pure decision in lib/plan/begin.ts.
import { randomBytes } from "node:crypto";
import type { BeginRequest, Inputs, Plan } from "../../lib/api/protocol.ts";
import type { ObjectMeta } from "../../lib/diff/object.ts";
import { InvalidInput } from "../../lib/diff/validate.ts";
import { knownAfter } from "../../lib/plan/announce.ts";
import { begin, decisionInputOf, planOf, STALE_PLAN } from "../../lib/plan/begin.ts";
import { decide } from "../../lib/plan/decide.ts";
import { isStale, skipsGeneration } from "../../lib/plan/stale.ts";
import { decodeRecord, decodeState, orUnreadable, SIZE_LIMITS } from "../../lib/record/codec.ts";
import { type Observed, observe } from "../../lib/record/observe.ts";
import type { Engine } from "../engine.ts";
import { type CallTarget, contended, MAX_ROUNDS, targetOf } from "./target.ts";

export async function answerBegin(engine: Engine, { object, inputs = {} }: BeginRequest): Promise<Plan> {
  const { metadata } = object;
  const target = await targetOf(engine, {
    ...object,
    namespace: metadata.namespace,
    name: metadata.name ?? "",
  });
  const plan = await engine.inTurn(target.key, async () => {
    const guess = guessFromCache(target, metadata, inputs);
    return guess.plan ?? beginLive(target, metadata, inputs, guess.writes);
  });
  engine.context.metrics.plans.inc({ resource: target.kind.resource, action: plan.action });
  engine.context.log.debug({ ...target.subject, action: plan.action, reasons: plan.reasons }, "begin");
  return plan;
}

/** The cache may answer `none`, and only that. Otherwise it can tell whether a write is likely. */
function guessFromCache(
  target: CallTarget,
  caller: ObjectMeta,
  inputs: Inputs,
): { plan?: Plan; writes: boolean } {
  const { engine, kind, key } = target;
  const observed = engine.store.cache.object(key)?.observed;
  if (!target.watched || !engine.records.health.healthy || !observed) return { writes: false };
  const resource = engine.store.cache.recordWithoutHistory(key);
  const record = resource && orUnreadable(() => decodeState(resource));
  if (resource && !record) return { writes: false };

  const replica = engine.replica(kind);
  const localState = engine.store.notes.get(key, "localState", observed.subject.uid) ?? {};
  const decisionInput = decisionInputOf({ record, localState, observed, inputs, origin: "adopted" }, replica);
  const decision = decide(decisionInput, replica);
  const stale = isStale(caller, observed);
  if (decision.action === "none" && !stale) {
    if (kind.statusSubresource && skipsGeneration(decisionInput.record, observed)) return { writes: false };
    const plan = planOf(decision, decisionInput, replica);
    engine.store.queue.markKnown(key, knownAfter(plan, observed));
    return { plan, writes: false };
  }
  return {
    writes: !stale && !decision.open && decision.action !== "delete" && decision.reasons.join() !== "due",
  };
}

/**
 * The record is read before the object, so that a baseline is never newer than the object it is compared with.
 * When a write is likely, the cache's record stands in for that read: the write succeeds only if it was current.
 */
async function beginLive(
  target: CallTarget,
  caller: ObjectMeta,
  inputs: Inputs,
  optimistic: boolean,
): Promise<Plan> {
  const { engine, kind, key } = target;
  const { cache, notes, queue } = engine.store;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const cached = optimistic && round === 0;
    const resource = cached ? cache.record(key) : await engine.records.read(key);
    const object = await engine.context.client.get(kind.type, target.subject);
    const observed = object && observe(object, kind.rules.view);
    if (observed) requireVersion(caller, observed);
    if (!object || !observed || isStale(caller, observed)) return STALE_PLAN;

    const { uid } = observed.subject;
    const { plan, write, localState } = begin(
      {
        record: resource && decodeRecord(resource),
        localState: notes.get(key, "localState", uid) ?? {},
        observed,
        inputs,
        origin: engine.originOf(kind, observed, cache.object(key)),
        managedFields: object.metadata.managedFields,
        newId: randomBytes(8).toString("hex"),
      },
      engine.replica(kind),
    );
    if (write ? !(await engine.records.write(write, resource, SIZE_LIMITS.begin)) : cached) continue;
    engine.store.database.transaction(() => {
      notes.set(key, "localState", uid, localState);
      if (plan.attempt) queue.enqueue(key, kind.id);
      queue.markKnown(key, knownAfter(plan, observed));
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
