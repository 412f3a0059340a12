// The reads and writes around the pure decision in lib/plan/begin.ts.

import { randomBytes } from "node:crypto";
import type { Plan } from "../../lib/api/protocol.ts";
import type { ManagedFieldsEntry, ObjectMeta } from "../../lib/json/object.ts";
import { InvalidInput } from "../../lib/json/validate.ts";
import { decisionInputOf } from "../../lib/plan/begin.ts";
import { writesRecord } from "../../lib/plan/decide.ts";
import type { Call } from "../../lib/plan/decision.ts";
import { planOf, STALE_PLAN } from "../../lib/plan/plan.ts";
import { isNewEdit, skipsGeneration } from "../../lib/plan/stale.ts";
import { SIZE_LIMITS } from "../../lib/record/body.ts";
import { orUnreadable } from "../../lib/record/codec.ts";
import { type Observed, observedFor } from "../../lib/record/observe.ts";
import { withoutSecrets } from "../../lib/record/purge.ts";
import { unlessOwned } from "../restored.ts";
import { observeWithinLimit } from "../watch/view-limit.ts";
import { type CallDeps, type CallTarget, contended, MAX_ROUNDS } from "./call.ts";

type Current = { observed: Observed; managedFields?: ManagedFieldsEntry[] };
/** `current` may stand in for a read of the object, and only if a write follows. */
type Guess = { plan?: Plan; writes: boolean; current?: Current };

export async function answerBegin(
  deps: CallDeps,
  target: CallTarget,
  caller: ObjectMeta,
  call: Call,
): Promise<Plan> {
  const guess = guessFromCache(deps, target, caller, call);
  return guess.plan ?? beginLive(deps, target, caller, call, guess);
}

/** The cache may answer `none`, and only that. Otherwise it can tell whether a write is likely. */
function guessFromCache(
  { store, records, local, planner }: CallDeps,
  target: CallTarget,
  caller: ObjectMeta,
  call: Call,
): Guess {
  const { kind, key } = target;
  const observed = store.cache.object(key)?.observed;
  if (!target.watched || !observed) return { writes: false };
  const resource = store.cache.recordWithoutHistory(key);
  const record = resource && orUnreadable(() => records.decodedState(resource));
  if (resource ? !record : store.cache.isEvicted(key)) return { writes: false };

  const replica = local.for(kind);
  const localState = store.notes.get(key, "localState", observed.subject.uid) ?? {};
  const stale = planner.isStale(caller, observed, call.declared);
  const managedFields =
    !stale && record && isNewEdit(record, localState, observed) && store.cache.managedFields(key);
  const current = managedFields ? { observed, managedFields } : undefined;
  // An edit that shows in the view all but always leads to a write, so it is decided once, and not here too.
  if (current && observedFor(call, observed).snapshot.hash !== record?.applied?.snapshot.hash)
    return { writes: true, current };
  const decisionInput = decisionInputOf(
    { ...call, record, localState, observed, origin: "adopted" },
    replica,
  );
  const decision = planner.decide(decisionInput, replica);
  const hasTurn =
    !stale && decision.wantsTurn && store.turns.take(key, kind, decision.wantsTurn, replica.now);
  if (decision.action === "none" && !decision.rewrite && !stale && !hasTurn) {
    if (kind.statusSubresource && skipsGeneration(decisionInput.record, observed)) return { writes: false };
    const plan = planOf(decision, localState, replica);
    store.queue.markKnown(key, planner.knownAfter(plan, observed));
    store.turns.notePlanned(key, kind.id, replica.now);
    return { plan, writes: false };
  }
  const writes = hasTurn || writesRecord(decision);
  return writes && !stale ? { writes, current } : { writes: false };
}

/**
 * The record is read before the object, so that a baseline is never newer than the object it is compared with.
 * When a write is likely, the cache's record stands in for that read: the write succeeds only if it was current.
 */
async function beginLive(
  deps: CallDeps,
  target: CallTarget,
  caller: ObjectMeta,
  call: Call,
  guess: Guess,
): Promise<Plan> {
  const { store, records, local, planner } = deps;
  const { kind, key } = target;
  const { cache, notes, queue } = store;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const cached = guess.writes && round === 0;
    const resource = cached ? cache.record(key) : await records.read(key);
    const { observed, managedFields } = (cached && guess.current) || (await readObject(deps, target));
    if (observed) requireVersion(caller, observed);
    if (!observed || planner.isStale(caller, observed, call.declared)) {
      return call.declared ? { ...STALE_PLAN, steps: [] } : STALE_PLAN;
    }

    const { uid } = observed.subject;
    const replica = local.for(kind);
    const { plan, write, localState } = planner.begin(
      {
        record: resource && withoutSecrets(unlessOwned(notes, resource, records.decoded(resource)), replica),
        localState: notes.get(key, "localState", uid) ?? {},
        observed,
        ...call,
        origin: local.initialReason(kind, observed, cache.identity(key)),
        managedFields,
        listeningSince: store.turns.listeningSince(kind.id),
        seenEdits: () => store.edits.of(key, uid),
        newId: randomBytes(8).toString("hex"),
        takeTurn: (work) => store.turns.take(key, kind, work, replica.now),
      },
      replica,
    );
    if (write ? !(await records.write(write, resource, SIZE_LIMITS.begin)) : cached) continue;
    store.database.transaction(() => {
      notes.set(key, "localState", uid, localState);
      // The object may have been resumed, and evaluated, since it was read.
      const mayHaveResumed =
        plan.action === "paused" &&
        Number(cache.object(key)?.observed.resourceVersion) > Number(observed.resourceVersion);
      if (plan.attempt) queue.enqueueSoon(key, kind.id, replica.now);
      else if (write || mayHaveResumed) queue.enqueue(key, kind.id);
      queue.markKnown(key, planner.knownAfter(plan, observedFor(call, observed)));
      store.turns.notePlanned(key, kind.id, replica.now);
    });
    return plan;
  }
  throw contended(target);
}

async function readObject({ client }: CallDeps, { kind, subject }: CallTarget): Promise<Partial<Current>> {
  const object = await client.get(kind.type, subject);
  if (!object) return {};
  return {
    observed: observeWithinLimit(object, kind.rules.view),
    managedFields: object.metadata.managedFields,
  };
}

/** Without it the caller would be told `stale` for ever. */
function requireVersion(caller: ObjectMeta, { snapshot }: Observed): void {
  const name = snapshot.generation === undefined ? "resourceVersion" : "generation";
  if (!caller[name]) throw new InvalidInput(`object.metadata.${name}: is required`);
}
