// The reads and writes around the pure decision in lib/plan/begin.ts.
import { randomBytes } from "node:crypto";
import { knownAfter } from "../../lib/plan/announce.ts";
import { begin, planOf, STALE_PLAN, situationOf } from "../../lib/plan/begin.ts";
import { decodeRecord, decodeState, orUnreadable, SIZE_LIMITS } from "../../lib/record/codec.ts";
import { needOf } from "../../lib/plan/decide.ts";
import { type Observed, observe } from "../../lib/record/observe.ts";
import type { BeginRequest, Inputs, Plan } from "../../lib/api/protocol.ts";
import { isStale, skipsGeneration } from "../../lib/plan/stale.ts";
import type { ObjectMeta } from "../../lib/diff/object.ts";
import { InvalidInput } from "../../lib/diff/validate.ts";
import type { Engine } from "../engine.ts";
import { contended, MAX_ROUNDS, type Target, targetOf } from "./target.ts";

export async function answerBegin(engine: Engine, { object, inputs = {} }: BeginRequest): Promise<Plan> {
  const { metadata } = object;
  const target = await targetOf(engine, {
    ...object,
    namespace: metadata.namespace,
    name: metadata.name ?? "",
  });
  const plan = await engine.inTurn(target.key, async () => {
    const guess = guessFromMirror(target, metadata, inputs);
    return guess.plan ?? beginLive(target, metadata, inputs, guess.writes);
  });
  engine.context.metrics.plans.inc({ resource: target.kind.resource, action: plan.action });
  engine.context.log.debug({ ...target.subject, action: plan.action, reasons: plan.reasons }, "begin");
  return plan;
}

/** The mirror may answer `none`, and only that. Otherwise it can tell whether a write is likely. */
function guessFromMirror(
  target: Target,
  caller: ObjectMeta,
  inputs: Inputs,
): { plan?: Plan; writes: boolean } {
  const { engine, kind, key } = target;
  const observed = engine.store.mirror.object(key)?.observed;
  if (!target.watched || !engine.records.health.healthy || !observed) return { writes: false };
  const resource = engine.store.mirror.recordWithoutHistory(key);
  const record = resource && orUnreadable(() => decodeState(resource));
  if (resource && !record) return { writes: false };

  const replica = engine.replica(kind);
  const memo = engine.store.notes.get(key, "memo", observed.subject.uid) ?? {};
  const situation = situationOf({ record, memo, observed, inputs, origin: "adopted" }, replica);
  const need = needOf(situation, replica);
  const stale = isStale(caller, observed);
  if (need.action === "none" && !stale) {
    if (kind.statusSubresource && skipsGeneration(situation.record, observed)) return { writes: false };
    const plan = planOf(need, situation, replica);
    engine.store.agenda.markKnown(key, knownAfter(plan, observed));
    return { plan, writes: false };
  }
  return { writes: !stale && !need.open && need.action !== "delete" && need.reasons.join() !== "due" };
}

/**
 * The record is read before the object, so that a baseline is never newer than the object it is compared with.
 * When a write is likely, the mirror's record stands in for that read: the write succeeds only if it was current.
 */
async function beginLive(
  target: Target,
  caller: ObjectMeta,
  inputs: Inputs,
  optimistic: boolean,
): Promise<Plan> {
  const { engine, kind, key } = target;
  const { mirror, notes, agenda } = engine.store;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const mirrored = optimistic && round === 0;
    const resource = mirrored ? mirror.record(key) : await engine.records.read(key);
    const object = await engine.context.client.get(kind.type, target.subject);
    const observed = object && observe(object, kind.rules.view);
    if (observed) requireVersion(caller, observed);
    if (!object || !observed || isStale(caller, observed)) return STALE_PLAN;

    const { uid } = observed.subject;
    const { plan, write, memo } = begin(
      {
        record: resource && decodeRecord(resource),
        memo: notes.get(key, "memo", uid) ?? {},
        observed,
        inputs,
        origin: engine.originOf(kind, observed, mirror.object(key)),
        managedFields: object.metadata.managedFields,
        newId: randomBytes(8).toString("hex"),
      },
      engine.replica(kind),
    );
    if (write ? !(await engine.records.write(write, resource, SIZE_LIMITS.begin)) : mirrored) continue;
    engine.store.database.transaction(() => {
      notes.set(key, "memo", uid, memo);
      if (plan.attempt) agenda.requestReview(key, kind.id);
      agenda.markKnown(key, knownAfter(plan, observed));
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
